//! The tools for writing the body of a save.
//!
//! The body depends only on the state: not on the order in which types were met, nor on what
//! transient systems have done to the clock and the channels.

use std::ops::Range;

use crate::component::cbor::Encoded;
use crate::error::StateError;
use crate::state::holder::Holder;
use crate::store::{Column, NEVER, Stamp, Store, SystemState};

pub(crate) struct Saver<'a> {
    pub(crate) store: &'a Store,
    /// When each simulation system that watches for changes last ran, sorted.
    runs: Vec<Stamp>,
}

impl<'a> Saver<'a> {
    pub(crate) fn new(store: &'a Store) -> Self {
        let watchers = store.systems.simulation().filter(|system| !system.watches.is_empty());
        let mut runs: Vec<_> = watchers.map(SystemState::last_run).filter(|&run| run != NEVER).collect();
        runs.sort_unstable();
        runs.dedup();
        Self { store, runs }
    }

    /// A stamp as it is saved, which keeps only whether it is later than each watcher's last run.
    pub(crate) fn rank(&self, stamp: Stamp) -> u32 {
        1 + self.runs.partition_point(|&run| run < stamp) as u32
    }
}

pub(crate) fn encode_values(
    column: &Column,
    rows: Range<usize>,
    holder: Holder<'_>,
) -> Result<Vec<Encoded<'static>>, StateError> {
    let mut scratch = Vec::new();
    let encode = |row| {
        scratch.clear();
        column.values().encode(row, &mut scratch).map_err(holder.failed(column.ty()))?;
        Ok(Encoded(scratch.clone().into()))
    };
    rows.map(encode).collect()
}
