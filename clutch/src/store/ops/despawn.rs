//! Despawning, which finishes its bookkeeping before it drops a value.

use crate::entity::Entity;
use crate::store::Store;
use crate::store::components::Place;
use crate::store::ids::{ComponentId, SetId};

impl Store {
    /// Despawns a live entity that has no links.
    #[inline]
    pub(crate) fn despawn_unlinked(&mut self, entity: Entity, place: Place) {
        self.entities.flush();
        let (table, row) = (&mut self.tables[place.table], place.row as usize);
        assert!(row < table.rows.len(), "the entity is not in that place");
        table.close_gap(place, &mut self.entities);
        let emptied = table.rows.len() == 0;
        if table.plain {
            table.rows.columns.iter_mut().for_each(|column| column.values_mut().swap_forget(row));
        } else {
            self.discard_row(entity, place);
        }
        if emptied {
            self.tables.note_emptied(1);
        }
        self.sets.ids().for_each(|set| self.discard_sparse(set, entity));
        self.entities.free(entity);
        self.pending_drops.drop_all();
    }

    /// Moves the values of a row to the pending drops.
    fn discard_row(&mut self, entity: Entity, place: Place) {
        let table = &mut self.tables[place.table];
        for column in &mut table.rows.columns {
            column.swap_remove(place.row as usize, &mut self.pending_drops);
        }
        if table.tracked {
            for index in 0..table.components.len() {
                self.log_removal(self.tables[place.table].components[index], entity);
            }
        }
    }

    /// Moves an entity's value in a sparse set, if it has one, to the pending drops.
    #[inline]
    pub(crate) fn discard_sparse(&mut self, id: SetId, entity: Entity) {
        if let Some(row) = self.sets.unlogged_mut(id).unlist(entity) {
            let set = &mut self.sets[id];
            set.column_mut().swap_remove(row, &mut self.pending_drops);
            let component = set.component;
            self.log_removal(component, entity);
        }
    }

    #[inline]
    pub(crate) fn log_removal(&mut self, component: ComponentId, entity: Entity) {
        if let Some(removals) = self.components[component].removals {
            self.channels[removals].log.push(entity);
        }
    }
}
