//! The transient components of entities that a rollback has undone, and that running the ticks again
//! may bring back.

use crate::entity::Entity;
use crate::store::{Blob, Id, SetId, Stamp, Store, TableId};

#[derive(Default)]
pub(super) struct Parked {
    /// For each transient set, by its index: the values, and the entity of each.
    sets: Vec<Option<(Blob, Vec<Entity>)>>,
    /// The table that each of those entities was in.
    tables: Vec<(Entity, TableId)>,
    /// The sparse sets of the simulation that each was in.
    memberships: Vec<(Entity, SetId)>,
    /// The same for every entity that the restore under way may undo.
    candidates: Vec<(Entity, SetId)>,
}

impl Parked {
    /// Notes the sparse components of the entities that putting back what was written after `since` may undo.
    pub(super) fn before_restore(&mut self, store: &Store, since: Stamp) {
        for (id, set) in store.sets.since(since).filter(|(_, set)| !set.column().ty().transient) {
            self.candidates.extend(set.rows.entities.rows_since(since).map(|(_, entity)| (entity, id)));
        }
    }

    /// Takes the values that the `undone` entities, each with its old table, have in the transient `sets`.
    pub(super) fn park(&mut self, store: &mut Store, sets: &[SetId], undone: &[(Entity, TableId)]) {
        // A second rollback can undo an entity again. What it was before the first one still counts.
        let known = self.tables.len();
        let is_new = |tables: &[(Entity, TableId)], entity| find(&tables[..known], entity).is_empty();
        self.candidates.retain(|&(entity, _)| store.locate(entity).is_none() && is_new(&self.tables, entity));
        self.memberships.append(&mut self.candidates);
        for &(entity, table) in undone {
            if is_new(&self.tables, entity) {
                self.tables.push((entity, table));
                sets.iter().for_each(|&set| self.take_value(store, set, entity));
            } else {
                sets.iter().for_each(|&set| store.discard_sparse(set, entity));
            }
        }
        self.tables.sort_unstable_by_key(|&(entity, _)| entity);
        self.memberships.sort_unstable_by_key(|&(entity, set)| (entity, set.index()));
    }

    fn take_value(&mut self, store: &mut Store, id: SetId, entity: Entity) {
        let ty = store.sets[id].column().ty();
        self.sets.resize_with(self.sets.len().max(id.index() + 1), || None);
        let (values, entities) = self.sets[id.index()].get_or_insert_with(|| (Blob::new(ty), Vec::new()));
        if store.sets[id].move_out(entity, values) {
            entities.push(entity);
        }
    }

    /// Gives each value back if its entity is what it was, and otherwise leaves it in the pending drops.
    pub(super) fn settle(&mut self, store: &mut Store) {
        let (tables, memberships) = (&mut self.tables, &self.memberships);
        tables.retain(|&(entity, table)| {
            store.locate(entity).is_some_and(|place| place.table == table)
                && simulation_sets(store, entity).eq(find(memberships, entity).iter().map(|&(_, set)| set))
        });
        for (index, parked) in self.sets.iter_mut().enumerate() {
            let (id, Some((values, entities))) = (SetId::new(index), parked) else { continue };
            while let Some(entity) = entities.pop() {
                let is_back = !find(tables, entity).is_empty();
                if is_back && store.sets[id].row(entity).is_none() {
                    store.sets[id].move_in(entity, values, store.clock);
                    continue;
                }
                values.move_tail(entities.len(), store.pending_drops.bin(values.ty()));
                // A value that was inserted meanwhile has replaced this one, which is no removal.
                if store.locate(entity).is_none() || store.sets[id].row(entity).is_none() {
                    store.log_removal(store.sets[id].component, entity);
                }
            }
        }
        self.tables.clear();
        self.memberships.clear();
    }
}

/// The entries for one entity, in a list that is sorted by entity.
fn find<T>(list: &[(Entity, T)], entity: Entity) -> &[(Entity, T)] {
    let from = &list[list.partition_point(|&(other, _)| other < entity)..];
    &from[..from.partition_point(|&(other, _)| other == entity)]
}

/// The sparse sets of the simulation that a live entity is in, in order.
fn simulation_sets(store: &Store, entity: Entity) -> impl Iterator<Item = SetId> {
    let holds =
        move |&id: &SetId| !store.sets[id].column().ty().transient && store.sets[id].row(entity).is_some();
    store.sets.ids().filter(holds)
}
