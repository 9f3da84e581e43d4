//! The handle allocator, which also knows the address of each live entity's row.
//!
//! The allocator's state is the number of slots, the free list, and the reserved and retired
//! slots. What the slots themselves hold follows from that and from the tables, so a restore
//! rebuilds them only where those differ.

use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::entity::Entity;
use crate::store::ids::NONE;
use crate::store::lists::VersionedVec;
use crate::store::writes::Stamp;

/// Six bytes, in one of five states:
///
/// | `tag`            | the slot is                               | `word`                    |
/// |------------------|-------------------------------------------|---------------------------|
/// | `VACANT`         | free                                      | its place in the free list|
/// | `VACANT`         | retired, or empty in a mirror             | `NONE`                    |
/// | above zero       | alive, and `tag` is its generation        | the address of its row    |
/// | `WIDE`           | alive, and the row holds its generation   | the address of its row    |
/// | `RESERVED`       | reserved                                  | its generation            |
#[derive(Clone, Copy)]
#[repr(C, packed(2))]
pub(crate) struct Slot {
    pub(crate) word: u32,
    pub(crate) tag: i16,
}

const VACANT: i16 = 0;
pub(crate) const WIDE: i16 = -1;
const RESERVED: i16 = -2;
const RETIRED: Slot = Slot { word: NONE, tag: VACANT };

impl Slot {
    #[inline]
    pub(crate) fn is_alive(self) -> bool {
        self.tag != VACANT && self.tag != RESERVED
    }

    #[inline]
    fn reserves(self, entity: Entity) -> bool {
        self.tag == RESERVED && self.word == entity.generation()
    }
}

#[derive(Default)]
pub(crate) struct Entities {
    slots: Vec<Slot>,
    /// The next handle of each free slot. The last is issued first.
    pub(crate) free: VersionedVec<Entity>,
    /// How many of the next handles `reserve` has given out since the last `flush`. Only one thread
    /// at a time reserves, but others may be reading the slots, so it cannot write to those.
    promised: AtomicUsize,
    /// How many slots are reserved.
    reservations: usize,
    /// The handles that were reserved at the last seal, sorted.
    pub(crate) reserved: VersionedVec<Entity>,
    /// The handles that were reserved since. Most are soon redeemed, and never join `reserved`.
    newly_reserved: Vec<Entity>,
    /// The slots that have used up their generations.
    pub(crate) retired: VersionedVec<u32>,
    /// For a mirror, how many slots are empty. It issues no handle, so its lists stay empty.
    mirror_gaps: Option<usize>,
}

impl Entities {
    pub(crate) fn alive(&self) -> usize {
        let unlisted = self.mirror_gaps.unwrap_or(0);
        self.slots.len() - self.free.len() - self.reservations - self.retired.len() - unlisted
    }

    #[inline]
    pub(crate) fn is_mirror(&self) -> bool {
        self.mirror_gaps.is_some()
    }

    /// Forgets every handle, and issues none from now on. No entity may be alive.
    #[cfg(feature = "save")]
    pub(crate) fn become_mirror(&mut self) {
        assert!(self.alive() == 0, "a world becomes a mirror only while it is empty");
        *self = Self { mirror_gaps: Some(0), ..Self::default() };
    }

    /// Reserves a given handle in a mirror, and says whether its slot was empty.
    #[cfg(feature = "save")]
    pub(crate) fn reserve_at(&mut self, entity: Entity) -> bool {
        let (index, gaps) = (entity.index() as usize, self.mirror_gaps.as_mut().expect("it is a mirror"));
        if entity.index() == NONE || self.slots.get(index).is_some_and(|slot| slot.tag != VACANT) {
            return false;
        }
        if let Some(more) = (index + 1).checked_sub(self.slots.len()) {
            self.slots.resize(index + 1, RETIRED);
            *gaps += more;
        }
        self.slots[index] = Slot { word: entity.generation(), tag: RESERVED };
        (*gaps, self.reservations) = (*gaps - 1, self.reservations + 1);
        true
    }

    #[inline]
    pub(crate) fn slots(&self) -> &[Slot] {
        &self.slots
    }

