//! Values whose types are known only at run time.

mod blob;
#[cfg(feature = "save")]
mod encoding;
mod grains;
mod pending_drops;
mod raw;

pub(crate) use blob::{Blob, Maker};
#[cfg(feature = "save")]
pub(crate) use encoding::{decode_values, encode_values};
pub(crate) use grains::{BLOCK, GRAIN, GrainCopies};
pub(crate) use pending_drops::PendingDrops;
pub(crate) use raw::{SharedPtr, prefetch, relocate};
