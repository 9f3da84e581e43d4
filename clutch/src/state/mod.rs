//! The state of a world as a whole: hashed, summed, copied, compared, saved and put back.

mod audit;
mod checksum;
mod diff;
mod hasher;
mod image;
mod restore;
#[cfg(feature = "save")]
pub(crate) mod save;
mod snapshot;

pub use diff::Diff;
pub use hasher::WorldHasher;
pub use snapshot::Snapshot;

pub(crate) use checksum::Checksummer;
