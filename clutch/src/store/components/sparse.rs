//! The values of one sparse component, stored beside the tables.

use super::slot_index::SlotIndex;
use crate::component::TypeInfo;
use crate::entity::Entity;
use crate::store::ids::ComponentId;
use crate::store::lists::{Column, Rows, VersionedVec};
use crate::store::values::Blob;
use crate::store::writes::Stamp;

/// It holds live entities only, so its index need not compare generations.
pub(crate) struct SparseSet {
    index: SlotIndex,
    /// With exactly one column.
    pub(crate) rows: Rows,
    pub(crate) component: ComponentId,
}

impl SparseSet {
    pub(crate) fn new(ty: &'static TypeInfo, component: ComponentId) -> Self {
        Self { index: SlotIndex::default(), rows: Rows::new([ty].into_iter()), component }
    }

    #[inline]
    pub(crate) fn column(&self) -> &Column {
        &self.rows.columns[0]
    }

    #[inline]
    pub(crate) fn column_mut(&mut self) -> &mut Column {
        &mut self.rows.columns[0]
    }

    #[inline]
    pub(crate) fn index(&self) -> &SlotIndex {
        &self.index
    }

    /// The row of a live entity.
    #[inline]
    pub(crate) fn row(&self, entity: Entity) -> Option<usize> {
        self.index.get(entity.index())
    }

    /// Adds a live entity that is not in the set, and gives its row. The column has room for the value,
    /// which the caller must push before any user code runs.
    #[inline(always)]
    pub(crate) fn list(&mut self, entity: Entity) -> usize {
        let row = self.rows.len();
        if row == self.rows.capacity {
            self.rows.ensure(row + 1);
        }
        self.index.set(entity.index(), row);
        self.rows.entities.push(entity);
        row
    }

    /// Takes an entity off the list, and gives the row that its value must be swap-removed from.
    #[inline(always)]
    pub(crate) fn unlist(&mut self, entity: Entity) -> Option<usize> {
        let row = self.index.remove(entity.index())?;
        if let Some(moved) = self.rows.entities.swap_remove(row) {
            self.index.set(moved.index(), row);
        }
        Some(row)
    }

    /// Moves an entity's value to the end of `target`, and says whether it had one.
    pub(crate) fn move_out(&mut self, entity: Entity, target: &mut Blob) -> bool {
        let Some(row) = self.unlist(entity) else { return false };
        self.column_mut().swap_remove_stamps(row);
        self.column_mut().values_mut().swap_remove_into(row, target);
        true
    }

    /// Gives the last value of `source` to a live entity that is not in the set.
    pub(crate) fn move_in(&mut self, entity: Entity, source: &mut Blob, now: Stamp) {
        let row = self.list(entity);
        source.move_tail(source.len() - 1, self.column_mut().values_mut());
        self.column_mut().note_added(row..row + 1, now);
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.rows.shrink_to_fit();
        self.index.shrink_to_fit();
    }

    /// Lets `restore` put back the blocks of entities that were written after `since`, and mends the
    /// index. The column must be put back too, before any user code runs.
    pub(crate) fn restore_entities(&mut self, since: Stamp, restore: impl FnOnce(&mut VersionedVec<Entity>)) {
        let entities = &mut self.rows.entities;
        entities.rows_since(since).for_each(|(_, entity)| _ = self.index.remove(entity.index()));
        restore(entities);
        entities.rows_since(since).for_each(|(row, entity)| self.index.set(entity.index(), row));
    }
}
