//! From a store to the body of a save.
//!
//! The body depends only on the state: not on the order in which types were met, nor on what
//! transient systems have done to the change clock and the channels.

use std::ops::Range;

use super::body::{self, Body};
use crate::component::cbor::{self, Encoded};
use crate::error::{Error, StateError};
use crate::sort;
use crate::state::audit::{Holder, is_state};
use crate::store::{AllocatorImage, ChannelId, Column, Memory, Rows, Store};

struct Writer<'a> {
    store: &'a Store,
    /// When each simulation system that watches for changes last ran, sorted. A change tick is
    /// saved only as its place among these.
    runs: Vec<u64>,
}

pub(super) fn encode(store: &Store, checksum: u64) -> Result<Vec<u8>, Error> {
    let watchers = store.memories.set_up().filter(|memory| !memory.watches.is_empty());
    let mut runs: Vec<_> = watchers.map(Memory::last_run).filter(|&run| run > 0).collect();
    runs.sort_unstable();
    runs.dedup();
    let mut bytes = Vec::new();
    cbor::encode(&Writer { store, runs }.body(checksum)?, &mut bytes).map_err(Error::other)?;
    Ok(bytes)
}

fn values(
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

impl<'a> Writer<'a> {
    fn body(&self, checksum: u64) -> Result<Body<'a>, StateError> {
        let store = self.store;
        let mut allocator = AllocatorImage::default();
        store.entities.copy_to(&mut allocator);
        let tables = store.tables.listed_rows().filter(|rows| rows.len() > 0);
        let sets = store.sets.iter().filter(|set| is_state(set.column()));
        let children = store.hierarchy.parents().map(|parent| {
            (
                store.entity_in(parent),
                store.hierarchy.children(parent).map(|child| store.entity_in(child)).collect(),
            )
        });
        let mut body = Body {
            tick: store.tick,
            checksum,
            free: allocator.free.items,
            reserved: allocator.reserved,
            retired: allocator.retired,
            tables: tables.map(|rows| self.rows(rows)).collect::<Result<_, _>>()?,
            sparse: sets.map(|set| self.rows(&set.rows)).collect::<Result<_, _>>()?,
            children: children.collect(),
            resources: Vec::new(),
            channels: self.channels()?,
            systems: store.memories.set_up().map(|memory| self.system(memory)).collect::<Result<_, _>>()?,
            sessions: store.roster.members.clone(),
            session_generations: store.roster.generations,
        };
        for column in store.resources.iter().filter(|column| is_state(column)) {
            let name = store.names.of(column.ty());
            body.resources
                .extend(values(column, 0..1, Holder::Resource)?.into_iter().map(|value| (name, value)));
        }
        sort::by_key(&mut body.sparse, |set| set.columns[0].name);
        sort::by_key(&mut body.resources, |&(name, _)| name);
        Ok(body)
    }

    /// Keeps only whether a tick is later than each of the runs.
    fn rank(&self, tick: u64) -> u32 {
        1 + self.runs.partition_point(|&run| run < tick) as u32
    }

    fn rows(&self, rows: &Rows) -> Result<body::Rows<'a>, StateError> {
        let mut columns = Vec::new();
        for column in &rows.columns {
            let ticks = column
                .changes()
                .into_iter()
                .flat_map(|changes| (0..column.len()).map(|row| changes.get(row)));
            columns.push(body::Column {
                name: self.store.names.of(column.ty()),
                values: values(column, 0..column.len(), Holder::Component)?,
                ticks: ticks.map(|ticks| (self.rank(ticks.added), self.rank(ticks.changed))).collect(),
            });
        }
        sort::by_key(&mut columns, |column| column.name);
        Ok(body::Rows { entities: rows.entities().to_vec(), columns })
    }

    fn channels(&self) -> Result<Vec<body::Channel<'a>>, StateError> {
        let (mut channels, mut types) = (Vec::new(), Vec::new());
        for (id, channel) in (0 as ChannelId..).zip(self.store.channels.iter()) {
            if channel.subject.transient || channel.end() == 0 {
                continue;
            }
            let cursors = self
                .store
                .memories
                .set_up()
                .flat_map(|memory| &memory.cursors)
                .filter(|cursor| cursor.channel == id);
            let (marks, name) = (channel.marks, self.store.names.of(channel.subject));
            let first = channel.row(cursors.map(|cursor| cursor.position()).fold(marks.window, u64::min));
            if let Some(&(_, other)) = types.iter().find(|&&(key, _)| key == (name, channel.removals)) {
                return Err(StateError::SharedName { name, types: [other, channel.subject.type_name()] });
            }
            types.push(((name, channel.removals), channel.subject.type_name()));
            channels.push(body::Channel {
                name,
                removals: channel.removals,
                start: marks.start + first as u64,
                window: marks.window,
                burst: marks.burst,
                trimmed: marks.trimmed,
                entries: values(&channel.log, first..channel.log.len(), Holder::Event)?,
            });
        }
        sort::by_key(&mut channels, |channel| (channel.name, channel.removals));
        Ok(channels)
    }

    fn system(&self, memory: &'a Memory) -> Result<body::System<'a>, StateError> {
        let mut locals = Vec::new();
        for local in &memory.locals {
            locals.extend(values(local, 0..1, Holder::Local(&memory.key))?);
        }
        // A channel that nothing was ever sent to is left out, and so are its cursors.
        let cursors =
            memory.cursors.iter().map(|cursor| (&self.store.channels[cursor.channel], cursor.position()));
        let cursors = cursors.filter(|(channel, _)| channel.end() > 0);
        Ok(body::System {
            stage: &memory.key.stage,
            name: memory.key.name,
            occurrence: memory.key.occurrence,
            seen: if memory.watches.is_empty() || memory.last_run() == 0 {
                0
            } else {
                self.rank(memory.last_run())
            },
            locals,
            cursors: cursors
                .map(|(channel, position)| (self.store.names.of(channel.subject), channel.removals, position))
                .collect(),
        })
    }
}
