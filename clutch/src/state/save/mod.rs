//! Saves: the state as a versioned, checksummed CBOR file. `docs/formats.md` defines it.
//!
//! This folder holds the format and the tools. Each kind of state uses them to save, validate and load
//! its own part, and `state/keeper.rs` calls the steps in order.

pub(super) mod body;
pub(super) mod envelope;
mod loaded;
mod loader;
mod saver;
mod validation;

pub(crate) use envelope::{check_version, read_exactly};
pub use loaded::Loaded;
pub(super) use loader::{Loader, decode_column, decode_value};
pub(super) use saver::{Saver, encode_values};
pub(super) use validation::{COUNTER_LIMIT, Validation, Verdict, require};
