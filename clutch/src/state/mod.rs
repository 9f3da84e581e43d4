//! The state of a world as a whole: hashed, summed, copied, compared, saved and put back.
//!
//! Each kind of state has a module in `kinds`, which implements [`kind::StateKind`] with the tools in
//! `blocks`, `checksum`, `diff` and `save`. [`Keeper`] runs each operation over all the kinds.

mod blocks;
mod checksum;
mod diff;
mod hasher;
mod history;
mod holder;
mod keeper;
mod kind;
mod kinds;
mod parked;
#[cfg(feature = "save")]
pub(crate) mod reloading;
#[cfg(feature = "save")]
pub(crate) mod save;
#[cfg(feature = "save")]
mod saving;
mod snapshot;
#[cfg(feature = "save")]
mod snapshot_save;
mod transients;
mod value_digest;

pub use diff::Diff;
pub use hasher::WorldHasher;
pub use snapshot::Snapshot;
pub use value_digest::digest_of;

pub(crate) use keeper::Keeper;