    #[inline]
    fn fresh(index: usize) -> Entity {
        assert!(index < NONE as usize, "a world holds fewer than 2^32 entities");
        Entity::new(index as u32, NonZeroU32::MIN)
    }

    /// Promises the next handle. A mirror has none to give.
    #[inline]
    pub(crate) fn reserve(&self) -> Entity {
        let (free, promised) = (self.free.items(), self.promised.load(Relaxed));
        let entity = match promised.checked_sub(free.len()) {
            None => free[free.len() - 1 - promised],
            Some(_) if self.is_mirror() => return Entity::PLACEHOLDER,
            Some(beyond) => Self::fresh(self.slots.len() + beyond),
        };
        self.promised.store(promised + 1, Relaxed);
        entity
    }

    /// Records the promised handles in their slots. Whatever changes the free list calls it first.
    #[inline]
    pub(crate) fn flush(&mut self) {
        if *self.promised.get_mut() > 0 {
            self.flush_promised();
        }
    }

    #[inline(never)]
    fn flush_promised(&mut self) {
        if self.reservations == 0 {
            self.newly_reserved.clear();
        } else if self.newly_reserved.len() > 2 * self.reservations {
            self.forget_redeemed();
        }
        let (promised, first) = (std::mem::take(self.promised.get_mut()), self.slots.len());
        let (kept, fresh) =
            (self.free.len().saturating_sub(promised), promised.saturating_sub(self.free.len()));
        for &entity in &self.free.items()[kept..] {
            self.slots[entity.index() as usize] = Slot { word: entity.generation(), tag: RESERVED };
        }
        self.newly_reserved.extend_from_slice(&self.free.items()[kept..]);
        self.free.truncate(kept);
        // `reserve` has checked that these indices fit.
        self.slots.resize(first + fresh, Slot { word: 1, tag: RESERVED });
        let indices = first as u32..(first + fresh) as u32;
        self.newly_reserved.extend(indices.map(|index| Entity::new(index, NonZeroU32::MIN)));
        self.reservations += promised;
    }

    fn forget_redeemed(&mut self) {
        self.newly_reserved.retain(|&entity| self.slots[entity.index() as usize].reserves(entity));
    }

    /// The handles that [`take`](Self::take) issues next, once flushed.
    pub(crate) fn upcoming(&self) -> impl Iterator<Item = Entity> {
        self.free.items().iter().rev().copied().chain((self.slots.len()..).map(Self::fresh))
    }

    /// Issues the next handle, which must be placed before any user code runs.
    #[inline]
    pub(crate) fn take(&mut self) -> Entity {
        self.free.pop().unwrap_or_else(|| {
            let entity = Self::fresh(self.slots.len());
            self.slots.push(RETIRED);
            entity
        })
    }

    /// Issues the next `count` handles for the rows at `addresses`, and appends them to `issued`.
    pub(crate) fn take_for(
        &mut self,
        count: usize,
        addresses: impl Iterator<Item = Range<u32>>,
        issued: &mut Vec<Entity>,
    ) {
        let first = self.slots.len();
        // If there are too many, this panics before anything has changed.
        let end = Self::fresh(first + count.saturating_sub(self.free.len())).index();
        issued.reserve(count);
        // A batch of half as many has paid for moving the old slots, and need leave no room for the next.
        match end as usize - first {
            fresh if 2 * (issued.len() + count) >= first => self.slots.reserve_exact(fresh),
            fresh => self.slots.reserve(fresh),
        }
        for mut addresses in addresses {
            for address in addresses.by_ref().take(self.free.len()) {
                let entity = self.take();
                self.place(entity, address);
                issued.push(entity);
            }
            self.slots.extend(addresses.map(|word| Slot { word, tag: 1 }));
        }
        issued.extend((first as u32..end).map(|index| Entity::new(index, NonZeroU32::MIN)));
    }

    /// Ends a reservation, if there is one. The handle must then be placed or freed.
    #[inline]
    pub(crate) fn redeem(&mut self, entity: Entity) -> bool {
        self.flush();
        let slot = self.slots.get(entity.index() as usize);
        let reserved = slot.is_some_and(|slot| slot.reserves(entity));
        self.reservations -= usize::from(reserved);
        reserved
    }

