//! The answer to "what was written since I last looked", for any number of readers.
//!
//! A write only raises a flag. [`Store::seal`](super::Store::seal) turns the raised flags into a
//! [`Stamp`], and returns it. A reader keeps the stamp of its last look, and asks for what has a
//! later one: first which tables, sets or logs ([`Logged`]), then which blocks of their lists
//! ([`BlockVersions`]). Writers know nothing of the readers. A restore or a load counts as a write
//! to whatever it changes, so readers need not know of those either.

mod blocks;
mod changes;
mod log;
mod logged;

pub(crate) use blocks::{BLOCK, BlockVersions};
pub(crate) use changes::{Changes, RowStamps};
pub(crate) use log::{NEVER, Stamp, WriteLog, raise};
pub(crate) use logged::Logged;
