//! Changing the components of one entity, when their types are known only at run time.

use crate::component::TypeInfo;
use crate::entity::Entity;
use crate::store::Store;
use crate::store::ids::{ComponentId, TableId};
use crate::store::values::Blob;

impl Store {
    /// Gives a live entity the one value of each blob, and takes the `removed` types from it, in one move and
    /// with no requirement. No type may be named twice.
    ///
    /// No user code runs. A value that is replaced ends up in its blob, and the removed ones in the pending drops.
    pub(crate) fn reshape(&mut self, entity: Entity, values: &mut [Blob], removed: &[&'static TypeInfo]) {
        assert!(values.iter().all(|value| value.len() == 1), "each blob holds one value");
        if let Some(table) = self.table_after(entity, values, removed) {
            self.move_to(entity, table, values);
        }
        let place = self.place_of(entity.index());
        for value in values.iter_mut().filter(|value| value.len() > 0) {
            let component = self.component(value.ty());
            let Some(set) = component.set else {
                let table = &mut self.tables[place.table];
                let column = table.column_index(component.id).expect("the table was chosen to hold it");
                table.rows.columns[column].exchange(place.row as usize, value, self.clock);
                continue;
            };
            let set = &mut self.sets[set];
            match set.row(entity) {
                Some(row) => set.column_mut().exchange(row, value, self.clock),
                None => set.move_in(entity, value, self.clock),
            }
        }
        for &ty in removed.iter().filter(|ty| ty.sparse) {
            let set = self.set_of(ty);
            self.discard_sparse(set, entity);
        }
    }

    /// The table that the entity belongs in after the change, if that is another.
    fn table_after(
        &mut self,
        entity: Entity,
        values: &[Blob],
        removed: &[&'static TypeInfo],
    ) -> Option<TableId> {
        let from = self.place_of(entity.index()).table;
        let mut in_tables = |types: &mut dyn Iterator<Item = &'static TypeInfo>, is_held: bool| {
            let ids = types.filter(|ty| !ty.sparse).filter_map(|ty| {
                let id = self.component(ty).id;
                (self.tables[from].column_index(id).is_some() == is_held).then_some(id)
            });
            Vec::<ComponentId>::from_iter(ids)
        };
        let mut held = in_tables(&mut values.iter().map(Blob::ty), false);
        let lost = in_tables(&mut removed.iter().copied(), true);
        if held.is_empty() && lost.is_empty() {
            return None;
        }
        held.extend(self.tables[from].components.iter().filter(|id| !lost.contains(id)));
        Some(self.tables.find_or_add(held, &self.components, &self.names))
    }

    /// Moves an entity's row to another table, whose other columns take their values from `values`.
    fn move_to(&mut self, entity: Entity, table: TableId, values: &mut [Blob]) {
        self.tables.make_room(table, &self.names);
        let place = self.place_of(entity.index());
        let [from, to] = self.tables.all.pair_mut(place.table, table);
        let (row, end, mut lost) = (place.row as usize, to.rows.len(), Vec::new());
        for (column, &id) in from.rows.columns.iter_mut().zip(&from.components) {
            let Some(target) = to.column_index(id) else {
                column.swap_remove(row, &mut self.pending_drops);
                lost.push(id);
                continue;
            };
            let target = &mut to.rows.columns[target];
            column.swap_move_stamps(row, target);
            column.values_mut().swap_remove_into(row, target.values_mut());
        }
        for column in to.rows.columns.iter_mut().filter(|column| column.len() == end) {
            let value = values.iter_mut().find(|value| value.ty().id == column.ty().id);
            value.expect("each new column is that of a value").move_tail(0, column.values_mut());
            column.note_added(end..end + 1, self.clock);
        }
        self.entities.relocate(entity, to.address(end));
        to.rows.entities.push(entity);
        from.close_gap(place, &mut self.entities);
        if from.rows.len() == 0 {
            self.tables.note_emptied(1);
        }
        lost.into_iter().for_each(|id| self.log_removal(id, entity));
    }
}
