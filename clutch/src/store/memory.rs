//! What systems remember from one run to the next.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use super::Store;
use super::channel::ChannelId;
use super::column::Column;
use super::registry::ComponentId;
use crate::access::Role;
use crate::entity::Entity;

/// Names a system across builds and processes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SystemKey {
    pub(crate) stage: Arc<str>,
    pub(crate) name: &'static str,
    /// How many earlier simulation systems have the same stage and name.
    pub(crate) occurrence: u32,
}

impl fmt::Display for SystemKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.name)?;
        if self.occurrence > 0 {
            write!(f, " (number {})", self.occurrence + 1)?;
        }
        write!(f, " in {}", self.stage)
    }
}

/// One reader's place in a channel.
pub(crate) struct Cursor {
    pub(crate) channel: ChannelId,
    pub(crate) position: AtomicU64,
    /// For a transient reader of removals: those that a restore made, which no log holds.
    pub(crate) undone: Vec<Entity>,
    pub(crate) undone_read: AtomicUsize,
}

impl Cursor {
    pub(crate) fn new(channel: ChannelId, position: u64) -> Self {
        Self { channel, position: position.into(), undone: Vec::new(), undone_read: 0.into() }
    }

    pub(crate) fn position(&self) -> u64 {
        self.position.load(Relaxed)
    }
}

/// An `Added` or `Changed` filter.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Watch {
    pub(crate) component: ComponentId,
    pub(crate) role: Role,
}

/// The atomics let a system keep its books while the store is shared.
pub(crate) struct Memory {
    pub(crate) key: SystemKey,
    pub(crate) transient: bool,
    /// If it has watches, the change tick of its last run; zero before the first.
    pub(crate) last_run: AtomicU64,
    pub(crate) locals: Vec<Column>,
    pub(crate) cursors: Vec<Cursor>,
    pub(crate) watches: Vec<Watch>,
}

impl Memory {
    #[inline]
    pub(crate) fn last_run(&self) -> u64 {
        self.last_run.load(Relaxed)
    }
}

/// The memory of every scheduled system, in the order added.
#[derive(Default)]
pub(crate) struct Memories {
    list: Vec<Memory>,
    /// The simulation systems, by stage name and then as listed.
    set_up: Vec<usize>,
    /// The systems that have cursors or watches.
    readers: Vec<usize>,
    /// Scratch for [`Store::forget_seen_changes`]: the oldest run that watches each component.
    horizons: Vec<(ComponentId, u64)>,
}

impl Memories {
    /// Adds a system, numbering its occurrence, and returns its index.
    pub(crate) fn add(&mut self, mut memory: Memory) -> usize {
        let index = self.list.len();
        if !memory.transient {
            let key = &mut memory.key;
            let twins =
                self.set_up().filter(|other| other.key.name == key.name && other.key.stage == key.stage);
            key.occurrence = twins.count() as u32;
            let at = self.set_up.partition_point(|&other| self.list[other].key.stage <= key.stage);
            self.set_up.insert(at, index);
        }
        if !memory.cursors.is_empty() || !memory.watches.is_empty() {
            self.readers.push(index);
        }
        self.list.push(memory);
        index
    }

    pub(crate) fn set_up_indices(&self) -> &[usize] {
        &self.set_up
    }

    pub(crate) fn set_up(&self) -> impl ExactSizeIterator<Item = &Memory> {
        self.set_up.iter().map(|&index| &self.list[index])
    }

    pub(crate) fn readers(&self) -> impl Iterator<Item = &Memory> {
        self.readers.iter().map(|&index| &self.list[index])
    }
}

impl Deref for Memories {
    type Target = [Memory];

    #[inline]
    fn deref(&self) -> &[Memory] {
        &self.list
    }
}

impl DerefMut for Memories {
    fn deref_mut(&mut self) -> &mut [Memory] {
        &mut self.list
    }
}

impl Store {
    /// Forgets the events and removals that no reader needs any more. Unless `simulation` systems
    /// are running, it leaves the state alone.
    pub(crate) fn trim_channels(&mut self, new_tick: bool, simulation: bool) {
        for cursor in self.memories.readers().flat_map(|memory| &memory.cursors) {
            let oldest = &mut self.channels[cursor.channel].oldest;
            *oldest = cursor.position().min(*oldest);
        }
        self.channels.trim(new_tick, simulation);
    }

    /// Lets change filters skip the rows that every one of them has seen. It changes no result.
    pub(crate) fn forget_seen_changes(&mut self) {
        let mut horizons = std::mem::take(&mut self.memories.horizons);
        // A system that has never run scans every row anyway.
        for memory in self.memories.readers().filter(|memory| memory.last_run() > 0) {
            horizons.extend(memory.watches.iter().map(|watch| (watch.component, memory.last_run())));
        }
        horizons.sort_unstable();
        horizons.dedup_by_key(|&mut (component, _)| component);
        for (component, tick) in horizons.drain(..) {
            if let Some(set) = self.sets.get_mut(self.components[component].set as usize) {
                set.rows.columns[0].forget_changes_until(tick);
                continue;
            }
            for at in 0..self.tables.listed().len() {
                let id = self.tables.listed()[at];
                if let Some(column) = self.tables[id].column_index(component) {
                    self.tables[id].rows.columns[column].forget_changes_until(tick);
                }
            }
        }
        self.memories.horizons = horizons;
    }
}
