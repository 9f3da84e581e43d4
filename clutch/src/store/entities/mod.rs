//! Which entities there are, and how they are linked.

mod allocator;
mod hierarchy;

pub(crate) use allocator::{Entities, Slot, WIDE};
pub(crate) use hierarchy::{Hierarchy, Links};
