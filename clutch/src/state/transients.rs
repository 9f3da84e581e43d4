//! What a restore does to the things that are not state: transient components and transient readers.
//!
//! Only an entity in a row that the restore overwrites can lose its life or a component. So those
//! entities are noted first, and are looked at again afterwards.

use std::sync::atomic::Ordering::Relaxed;

use super::parked::Parked;
use crate::entity::Entity;
use crate::store::{ComponentId, Components, Cursor, NEVER, Rows, SetId, Stamp, Store, TableId};

/// The lists are scratch, and are empty between restores.
#[derive(Default)]
pub(super) struct Transients {
    /// The transient sets that have values.
    sets: Vec<SetId>,
    /// The entities that may not be alive after the restore, with their tables. It stays empty if `sets` is.
    displaced: Vec<(Entity, TableId)>,
    /// For each transient reader of removals, the entities that it takes to have the component and
    /// that may not have it after the restore.
    holders: Vec<Vec<Entity>>,
    /// What the restores of a resimulation have taken from their entities, until it ends.
    parked: Parked,
}

impl Transients {
    /// The restore is about to put back what was written after `since`.
    pub(super) fn before_restore(&mut self, store: &Store, since: Stamp) {
        let in_use = |&id: &SetId| store.sets[id].column().ty().transient && store.sets[id].rows.len() > 0;
        self.sets.extend(store.sets.ids().filter(in_use));
        if !self.sets.is_empty() {
            for (id, table) in store.tables.all.since(since) {
                self.displaced.extend(table.rows.entities.rows_since(since).map(|(_, entity)| (entity, id)));
            }
            if store.resimulating {
                self.parked.before_restore(store, since);
            }
        }
        for (at, cursor) in store.systems.transient_cursors().enumerate() {
            self.holders.resize_with(self.holders.len().max(at + 1), Vec::new);
            let Some(component) = removals_of(cursor, &store.components) else { continue };
            let (holders, channel) = (&mut self.holders[at], &store.channels[cursor.channel]);
            holders.extend(&cursor.undone[cursor.undone_read.load(Relaxed)..]);
            holders.extend(&channel.log.values().as_slice::<Entity>()[channel.row(cursor.position())..]);
            match store.components[component].set {
                Some(set) => note_written(holders, &store.sets[set].rows, since),
                None => {
                    let tables =
                        store.tables.all.since(since).filter(|(_, table)| table.column(component).is_some());
                    tables.for_each(|(_, table)| note_written(holders, &table.rows, since));
                }
            }
        }
    }

    /// Leaves the values that it removes in the store's pending drops.
    pub(super) fn after_restore(&mut self, store: &mut Store) {
        self.displaced.retain(|&(entity, _)| store.locate(entity).is_none());
        if store.resimulating {
            self.parked.park(store, &self.sets, &self.displaced);
        } else {
            for &set in &self.sets {
                self.displaced.iter().for_each(|&(entity, _)| store.discard_sparse(set, entity));
            }
        }
        self.sets.clear();
        self.displaced.clear();
        self.report_removals(store);
        // Any value may have changed, so transient systems see all of them again.
        store
            .systems
            .readers()
            .filter(|system| system.transient)
            .for_each(|system| system.last_run.store(NEVER, Relaxed));
    }

    /// Ends a resimulation. It leaves the values that found no entity in the store's pending drops.
    pub(super) fn settle(&mut self, store: &mut Store) {
        self.parked.settle(store);
        // What the restore took away and the ticks have brought back was not removed after all.
        for (at, cursor) in store.systems.transient_cursors().enumerate() {
            self.holders.resize_with(self.holders.len().max(at + 1), Vec::new);
            self.holders[at].extend(&cursor.undone[cursor.undone_read.load(Relaxed)..]);
        }
        self.report_removals(store);
    }

    /// Tells transient readers of the removals that the restore has made.
    fn report_removals(&mut self, store: &mut Store) {
        for (cursor, holders) in store.systems.transient_cursors().zip(&mut self.holders) {
            let Some(component) = removals_of(cursor, &store.components) else { continue };
            holders.retain(|&entity| {
                store.locate(entity).is_none_or(|place| store.cell(entity, place, component).is_none())
            });
            holders.sort_unstable();
            holders.dedup();
        }
        let mut holders = self.holders.iter_mut();
        store.systems.for_each_transient_cursor(|cursor| {
            cursor.undone.clear();
            cursor.undone.append(holders.next().expect("there is a list for each cursor"));
            *cursor.undone_read.get_mut() = 0;
        });
    }
}

/// The component whose removals a cursor reads, unless it reads events.
fn removals_of(cursor: &Cursor, components: &Components) -> Option<ComponentId> {
    components.get(cursor.key.subject.id).filter(|_| cursor.key.removals).map(|component| component.id)
}

fn note_written(entities: &mut Vec<Entity>, rows: &Rows, since: Stamp) {
    entities.extend(rows.entities.rows_since(since).map(|(_, entity)| entity));
}
