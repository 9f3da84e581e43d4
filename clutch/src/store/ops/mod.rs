//! The methods of [`Store`](super::Store) that touch several of its parts.

mod access;
mod bundle;
#[cfg(feature = "save")]
mod columns;
mod despawn;
mod directory;
mod erased;
mod indexes;
#[cfg(feature = "save")]
mod named;
mod register;
mod require;
#[cfg(feature = "save")]
mod reshape;
mod structure;
mod upkeep;
mod whole_tables;

pub(crate) use bundle::{BatchWriter, Boxed, CheckedBundle, boxed_if_large, unpack};
pub use bundle::{Bundle, BundleWriter};
pub(crate) use directory::Directory;
