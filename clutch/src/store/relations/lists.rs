//! The neighbours of each entity, in link order.
//!
//! A list is a chain of small chunks. So adding and removing take constant time, a walk reads memory mostly
//! in a row, and all the lists of a relation lie in one vector, which a snapshot copies block by block.

use super::row_map::RowMap;
use crate::entity::Entity;
use crate::store::ids::NONE;
use crate::store::lists::VersionedVec;
use crate::store::writes::Stamp;

/// With its header, a chunk fills one cache line.
const ITEMS: usize = 6;

/// One of the two lists of an entity. The numbers are part of the digests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Side {
    Targets = 0,
    Sources = 1,
}

impl Side {
    /// The source and the target of the edge that puts `other` in this list of `owner`.
    #[inline]
    pub(crate) fn ends(self, owner: Entity, other: Entity) -> [Entity; 2] {
        if self == Self::Targets { [owner, other] } else { [other, owner] }
    }
}

/// A piece of one list. It has no items only while it is free.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Chunk {
    items: [Entity; ITEMS],
    /// The slot of the entity whose list it is in.
    pub(crate) owner: u32,
    /// For the first chunk of a list, this is the last.
    previous: u32,
    next: u32,
    len: u8,
    pub(crate) side: Side,
    is_first: bool,
}

impl Chunk {
    #[inline]
    fn items(&self) -> &[Entity] {
        &self.items[..usize::from(self.len).min(ITEMS)]
    }

    /// Each item, after the one before it in the list. `chunk` gives another chunk by its number.
    pub(crate) fn links(
        &self,
        chunk: impl FnOnce(usize) -> Self,
    ) -> impl Iterator<Item = (Option<Entity>, Entity)> {
        let earlier = (self.len > 0 && !self.is_first).then(|| chunk(self.previous as usize));
        let before = earlier.and_then(|earlier| earlier.items().last().copied());
        [before].into_iter().chain(self.items().iter().copied().map(Some)).zip(self.items().iter().copied())
    }
}

#[inline]
fn key(owner: u32, side: Side) -> u64 {
    u64::from(owner) << 1 | side as u64
}

#[derive(Default)]
pub(crate) struct Lists {
    /// A chunk counts as written when the item before its first changes, since its digest covers that.
    pub(crate) chunks: VersionedVec<Chunk>,
    pub(crate) free: VersionedVec<u32>,
    /// The first chunk of each list. It follows from the chunks.
    firsts: RowMap,
}

impl Lists {
    #[inline]
    pub(super) fn of(&self, owner: u32, side: Side) -> Neighbours<'_> {
        let next = self.firsts.get(key(owner, side)).unwrap_or(NONE);
        Neighbours { items: [].iter(), next, chunks: self.chunks.items() }
    }

    /// Appends to a list, and gives the chunk that holds the item for as long as it is there.
    #[inline]
    pub(super) fn push(&mut self, owner: u32, side: Side, item: Entity) -> u32 {
        let spare = self.free.items().last().copied().unwrap_or(self.chunks.len() as u32);
        assert!(spare != NONE, "a relation has fewer than 2^32 edges");
        let (first, mut last) = (self.firsts.get(key(owner, side)).unwrap_or(spare), spare);
        if first == spare {
            self.firsts.insert(key(owner, side), spare);
        } else {
            last = self.chunks.items()[first as usize].previous;
            let chunk = self.chunks.get_mut(last as usize);
            if let Some(room) = chunk.items.get_mut(usize::from(chunk.len)) {
                (*room, chunk.len) = (item, chunk.len + 1);
                return last;
            }
            chunk.next = spare;
            self.chunks.get_mut(first as usize).previous = spare;
        }
        let chunk = Chunk {
            items: [item; ITEMS],
            owner,
            previous: last,
            next: NONE,
            len: 1,
            side,
            is_first: first == spare,
        };
        match self.free.pop() {
            Some(_) => *self.chunks.get_mut(spare as usize) = chunk,
            None => self.chunks.push(chunk),
        }
        spare
    }

    /// Takes an item out of the chunk that holds it.
    #[inline]
    pub(super) fn remove(&mut self, id: u32, item: Entity) {
        let chunk = self.chunks.get_mut(id as usize);
        // The items from this one on move up. That is done without a branch, which could not be predicted.
        let (was_last, mut found) = (chunk.items().last() == Some(&item), false);
        for at in 0..ITEMS - 1 {
            found |= chunk.items[at] == item;
            chunk.items[at] = chunk.items[at + usize::from(found)];
        }
        chunk.len -= 1;
        let Chunk { owner, previous, next, len, side, is_first, .. } = *chunk;
        if len > 0 {
            if next != NONE && was_last {
                self.chunks.get_mut(next as usize);
            }
            return;
        }
        chunk.is_first = false;
        self.free.push(id);
        match (is_first, next) {
            (true, NONE) => self.firsts.remove(key(owner, side)),
            (true, _) => self.firsts.insert(key(owner, side), next),
            (false, NONE) => {
                let first = self.firsts.get(key(owner, side)).expect("the list has an earlier chunk");
                self.chunks.get_mut(first as usize).previous = previous;
            }
            (false, _) => {}
        }
        if !is_first {
            self.chunks.get_mut(previous as usize).next = next;
        }
        if next != NONE {
            let follower = self.chunks.get_mut(next as usize);
            (follower.previous, follower.is_first) = (previous, is_first);
        }
    }

    /// Forgets the free chunks. Every list must be empty.
    pub(super) fn reset(&mut self) {
        self.chunks.truncate(0);
        self.free.truncate(0);
    }

    /// Lets `restore` put back the chunks that were written after `since`.
    pub(super) fn restore(&mut self, since: Stamp, restore: impl FnOnce(&mut VersionedVec<Chunk>)) {
        let key_of = |chunk: &Chunk| chunk.is_first.then(|| key(chunk.owner, chunk.side));
        self.firsts.follow_restore(&mut self.chunks, since, restore, key_of);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.chunks.shrink_to_fit();
        self.free.shrink_to_fit();
        self.firsts.shrink_to_fit();
    }
}

/// The entities of one list.
#[derive(Clone)]
pub(crate) struct Neighbours<'a> {
    items: std::slice::Iter<'a, Entity>,
    next: u32,
    chunks: &'a [Chunk],
}

impl<'a> Neighbours<'a> {
    /// A list that is not kept in chunks.
    #[inline]
    pub(crate) fn of(items: &'a [Entity]) -> Self {
        Self { items: items.iter(), next: NONE, chunks: &[] }
    }
}

impl Iterator for Neighbours<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        if self.items.len() == 0 {
            let chunk = self.chunks.get(self.next as usize)?;
            (self.items, self.next) = (chunk.items().iter(), chunk.next);
        }
        self.items.next().copied()
    }

    #[inline]
    fn fold<A, F: FnMut(A, Entity) -> A>(self, init: A, mut f: F) -> A {
        let (mut folded, mut next) = (self.items.copied().fold(init, &mut f), self.next);
        while let Some(chunk) = self.chunks.get(next as usize) {
            folded = chunk.items().iter().copied().fold(folded, &mut f);
            next = chunk.next;
        }
        folded
    }
}
