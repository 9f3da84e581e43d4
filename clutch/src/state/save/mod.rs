//! Saves: the state as a versioned, checksummed file. `docs/formats.md` defines it.
//!
//! This folder holds the format and the tools. Each kind of state uses them to save, validate and load
//! its own part, and `state/saving.rs` calls the steps in order.

pub(super) mod body;
mod envelope;
mod handles;
mod loaded;
mod loader;
mod parse;
mod saver;
mod ticks;
mod v1;
mod validation;

pub(super) use envelope::Envelope;
pub(crate) use envelope::{check_version, read_exactly};
pub(super) use handles::Handles;
pub use loaded::Loaded;
pub(super) use loader::{Loader, ValueLoader, load_block, load_column, shape_of};
pub(super) use parse::parse;
pub(super) use saver::Saver;
pub(super) use ticks::Ticks;
pub(super) use validation::{COUNTER_LIMIT, Validation, Verdict, require};
