//! The way from a handle to its row.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::ptr::NonNull;

use crate::entity::Entity;
use crate::error::EntityAccessError;
use crate::store::Store;
use crate::store::components::{PAGE, Page, Place, Tables};
use crate::store::entities::{Slot, WIDE};
use crate::store::ids::Id;

/// All that finding an entity reads. It is a copy, so a loop of look-ups keeps it in registers
/// whatever the loop writes.
#[derive(Clone, Copy)]
pub(crate) struct Directory<'a> {
    slots: &'a [Slot],
    pages: &'a [Page],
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
                let Place { table, row, .. } = self.resolve(word);
                let table = self.tables.all.as_slice().get_unchecked(table.index());
                *table.rows.entities().get_unchecked(row as usize)
            };
            if held != entity {
                return None;
            }
        }
        // SAFETY: the slot is alive, so it holds an address.
        Some(unsafe { self.resolve(word) })
    }

    /// # Safety
    /// The address must come from a table of the same store.
    #[inline]
    unsafe fn resolve(self, address: u32) -> Place {
        // SAFETY: a table's pages are all in this list, which never shrinks.
        let page = unsafe { self.pages.get_unchecked(address as usize / PAGE) };
        Place { table: page.table, row: address.wrapping_add(page.offset), address }
    }
}

impl Store {
    #[inline]
    pub(crate) fn directory(&self) -> Directory<'_> {
        Directory { slots: self.entities.slots(), pages: self.tables.pages.as_slice(), tables: &self.tables }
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
    #[inline]
    pub(crate) fn place_of(&self, index: u32) -> Place {
        let slot = self.entities.slots()[index as usize];
        assert!(slot.is_alive(), "the slot holds no entity");
        // SAFETY: the slot is alive, so it holds an address.
        unsafe { self.directory().resolve(slot.word) }
    }

    #[inline]
    pub(crate) fn entity_at(&self, place: Place) -> Entity {
        self.tables[place.table].rows.entities()[place.row as usize]
    }

    /// The value of a table component in the row of a live entity.
    #[inline]
    pub(super) fn value_at<C: 'static>(&self, place: Place) -> Option<&C> {
        let component = self.components.get(TypeId::of::<C>())?.id;
        let column = self.tables.pages.columns(Some(component))[place.address as usize / PAGE];
        let values = NonNull::new(column.values.0.cast_mut())?.cast::<C>();
        // SAFETY: the page points at its table's column of `C`, which has a value for each row.
        Some(unsafe { values.add(place.address as usize % PAGE).as_ref() })
    }

    /// The entity in a slot, which must be alive.
    #[inline]
    pub(crate) fn entity_in(&self, index: u32) -> Entity {
        self.entity_at(self.place_of(index))
    }
}

/// Marks the branch that calls it as rare.
#[cold]
#[inline]
fn unlikely() {}
