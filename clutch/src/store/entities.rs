//! The handle allocator, and the way from a handle to its row.
//!
//! The allocator's state is the number of slots, the free list, and the reserved and retired
//! slots. What the slots themselves hold follows from that and from the tables, so a restore
//! rebuilds them only where those differ.
#![allow(unsafe_code)]

use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::stamped::{Stamped, StampedImage};
use super::stamps::Digester;
use super::tables::{Pages, Place, Table, TableId, Tables};
use super::{NONE, Store};
use crate::entity::Entity;
use crate::error::EntityAccessError;
use crate::hash::Hash64;

/// Six bytes, in one of five states:
///
/// | `tag`            | the slot is                               | `word`                    |
/// |------------------|-------------------------------------------|---------------------------|
/// | `VACANT`         | free                                      | its place in the free list|
/// | `VACANT`         | retired                                   | `NONE`                    |
/// | above zero       | alive, and `tag` is its generation        | the address of its row    |
/// | `WIDE`           | alive, and the row holds its generation   | the address of its row    |
/// | `RESERVED`       | reserved                                  | its generation            |
#[derive(Clone, Copy)]
#[repr(C, packed(2))]
struct Slot {
    word: u32,
    tag: i16,
}

const VACANT: i16 = 0;
const WIDE: i16 = -1;
const RESERVED: i16 = -2;
const RETIRED: Slot = Slot { word: NONE, tag: VACANT };

#[derive(Default)]
pub(crate) struct Entities {
    slots: Vec<Slot>,
    /// The next handle of each free slot. The last is issued first.
    free: Stamped<Entity>,
    /// How many of the next handles `reserve` has given out since the last `flush`. Only one thread
    /// at a time reserves, but others may be reading the slots, so it cannot write to those.
    promised: AtomicUsize,
    reserved: usize,
    retired: Vec<u32>,
}

/// The allocator at one moment.
#[derive(Clone, Default)]
pub(crate) struct AllocatorImage {
    pub(crate) slots: usize,
    pub(crate) free: StampedImage<Entity>,
    /// Sorted.
    pub(crate) reserved: Vec<Entity>,
    pub(crate) retired: Vec<u32>,
}

impl Entities {
    pub(crate) fn alive(&self) -> usize {
        self.slots.len() - self.free.items().len() - self.reserved - self.retired.len()
    }

