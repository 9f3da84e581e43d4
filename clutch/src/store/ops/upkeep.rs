//! Forgetting what every system has seen, around each run of a schedule, and freeing spare memory.

use crate::store::Store;
use crate::store::globals::Watched;
use crate::store::lists::Column;
use crate::store::values::PendingDrops;
use crate::store::writes::NEVER;

impl Store {
    /// Forgets the events and removals that no reader needs any more. Unless `simulation` systems
    /// are running, it leaves the state alone.
    pub(crate) fn trim_channels(&mut self, new_tick: bool, simulation: bool) {
        // A mirror may never run its simulation systems, and what waited for them would pile up.
        let readers = self.systems.readers().filter(|system| system.transient || !self.entities.is_mirror());
        for cursor in readers.flat_map(|system| &system.cursors) {
            self.channels.keep_from(cursor.channel, cursor.position());
        }
        self.channels.trim(new_tick, simulation);
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.entities.shrink_to_fit();
        self.tables.shrink_to_fit();
        self.sets.ids().for_each(|id| self.sets.unlogged_mut(id).shrink_to_fit());
        self.hierarchy.links.shrink_to_fit();
        self.relations.shrink_to_fit();
        self.drop_indexes();
        self.channels.shrink_to_fit();
        self.pending_drops = PendingDrops::default();
    }

    /// Lets change filters skip the rows that every one of them has seen. It changes no result.
    pub(crate) fn forget_seen_changes(&mut self) {
        // A system that has never run scans every row anyway.
        for system in self.systems.readers().filter(|system| system.last_run() != NEVER) {
            for watch in &system.watches {
                if let Watched::Component(component) = watch.of {
                    self.horizons.push((component, system.last_run()));
                }
            }
        }
        // This keeps the oldest run that watches each component.
        self.horizons.sort_unstable();
        self.horizons.dedup_by_key(|&mut (component, _)| component);
        for (component, oldest) in self.horizons.drain(..) {
            let forget = |column: &mut Column| {
                column.changes_mut().into_iter().for_each(|changes| changes.forget_until(oldest));
            };
            if let Some(set) = self.components[component].set {
                forget(self.sets.unlogged_mut(set).column_mut());
                continue;
            }
            for &id in self.tables.listing.tables_with(component) {
                let table = self.tables.all.unlogged_mut(id);
                if let Some(column) = table.column_index(component) {
                    forget(&mut table.rows.columns[column]);
                }
            }
        }
    }
}
