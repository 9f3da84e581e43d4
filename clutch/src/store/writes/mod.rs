//! The answer to "what was written since I last looked", for any number of readers.
//!
//! A write only raises a flag. [`Store::seal`](super::Store::seal) turns the raised flags into a
//! [`Stamp`], and returns it. A reader keeps the stamp of its last look, and asks for what has a
//! later one: first which tables, sets or logs ([`Logged`]), then which blocks of their lists, and
//! which rows of those ([`BlockVersions`]). Writers know nothing of the readers. A restore or a load counts
//! as a write to whatever it changes, so readers need not know of those either.

mod blocks;
mod changes;
mod log;
mod logged;
mod row_set;

pub(crate) use blocks::BlockVersions;
pub(crate) use changes::{Changes, RowStamps};
pub(crate) use log::{NEVER, Stamp, WriteLog};
pub(crate) use logged::{Logged, raise};
pub(crate) use row_set::RowSet;