    pub(crate) fn slots(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    fn fresh(index: usize) -> Entity {
        assert!(index < NONE as usize, "a world holds fewer than 2^32 entities");
        Entity::new(index as u32, NonZeroU32::MIN)
    }

    /// Promises the next handle.
    #[inline]
    pub(crate) fn reserve(&self) -> Entity {
        let (free, promised) = (self.free.items(), self.promised.load(Relaxed));
        let entity = match promised.checked_sub(free.len()) {
            None => free[free.len() - 1 - promised],
            Some(beyond) => Self::fresh(self.slots.len() + beyond),
        };
        self.promised.store(promised + 1, Relaxed);
        entity
    }

    /// Records the promised handles in their slots. Whatever changes the free list calls it first.
    #[inline(always)]
    pub(super) fn flush(&mut self) {
        if *self.promised.get_mut() > 0 {
            self.flush_promised();
        }
    }

    #[inline(never)]
    fn flush_promised(&mut self) {
        for _ in 0..std::mem::take(self.promised.get_mut()) {
            let entity = self.take();
            self.mark_reserved(entity);
        }
    }

    #[inline]
    fn mark_reserved(&mut self, entity: Entity) {
        self.slots[entity.index() as usize] = Slot { word: entity.generation(), tag: RESERVED };
        self.reserved += 1;
    }

    /// Issues the next handle, which must be placed before any user code runs.
    #[inline(always)]
    pub(super) fn take(&mut self) -> Entity {
        self.free.pop().unwrap_or_else(|| {
            let entity = Self::fresh(self.slots.len());
            self.slots.push(RETIRED);
            entity
        })
    }

    /// Issues the next handles for `rows` of a table, and appends them to `issued`.
    pub(super) fn take_for(&mut self, table: &Table, mut rows: Range<usize>, issued: &mut Vec<Entity>) {
        let first = self.slots.len();
        // If there are too many, this panics before anything has changed.
        let end = Self::fresh(first + rows.len().saturating_sub(self.free.items().len())).index();
        issued.reserve(rows.len());
        for row in rows.by_ref().take(self.free.items().len()) {
            let entity = self.take();
            self.place(entity, table.address(row));
            issued.push(entity);
        }
        issued.extend((first as u32..end).map(|index| Entity::new(index, NonZeroU32::MIN)));
        self.slots.reserve(rows.len());
        table
            .addresses(rows)
            .for_each(|addresses| self.slots.extend(addresses.map(|word| Slot { word, tag: 1 })));
    }

    /// Ends a reservation, if there is one. The handle must then be placed or freed.
    #[inline(always)]
    pub(super) fn redeem(&mut self, entity: Entity) -> bool {
        self.flush();
        let slot = self.slots.get(entity.index() as usize);
        let reserved = slot.is_some_and(|&Slot { word, tag }| tag == RESERVED && word == entity.generation());
        self.reserved -= usize::from(reserved);
        reserved
    }

    #[inline(always)]
    pub(super) fn place(&mut self, entity: Entity, address: u32) {
        let tag = i16::try_from(entity.generation()).unwrap_or(WIDE);
        self.slots[entity.index() as usize] = Slot { word: address, tag };
    }

    /// Gives a live entity another address.
    #[inline(always)]
    pub(super) fn relocate(&mut self, entity: Entity, address: u32) {
        self.slots[entity.index() as usize].word = address;
    }

    #[inline(always)]
    pub(super) fn free(&mut self, entity: Entity) {
        let slot = &mut self.slots[entity.index() as usize];
        if let Some(next) = entity.successor() {
            *slot = Slot { word: self.free.items().len() as u32, tag: VACANT };
            self.free.push(next);
        } else {
            *slot = RETIRED;
            self.retired.push(entity.index());
        }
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

    fn reserved(&self) -> impl Iterator<Item = Entity> {
        let slots = (0..).zip(&self.slots).filter(|(_, slot)| slot.tag == RESERVED);
        slots
            .filter_map(|(index, slot)| Some(Entity::new(index, NonZeroU32::new(slot.word)?)))
            .take(self.reserved)
    }

    pub(super) fn seal(&mut self, epoch: u64) {
        self.flush();
        self.free.seal(epoch);
    }

    pub(crate) fn digest(&mut self, digester: &mut Digester) -> u64 {
        let mut hash = Hash64::new();
        hash.usize(self.slots.len());
        hash.u64(self.free.digest(digester));
        self.reserved().for_each(|entity| hash.entity(entity));
        hash.finish()
    }

    pub(crate) fn copy_to(&self, image: &mut AllocatorImage) {
        image.slots = self.slots.len();
        self.free.copy_to(&mut image.free);
        image.reserved.clear();
        image.reserved.extend(self.reserved());
        image.retired.clone_from(&self.retired);
    }

    /// Restores every slot that is not alive. [`Store::restore_table_entities`] does the others.
    pub(crate) fn restore(&mut self, image: &AllocatorImage, ours: bool) {
        self.slots.resize(image.slots, RETIRED);
        for at in self.free.stale(&image.free, ours).flatten() {
            self.slots[image.free.items[at].index() as usize] = Slot { word: at as u32, tag: VACANT };
        }
        self.free.restore(&image.free, ours);
        self.reserved = 0;
        image.reserved.iter().for_each(|&entity| self.mark_reserved(entity));
        image.retired.iter().for_each(|&index| self.slots[index as usize] = RETIRED);
        self.retired.clone_from(&image.retired);
    }
}

/// All that finding an entity reads. It is a copy, so a loop of look-ups keeps it in registers
/// whatever the loop writes.
#[derive(Clone, Copy)]
pub(crate) struct Directory<'a> {
    slots: &'a [Slot],
    pages: Pages<'a>,
    tables: &'a Tables,
}

impl Directory<'_> {
    /// Where a live entity is.
    #[inline(always)]
    pub(crate) fn locate(self, entity: Entity) -> Option<Place> {
        let Slot { word, tag } = *self.slots.get(entity.index() as usize)?;
        if i64::from(tag) != i64::from(entity.generation()) {
            unlikely();
            if tag != WIDE {
                return None;
            }
            // SAFETY: a wide slot is alive, so it holds the address of a row.
            let held = unsafe {
                let Place { table, row, .. } = self.pages.resolve(word);
                *self.tables.get_unchecked(table).rows.entities().get_unchecked(row as usize)
            };
            if held != entity {
                return None;
            }
        }
        // SAFETY: the slot is alive, so it holds an address.
        Some(unsafe { self.pages.resolve(word) })
    }
}

impl Store {
    #[inline(always)]
    pub(crate) fn directory(&self) -> Directory<'_> {
        Directory { slots: &self.entities.slots, pages: self.tables.pages(), tables: &self.tables }
    }

    /// Where a live entity is.
    #[inline(always)]
    pub(crate) fn locate(&self, entity: Entity) -> Option<Place> {
        self.directory().locate(entity)
    }

    /// Like [`locate`](Self::locate), with the reason if it is not alive.
    #[inline(always)]
    pub(crate) fn find(&self, entity: Entity) -> Result<Place, EntityAccessError> {
        match self.locate(entity) {
            Some(place) => Ok(place),
            None if self.entities.is_reserved(entity) => Err(EntityAccessError::NotSpawned(entity)),
            None => Err(EntityAccessError::NotAlive(entity)),
        }
    }

    /// Where the entity in a slot is, which must be alive.
    #[inline(always)]
    pub(crate) fn place_of(&self, index: u32) -> Place {
        let Slot { word, tag } = self.entities.slots[index as usize];
        assert!(tag != VACANT && tag != RESERVED, "the slot holds no entity");
        // SAFETY: the slot is alive, so it holds an address.
        unsafe { self.tables.pages().resolve(word) }
    }

    #[inline(always)]
    pub(crate) fn entity_at(&self, place: Place) -> Entity {
        self.tables[place.table].rows.entities()[place.row as usize]
    }

    /// The entity in a slot, which must be alive.
    #[inline]
    pub(crate) fn entity_in(&self, index: u32) -> Entity {
        self.entity_at(self.place_of(index))
    }

    /// Replaces a table's list of entities. Its columns must be committed before any user code runs.
    pub(crate) fn restore_table_entities(&mut self, id: TableId, image: &StampedImage<Entity>, ours: bool) {
        let table = &mut self.tables[id];
        for row in table.rows.entities.stale(image, ours).flatten() {
            self.entities.place(image.items[row], table.address(row));
        }
        table.rows.entities.restore(image, ours);
    }
}

/// Marks the branch that calls it as rare.
#[cold]
#[inline(always)]
fn unlikely() {}