    #[inline]
    pub(crate) fn place(&mut self, entity: Entity, address: u32) {
        let tag = i16::try_from(entity.generation()).unwrap_or(WIDE);
        self.slots[entity.index() as usize] = Slot { word: address, tag };
    }

    /// Gives a live entity another address.
    #[inline]
    pub(crate) fn relocate(&mut self, entity: Entity, address: u32) {
        self.slots[entity.index() as usize].word = address;
    }

    #[inline]
    pub(crate) fn free(&mut self, entity: Entity) {
        let slot = &mut self.slots[entity.index() as usize];
        if let Some(gaps) = &mut self.mirror_gaps {
            (*slot, *gaps) = (RETIRED, *gaps + 1);
        } else if let Some(next) = entity.successor() {
            *slot = Slot { word: self.free.len() as u32, tag: VACANT };
            self.free.push(next);
        } else {
            *slot = RETIRED;
            self.retired.push(entity.index());
        }
    }

    /// Frees each in turn.
    pub(crate) fn free_all(&mut self, entities: &[Entity]) {
        if entities.iter().fold(self.is_mirror(), |any, entity| any | entity.successor().is_none()) {
            return entities.iter().for_each(|&entity| self.free(entity));
        }
        let slots = &mut self.slots[..];
        let places = self.free.len() as u32..(self.free.len() + entities.len()) as u32;
        self.free.extend_with(entities.iter().zip(places).map(|(&entity, word)| {
            slots[entity.index() as usize] = Slot { word, tag: VACANT };
            entity.successor().unwrap_or(entity)
        }));
    }

    /// The slots themselves stay, since their generations are state.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.slots.shrink_to_fit();
        self.free.shrink_to_fit();
        self.reserved.shrink_to_fit();
        self.forget_redeemed();
        self.newly_reserved.shrink_to_fit();
    }

    /// Gives a reserved handle up, and says whether it was one.
    pub(crate) fn release(&mut self, entity: Entity) -> bool {
        let reserved = self.redeem(entity);
        if reserved {
            self.free(entity);
        }
        reserved
    }

    pub(crate) fn is_reserved(&self, entity: Entity) -> bool {
        let (free, promised) = (self.free.items(), self.promised.load(Relaxed));
        let index = entity.index() as usize;
        match self.slots.get(index) {
            Some(&Slot { word, tag: RESERVED }) => word == entity.generation(),
            Some(&Slot { word, tag: VACANT }) => {
                free.get(word as usize) == Some(&entity) && free.len() - word as usize <= promised
            }
            Some(_) => false,
            None => {
                entity.generation() == 1 && index - self.slots.len() < promised.saturating_sub(free.len())
            }
        }
    }

    /// Also makes the promised handles part of the state, and brings `reserved` up to date.
    pub(crate) fn seal(&mut self, now: Stamp) {
        self.flush();
        self.forget_redeemed();
        if !self.newly_reserved.is_empty() || self.reserved.len() != self.reservations {
            let kept = self.reserved.items().iter();
            self.newly_reserved
                .extend(kept.filter(|&&entity| self.slots[entity.index() as usize].reserves(entity)));
            self.newly_reserved.sort_unstable();
            self.reserved.assign(&self.newly_reserved);
            self.newly_reserved.clear();
        }
        self.free.seal(now);
        self.reserved.seal(now);
        self.retired.seal(now);
    }

    /// Rebuilds the slots that are not alive, after a restore has put back what was written to the
    /// three lists after `since`. The caller then places the entities that are alive.
    pub(crate) fn rebuild_slots(&mut self, slots: usize, since: Stamp) {
        self.slots.resize(slots, RETIRED);
        for (at, entity) in self.free.rows_since(since) {
            self.slots[entity.index() as usize] = Slot { word: at as u32, tag: VACANT };
        }
        for (_, entity) in self.reserved.rows_since(since) {
            self.slots[entity.index() as usize] = Slot { word: entity.generation(), tag: RESERVED };
        }
        self.retired.rows_since(since).for_each(|(_, index)| self.slots[index as usize] = RETIRED);
        self.reservations = self.reserved.len();
    }
}
