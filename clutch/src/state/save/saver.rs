//! The tools for writing the body of a save.
//!
//! The body depends only on the state: not on the order in which types were met, nor on what
//! transient systems have done to the clock and the channels.

use std::ops::Range;

use super::body::{Body, NAME_LIMIT, Name, Values};
use super::envelope;
use crate::codec::NameTable;
use crate::codec::cbor::ByteString;
use crate::component::TypeInfo;
use crate::error::{Error, StateError};
use crate::state::holder::Holder;
use crate::store::{Blob, NEVER, Stamp, Store, SystemState, encode_values};

pub(crate) struct Saver<'a> {
    pub(crate) store: &'a Store,
    /// When each simulation system that watches for changes last ran, sorted.
    runs: Vec<Stamp>,
    names: NameTable<'a>,
    /// The file, up to the end of the values that have been written.
    file: Vec<u8>,
}

impl<'a> Saver<'a> {
    pub(crate) fn new(store: &'a Store) -> Self {
        let watchers = store.systems.simulation().filter(|system| !system.watches.is_empty());
        let mut runs: Vec<_> = watchers.map(SystemState::last_run).filter(|&run| run != NEVER).collect();
        runs.sort_unstable();
        runs.dedup();
        Self { store, runs, names: NameTable::default(), file: envelope::begin() }
    }

    /// A stamp as it is saved, which keeps only whether it is later than each watcher's last run.
    pub(crate) fn rank(&self, stamp: Stamp) -> u32 {
        1 + self.runs.partition_point(|&run| run < stamp) as u32
    }

    pub(crate) fn name(&mut self, name: &'a str) -> Name {
        Name(self.names.number(name))
    }

    /// Writes some rows of each blob, all of the type `ty`, as one list of values.
    pub(crate) fn values(
        &mut self,
        ty: &'static TypeInfo,
        sources: &[(&Blob, Range<usize>)],
        holder: Holder<'_>,
    ) -> Result<Values<'a>, StateError> {
        let (start, mut shape) = (envelope::values_in(&self.file), Vec::new());
        encode_values(ty, sources, &mut self.file)
            .map_err(holder.failed(ty))?
            .write(&mut self.names, &mut shape);
        Ok(Values {
            count: sources.iter().map(|(_, rows)| rows.len() as u64).sum(),
            shape: ByteString(shape.into()),
            start,
            len: envelope::values_in(&self.file) - start,
        })
    }

    /// Gives the whole file.
    pub(crate) fn finish(self, mut body: Body<'a>) -> Result<Vec<u8>, Error> {
        body.names = self.names.into_names();
        if let Some(name) = body.names.iter().find(|name| name.len() > NAME_LIMIT) {
            return Err(Error::other(format!(
                "the name `{name:.40}..` is over {NAME_LIMIT} bytes, too long for a save"
            )));
        }
        envelope::end(self.file, &body).map_err(Error::other)
    }
}
