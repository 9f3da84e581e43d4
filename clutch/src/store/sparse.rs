//! The values of one sparse component, stored beside the tables.
#![allow(unsafe_code)]

use super::NONE;
use super::column::Column;
use super::doomed::Doomed;
use super::registry::ComponentId;
use super::rows::Rows;
use super::stamped::StampedImage;
use crate::component::{Component, TypeInfo};
use crate::entity::Entity;

/// It holds live entities only, so its index need not compare generations.
pub(crate) struct SparseSet {
    /// The row of each entity slot, or `NONE`.
    index: Vec<u32>,
    /// With exactly one column.
    pub(crate) rows: Rows,
    pub(crate) component: ComponentId,
}

impl SparseSet {
    pub(super) fn new(ty: &'static TypeInfo, component: ComponentId) -> Self {
        Self { index: Vec::new(), rows: Rows::new([ty].into_iter()), component }
    }

    #[inline(always)]
    pub(crate) fn column(&self) -> &Column {
        &self.rows.columns[0]
    }

    #[inline(always)]
    pub(crate) fn index(&self) -> &[u32] {
        &self.index
    }

    /// The row of a live entity.
    #[inline(always)]
    pub(crate) fn row(&self, entity: Entity) -> Option<usize> {
        self.index.get(entity.index() as usize).filter(|&&row| row != NONE).map(|&row| row as usize)
    }

    #[inline(always)]
    fn point(&mut self, entity: Entity, row: usize) {
        match self.index.get_mut(entity.index() as usize) {
            Some(slot) => *slot = row as u32,
            None => self.extend_index(entity, row),
        }
    }

    #[inline(never)]
    fn extend_index(&mut self, entity: Entity, row: usize) {
        let slot = entity.index() as usize;
        self.index.resize((slot + 1).next_multiple_of(64), NONE);
        self.index[slot] = row as u32;
    }

    /// Gives a live entity the value, and returns the one it had.
    ///
    /// # Safety
    /// `C` must be the set's type.
    #[inline(always)]
    pub(super) unsafe fn insert<C: Component>(&mut self, entity: Entity, value: C, tick: u64) -> Option<C> {
        if let Some(row) = self.row(entity) {
            return self.rows.columns[0].get_mut(row, tick).map(|old| std::mem::replace(old, value));
        }
        let row = self.rows.len();
        if row == self.rows.capacity {
            self.rows.ensure(row + 1);
        }
        self.point(entity, row);
        self.rows.entities.push(entity);
        // SAFETY: the caller vouches for the type, and room was just made.
        unsafe { self.rows.columns[0].add(value, C::INFO.erased().tracked, tick) };
        None
    }

    /// Takes an entity off the list, and gives the row that its value must be swap-removed from.
    #[inline(always)]
    fn unlist(&mut self, entity: Entity) -> Option<usize> {
        let row = self.row(entity)?;
        self.index[entity.index() as usize] = NONE;
        if let Some(moved) = self.rows.entities.swap_remove(row) {
            self.index[moved.index() as usize] = row as u32;
        }
        Some(row)
    }

    /// # Safety
    /// `C` must be the set's type.
    #[inline(always)]
    pub(super) unsafe fn take<C: Component>(&mut self, entity: Entity) -> Option<C> {
        let row = self.unlist(entity)?;
        // SAFETY: the caller vouches for the type, and the index names rows that exist.
        Some(unsafe { self.rows.columns[0].swap_take(row, C::INFO.erased().tracked) })
    }

    /// Removes an entity's value, and says whether it had one.
    ///
    /// # Safety
    /// The set must neither grow nor gain a value before `doomed` is emptied.
    #[inline]
    pub(super) unsafe fn remove(&mut self, entity: Entity, doomed: &mut Doomed) -> bool {
        let Some(row) = self.unlist(entity) else { return false };
        // SAFETY: the index names rows that exist; the rest is passed on to the caller.
        unsafe { self.rows.columns[0].swap_remove(row, doomed) };
        true
    }

    /// Replaces the list of entities. The column must be committed before any user code runs.
    pub(crate) fn restore_entities(&mut self, image: &StampedImage<Entity>, ours: bool) {
        let mut index = std::mem::take(&mut self.index);
        let (held, wanted) = (self.rows.entities(), &image.items);
        let stale = || self.rows.entities.stale(image, ours);
        for run in stale().chain(std::iter::once(wanted.len()..held.len())) {
            let leaving = held.get(run.start..run.end.min(held.len())).unwrap_or_default();
            leaving.iter().for_each(|entity| index[entity.index() as usize] = NONE);
        }
        for row in stale().flatten() {
            let slot = wanted[row].index() as usize;
            index.resize(index.len().max(slot + 1), NONE);
            index[slot] = row as u32;
        }
        self.index = index;
        self.rows.ensure(wanted.len());
        self.rows.entities.restore(image, ours);
    }
}
