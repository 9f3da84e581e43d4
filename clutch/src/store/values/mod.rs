//! Values whose types are known only at run time.

mod blob;
mod pending_drops;

pub(crate) use blob::{Blob, SharedPtr, prefetch};
pub(crate) use pending_drops::PendingDrops;
