//! A list of tables, sets or logs that knows which of them were written.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use super::log::{GROUP, Stamp, WriteLog};
use crate::store::ids::Id;

/// Raises a write flag. It is nearly always up already, and a load is cheaper than a store.
#[inline]
pub(crate) fn raise(flag: &AtomicU8) {
    if flag.load(Relaxed) == 0 {
        flag.store(1, Relaxed);
    }
}

/// Borrowing an item mutably raises its flag, so that no edit can forget to. Code that writes through
/// a shared borrow raises the flag itself. Items are never removed.
pub(crate) struct Logged<I, T> {
    items: Vec<T>,
    /// Whether each item was written since the last seal. Threads may share a flag.
    flags: Vec<AtomicU8>,
    log: WriteLog,
    id: PhantomData<I>,
}

impl<I: Id, T> Logged<I, T> {
    pub(crate) fn push(&mut self, item: T) -> I {
        let id = I::new(self.items.len());
        self.items.push(item);
        self.log.cover(self.items.len());
        self.flags.push(AtomicU8::new(1));
        id
    }

    #[inline]
    pub(crate) fn as_slice(&self) -> &[T] {
        &self.items
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.items.len()
    }

    pub(crate) fn ids(&self) -> impl ExactSizeIterator<Item = I> + use<I, T> {
        (0..self.items.len()).map(I::new)
    }

    pub(crate) fn iter(&self) -> std::slice::Iter<'_, T> {
        self.items.iter()
    }

    /// Borrows an item for an edit that changes no state, such as filling a cache.
    #[inline]
    pub(crate) fn unlogged_mut(&mut self, id: I) -> &mut T {
        &mut self.items[id.index()]
    }

    /// Borrows two different items.
    #[inline]
    pub(crate) fn pair_mut(&mut self, a: I, b: I) -> [&mut T; 2] {
        *self.flags[a.index()].get_mut() = 1;
        *self.flags[b.index()].get_mut() = 1;
        self.items.get_disjoint_mut([a.index(), b.index()]).expect("two different items")
    }

    #[inline]
    pub(crate) fn flag(&self, id: I) -> &AtomicU8 {
        &self.flags[id.index()]
    }

    /// The first flag. The address holds until the list grows.
    #[inline]
    pub(crate) fn flags_ptr(&self) -> *const AtomicU8 {
        self.flags.as_ptr()
    }

    /// The items that were written since the last seal.
    pub(crate) fn flagged(&self) -> impl Iterator<Item = (I, &T)> {
        self.ids().zip(&self.items).filter(|&(id, _)| self.flag(id).load(Relaxed) != 0)
    }

    /// The log, whose entries are the indices of the items.
    #[inline]
    pub(crate) fn log(&self) -> &WriteLog {
        &self.log
    }

    /// Seals each flagged item with `seal`, which says whether the item has really changed.
    pub(crate) fn seal(&mut self, now: Stamp, mut seal: impl FnMut(&mut T) -> bool) {
        for (start, flags) in (0..).step_by(GROUP).zip(self.flags.chunks_mut(GROUP)) {
            // This compiles to a few vector loads, where stopping at the first flag would not.
            if flags.iter_mut().fold(0, |any, flag| any | *flag.get_mut()) == 0 {
                continue;
            }
            for (index, flag) in (start..).zip(flags) {
                if std::mem::take(flag.get_mut()) != 0 && seal(&mut self.items[index]) {
                    self.log.record(index, now);
                }
            }
        }
    }

    /// The items that were written after `since`.
    pub(crate) fn since(&self, since: Stamp) -> impl Iterator<Item = (I, &T)> {
        self.log.since(since, self.items.len()).map(|index| (I::new(index), &self.items[index]))
    }

    /// Steps through [`since`](Self::since) without holding a borrow: the next item after `previous`.
    pub(crate) fn next_since(&self, since: Stamp, previous: Option<I>) -> Option<I> {
        let index = self.log.next_since(since, previous.map_or(0, |id| id.index() + 1));
        (index < self.items.len()).then(|| I::new(index))
    }

    /// Borrows each item that was written after `since`, which counts as writing it again.
    pub(crate) fn for_each_since(&mut self, since: Stamp, mut visit: impl FnMut(I, &mut T)) {
        let mut previous = None;
        while let Some(id) = self.next_since(since, previous) {
            visit(id, &mut self[id]);
            previous = Some(id);
        }
    }
}

impl<I, T> Default for Logged<I, T> {
    fn default() -> Self {
        Self { items: Vec::new(), flags: Vec::new(), log: WriteLog::default(), id: PhantomData }
    }
}

impl<I: Id, T> Index<I> for Logged<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.items[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for Logged<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        *self.flags[id.index()].get_mut() = 1;
        &mut self.items[id.index()]
    }
}
