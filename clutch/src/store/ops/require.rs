//! Making the values of required components.
//!
//! That runs user code, which may panic, so it is done before the entity changes. Each value is pushed
//! past the end of its column, where the entity's row is about to be.

use crate::entity::Entity;
use crate::store::Store;
use crate::store::components::{Required, Target};
use crate::store::ids::EdgeId;

impl Store {
    /// Makes the values that following `edge` adds to `entity`, or to a new one. The caller must then,
    /// before any user code runs, give the entity its row and call [`adopt_required`](Self::adopt_required).
    #[inline]
    pub(super) fn make_required(&mut self, edge: EdgeId, entity: Option<Entity>) {
        let undo = Undo { store: self, edge };
        let Self { edges, tables, sets, names, .. } = undo.store;
        let edge = &edges[edge];
        tables.make_room(edge.to, names);
        let table = &mut tables[edge.to].rows;
        for &Required { maker, target } in &edge.required {
            let (rows, column) = match target {
                Target::Column(column) => (&mut *table, column),
                Target::Set(set) if entity.is_some_and(|entity| sets[set].row(entity).is_some()) => continue,
                Target::Set(set) => {
                    let rows = &mut sets[set].rows;
                    rows.ensure(rows.len() + 1);
                    (rows, 0)
                }
            };
            let (row, column) = (rows.len(), &mut rows.columns[column]);
            column.values_mut().push_made(maker);
            assert!(column.len() == row + 1, "a requirement makes one value");
            column.note_added(row..row + 1, undo.store.clock);
        }
        std::mem::forget(undo);
    }

    /// Lists `entity` in the sparse sets for which a value has been made.
    #[inline]
    pub(super) fn adopt_required(&mut self, edge: EdgeId, entity: Entity) {
        for required in &self.edges[edge].required {
            if let Target::Set(set) = required.target
                && self.sets[set].column().len() > self.sets[set].rows.len()
            {
                self.sets[set].list(entity);
            }
        }
    }
}

/// Drops the values that were made before one panicked.
struct Undo<'a> {
    store: &'a mut Store,
    edge: EdgeId,
}

impl Drop for Undo<'_> {
    fn drop(&mut self) {
        let Store { edges, tables, sets, pending_drops, .. } = self.store;
        let edge = &edges[self.edge];
        for required in &edge.required {
            let (rows, column) = match required.target {
                Target::Column(column) => (&mut tables[edge.to].rows, column),
                Target::Set(set) => (&mut sets[set].rows, 0),
            };
            let (len, values) = (rows.len(), rows.columns[column].values_mut());
            values.move_tail(len, pending_drops.bin(values.ty()));
        }
        pending_drops.drop_all();
    }
}
