//! Logs that readers follow with cursors: one for each event type, and one for the removals of
//! each tracked component.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::cell::UnsafeCell;
use std::ops::{Index, IndexMut, Range};

use crate::component::{ENTITY, Event, TypeInfo};
use crate::store::ids::{ChannelId, Id};
use crate::store::lists::Column;
use crate::store::type_map::TypeMap;
use crate::store::values::BLOCK;
use crate::store::writes::{Logged, Stamp, WriteLog, raise};

const DEFAULT_BACKLOG: u64 = 65_536;

/// Names a channel in any world.
#[derive(Clone, Copy)]
pub(crate) struct ChannelKey {
    /// The event type, or the component whose removals these are.
    pub(crate) subject: &'static TypeInfo,
    pub(crate) removals: bool,
}

impl ChannelKey {
    /// The type of the entries.
    pub(crate) fn entry(self) -> &'static TypeInfo {
        if self.removals { ENTITY } else { self.subject }
    }

    /// How many unread entries the log keeps, in a world that keeps so many events. No removal is lost.
    pub(crate) fn backlog(self, events: u64) -> u64 {
        if self.removals { u64::MAX } else { events }
    }
}

impl PartialEq for ChannelKey {
    fn eq(&self, other: &Self) -> bool {
        (self.subject.id, self.removals) == (other.subject.id, other.removals)
    }
}

/// Positions in a log. Entries are numbered from the first that was ever sent.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Marks {
    /// The entry in the first row. Those before `start` only wait to be dropped.
    pub(crate) first_row: u64,
    /// The first entry that can still be read.
    pub(crate) start: u64,
    /// The first entry sent since the last tick began. New readers start here.
    pub(crate) window: u64,
    /// The latest burst, which is what was sent between two trims, lies between these two.
    pub(crate) burst: u64,
    pub(crate) trimmed: u64,
}

impl Marks {
    /// The row of the first readable entry at or after `position`, in a log of `len` rows.
    #[inline]
    pub(crate) fn row(&self, position: u64, len: usize) -> usize {
        (position.max(self.start) - self.first_row).min(len as u64) as usize
    }

    /// How many readable entries a cursor at `position` loses when the next burst is trimmed.
    pub(crate) fn overdue(&self, position: u64, backlog: u64) -> u64 {
        self.trimmed.saturating_sub(backlog).saturating_sub(position.max(self.start))
    }
}

pub(crate) struct Channel {
    pub(crate) log: Column,
    pub(crate) marks: Marks,
    pub(crate) key: ChannelKey,
    /// The marks at the last seal.
    sealed_marks: Marks,
    /// The oldest cursor, while a trim is being prepared.
    oldest: u64,
}

impl Channel {
    #[inline]
    pub(crate) fn end(&self) -> u64 {
        self.marks.first_row + self.log.len() as u64
    }

    /// The row of the first readable entry at or after `position`.
    #[inline]
    pub(crate) fn row(&self, position: u64) -> usize {
        self.marks.row(position, self.log.len())
    }

    /// The rows of some readable entries.
    pub(crate) fn rows(&self, entries: Range<u64>) -> Range<usize> {
        self.row(entries.start)..self.row(entries.end)
    }

    /// The marks once what every reader has seen, and what has fallen out of the backlog, is given up.
    /// The latest burst is kept whole however large it is, so a reader that keeps up loses no event.
    fn trimmed_marks(&self, new_tick: bool, backlog: u64) -> Marks {
        let (end, mut marks) = (self.end(), self.marks);
        if end > marks.trimmed {
            (marks.burst, marks.trimmed) = (marks.trimmed, end);
        }
        let limit = marks.burst.saturating_sub(backlog);
        marks.window = if new_tick { end } else { marks.window.max(limit) };
        let wanted = marks.window.min(self.oldest);
        marks.start = marks.start.max(if self.key.removals { wanted } else { wanted.max(limit) });
        marks
    }

