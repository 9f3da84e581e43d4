//! Logs that readers follow with cursors: one for each event type, and one for the removals of
//! each tracked component.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::cell::UnsafeCell;
use std::ops::{Index, IndexMut};

use super::column::Column;
use super::type_map::TypeMap;
use crate::component::{ENTITY, Event, TypeInfo};

pub(crate) type ChannelId = u32;

const DEFAULT_BACKLOG: u64 = 65_536;

/// Positions in a log. Entries are numbered from the first that was ever sent.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Marks {
    /// The first entry that is still held.
    pub(crate) start: u64,
    /// The first entry sent since the last tick began. New readers start here.
    pub(crate) window: u64,
    /// The latest burst, which is what was sent between two trims, lies between these two.
    pub(crate) burst: u64,
    pub(crate) trimmed: u64,
}

pub(crate) struct Channel {
    pub(crate) log: Column,
    pub(crate) marks: Marks,
    /// The event type, or the component whose removals these are.
    pub(crate) subject: &'static TypeInfo,
    pub(crate) removals: bool,
    /// The oldest cursor, while a trim is being prepared.
    pub(super) oldest: u64,
}

impl Channel {
    #[inline]
    pub(crate) fn end(&self) -> u64 {
        self.marks.start + self.log.len() as u64
    }

    /// The row of the first entry at or after `position`.
    #[inline]
    pub(crate) fn row(&self, position: u64) -> usize {
        position.saturating_sub(self.marks.start).min(self.log.len() as u64) as usize
    }

    /// Drops what every reader has seen, and what has fallen out of the backlog. The latest burst
    /// is kept whole however large it is, so a reader that keeps up never loses an event.
    fn trim(&mut self, new_tick: bool, backlog: u64) {
        let (end, marks) = (self.end(), &mut self.marks);
        if end > marks.trimmed {
            (marks.burst, marks.trimmed) = (marks.trimmed, end);
        }
        let limit = marks.burst.saturating_sub(backlog);
        marks.window = if new_tick { end } else { marks.window.max(limit) };
        let wanted = marks.window.min(self.oldest);
        let count = self.row(if self.removals { wanted } else { wanted.max(limit) });
        if count > 0 {
            self.marks.start += count as u64;
            self.log.drop_front(count);
        }
    }
}

pub(crate) struct Channels {
    /// In cells, because an `EventWriter` appends while the store is shared.
    channels: Vec<UnsafeCell<Channel>>,
    events: TypeMap<ChannelId>,
    pub(crate) backlog: u64,
}

// SAFETY: a shared `Channels` changes only through `get_unchecked_mut`, whose caller excludes
// every other access to that channel.
unsafe impl Sync for Channels {}

impl Channels {
    fn add(&mut self, subject: &'static TypeInfo, removals: bool) -> ChannelId {
        let log = Column::new(if removals { ENTITY } else { subject });
        self.channels
            .push(Channel { log, marks: Marks::default(), subject, removals, oldest: u64::MAX }.into());
        self.channels.len() as ChannelId - 1
    }

    pub(super) fn add_removals(&mut self, component: &'static TypeInfo) -> ChannelId {
        self.add(component, true)
    }

    /// Looks an event type up, and registers it if it is new.
    #[inline]
    pub(crate) fn id(&mut self, event: &'static TypeInfo) -> ChannelId {
        self.events.get(event.id).unwrap_or_else(|| {
            let id = self.add(event, false);
            self.events.insert(event.id, id);
            id
        })
    }

    #[inline]
    pub(crate) fn send<E: Event>(&mut self, event: E) {
        let id = self.id(E::INFO.erased());
        self[id].log.push(event);
    }

    /// The events sent since the last tick began.
    pub(crate) fn recent<E: Event>(&self) -> &[E] {
        let channel = self.events.get(TypeId::of::<E>()).map(|id| &self[id]);
        channel.map_or(&[], |channel| &channel.log.values().as_slice()[channel.row(channel.marks.window)..])
    }

    /// # Safety
    /// Nothing else may use this channel while the borrow lasts.
    #[inline]
    #[expect(clippy::mut_from_ref)]
    pub(crate) unsafe fn get_unchecked_mut(&self, id: ChannelId) -> &mut Channel {
        // SAFETY: passed on to the caller.
        unsafe { &mut *self.channels[id as usize].get() }
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &Channel> {
        (0..self.channels.len() as ChannelId).map(|id| &self[id])
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Channel> {
        self.channels.iter_mut().map(UnsafeCell::get_mut)
    }

    /// Trims the transient channels and, with `simulation`, the others.
    pub(super) fn trim(&mut self, new_tick: bool, simulation: bool) {
        let backlog = self.backlog;
        for channel in self.iter_mut() {
            if simulation || channel.subject.transient {
                channel.trim(new_tick, backlog);
            }
            channel.oldest = u64::MAX;
        }
    }
}

impl Default for Channels {
    fn default() -> Self {
        Self { channels: Vec::new(), events: TypeMap::default(), backlog: DEFAULT_BACKLOG }
    }
}

impl Index<ChannelId> for Channels {
    type Output = Channel;

    #[inline]
    fn index(&self, id: ChannelId) -> &Channel {
        // SAFETY: a caller of `get_unchecked_mut` excludes this access.
        unsafe { &*self.channels[id as usize].get() }
    }
}

impl IndexMut<ChannelId> for Channels {
    #[inline]
    fn index_mut(&mut self, id: ChannelId) -> &mut Channel {
        self.channels[id as usize].get_mut()
    }
}
