//! Values whose types are known only at run time.

mod blob;
#[cfg(feature = "save")]
mod encoding;
mod pending_drops;

pub(crate) use blob::{Blob, Maker, SharedPtr, prefetch, relocate};
#[cfg(feature = "save")]
pub(crate) use encoding::{decode_values, encode_values};
pub(crate) use pending_drops::PendingDrops;