    /// Drops the entries before the start. That rewrites every row, so a long log waits until a fifth
    /// of it can go.
    fn compact(&mut self) {
        let unreadable = self.row(0);
        let readable = self.log.len() - unreadable;
        if unreadable > 0 && (readable <= BLOCK || 4 * unreadable >= readable) {
            self.marks.first_row = self.marks.start;
            self.log.drop_front(unreadable);
        }
    }
}

pub(crate) struct Channels {
    /// In cells, because an `EventWriter` appends while the store is shared.
    channels: Logged<ChannelId, UnsafeCell<Channel>>,
    events: TypeMap<ChannelId>,
    pub(crate) backlog: u64,
}

// SAFETY: a shared `Channels` changes only through `get_unchecked_mut`, whose caller excludes
// every other access to that channel.
unsafe impl Sync for Channels {}

impl Channels {
    pub(crate) fn add(&mut self, key: ChannelKey) -> ChannelId {
        let (log, marks) = (Column::log(key.entry()), Marks::default());
        self.channels.push(Channel { log, marks, key, sealed_marks: marks, oldest: u64::MAX }.into())
    }

    /// Looks an event type up, and registers it if it is new.
    #[inline]
    pub(crate) fn id(&mut self, event: &'static TypeInfo) -> ChannelId {
        self.events.get(event.id).unwrap_or_else(|| {
            let id = self.add(ChannelKey { subject: event, removals: false });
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
        raise(self.channels.flag(id));
        // SAFETY: passed on to the caller.
        unsafe { &mut *self.channels[id].get() }
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = (ChannelId, &Channel)> {
        self.channels.ids().map(|id| (id, &self[id]))
    }

    /// The log of writes, whose entries are the indices of the channels.
    pub(crate) fn log(&self) -> &WriteLog {
        self.channels.log()
    }

    /// The channels that were written after `since`.
    pub(crate) fn since(&self, since: Stamp) -> impl Iterator<Item = (ChannelId, &Channel)> {
        self.log().since(since, self.channels.len()).map(ChannelId::new).map(|id| (id, &self[id]))
    }

    /// Borrows each channel that was written after `since`.
    pub(crate) fn for_each_since(&mut self, since: Stamp, mut visit: impl FnMut(ChannelId, &mut Channel)) {
        self.channels.for_each_since(since, |id, channel| visit(id, channel.get_mut()));
    }

    /// Makes the next [`trim`](Self::trim) keep what a cursor at `position` has yet to read.
    #[inline]
    pub(crate) fn keep_from(&mut self, id: ChannelId, position: u64) {
        let oldest = &mut self.channels.unlogged_mut(id).get_mut().oldest;
        *oldest = position.min(*oldest);
    }

    /// Trims the transient channels and, with `simulation`, the others.
    pub(crate) fn trim(&mut self, new_tick: bool, simulation: bool) {
        for id in self.channels.ids() {
            let channel = self.channels.unlogged_mut(id).get_mut();
            let marks = channel.trimmed_marks(new_tick, self.backlog);
            channel.oldest = u64::MAX;
            if marks != channel.marks && (simulation || channel.key.subject.transient) {
                let channel = &mut self[id];
                channel.marks = marks;
                channel.compact();
            }
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.channels.ids().for_each(|id| self.channels.unlogged_mut(id).get_mut().log.shrink_to_fit());
    }

    pub(crate) fn seal(&mut self, now: Stamp) {
        self.channels.seal(now, |channel| {
            let Channel { log, marks, sealed_marks, .. } = channel.get_mut();
            log.seal(now) | (std::mem::replace(sealed_marks, *marks) != *marks)
        });
    }
}

impl Default for Channels {
    fn default() -> Self {
        Self { channels: Logged::default(), events: TypeMap::default(), backlog: DEFAULT_BACKLOG }
    }
}

impl Index<ChannelId> for Channels {
    type Output = Channel;

    #[inline]
    fn index(&self, id: ChannelId) -> &Channel {
        // SAFETY: a caller of `get_unchecked_mut` excludes this access.
        unsafe { &*self.channels[id].get() }
    }
}

impl IndexMut<ChannelId> for Channels {
    #[inline]
    fn index_mut(&mut self, id: ChannelId) -> &mut Channel {
        self.channels[id].get_mut()
    }
}
