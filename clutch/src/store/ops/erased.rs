//! Reading, spawning and removing components whose types are known only at run time.

use crate::component::TypeInfo;
use crate::entity::Entity;
use crate::store::Store;
use crate::store::components::Place;
use crate::store::ids::BundleId;
use crate::store::values::Blob;

impl Store {
    /// Each component of a live entity, as the values that hold it and its row in them.
    pub(crate) fn values_of(&self, entity: Entity) -> impl Iterator<Item = (&Blob, usize)> {
        let Place { table, row, .. } = self.place_of(entity.index());
        let in_table =
            self.tables[table].rows.columns.iter().map(move |column| (column.values(), row as usize));
        in_table
            .chain(self.sets.iter().filter_map(move |set| Some((set.column().values(), set.row(entity)?))))
    }

    /// Spawns an entity with the last value of each of these bins of the pending drops, on a `reserved`
    /// handle or else on the next. No type may be named twice.
    pub(crate) fn spawn_from_bins(
        &mut self,
        types: &[&'static TypeInfo],
        reserved: Option<Entity>,
    ) -> Entity {
        let in_table = types.iter().filter(|ty| !ty.sparse).map(|ty| self.component(ty).id).collect();
        let id = self.tables.find_or_add(in_table, &self.components, &self.names);
        self.tables.make_room(id, &self.names);
        self.entities.flush();
        assert!(reserved.is_none_or(|entity| self.entities.redeem(entity)), "the handle is not reserved");
        let entity = reserved.unwrap_or_else(|| self.entities.take());

        let table = &mut self.tables[id];
        let row = table.rows.len();
        for column in &mut table.rows.columns {
            let bin = self.pending_drops.bin(column.ty());
            bin.move_tail(bin.len() - 1, column.values_mut());
            column.note_added(row..row + 1, self.clock);
        }
        self.entities.place(entity, table.address(row));
        table.rows.entities.push(entity);
        for &ty in types.iter().filter(|ty| ty.sparse) {
            let set = self.set_of(ty);
            self.sets[set].move_in(entity, self.pending_drops.bin(ty), self.clock);
        }
        entity
    }

    /// Takes from a live entity whatever it has of a bundle's own components, in one move.
    pub(crate) fn remove_bundle(&mut self, entity: Entity, place: Place, bundle: BundleId) {
        let edge = self.bundle_removal_edge(place.table, bundle);
        if self.edges[edge].to != place.table {
            self.move_row(entity, place, edge);
        }
        for term in 0..self.edges.terms(bundle).len() {
            let component = self.edges.terms(bundle)[term];
            if let Some(set) = self.components[component].set {
                self.discard_sparse(set, entity);
            } else if let Some(column) = self.tables[place.table].column_index(component) {
                self.tables[place.table].rows.columns[column]
                    .swap_remove(place.row as usize, &mut self.pending_drops);
                self.log_removal(component, entity);
            }
        }
        self.pending_drops.drop_all();
    }
}
