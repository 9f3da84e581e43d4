//! What snapshots are made of: lists in blocks, which snapshots of one world share.
//!
//! A new snapshot starts as a copy of the latest one, which copies only pointers. It then replaces
//! the blocks that were written since, and the tree nodes above them, or patches them where few of their
//! rows were. Memory that a refilled snapshot held alone is kept on shelves and used again, so a warm ring
//! allocates nothing.

mod block;
mod list;
mod list_copier;
mod patch;
mod records;
mod shared_vec;
mod shelf;
mod spares;

#[cfg(feature = "save")]
pub(super) use block::Block;
pub(super) use list::{ListImage, Plain};
pub(super) use list_copier::ListCopier;
pub(super) use records::{Copier, Record, Records};
