//! Spawning many entities at once: first all the values, then all the bookkeeping.
#![allow(unsafe_code)]

use super::Store;
use super::bundle::{Bundle, Purpose, Writer};
use super::tables::TableId;
use crate::entity::Entity;

/// The most rows that one size hint is trusted for.
const TRUSTED_HINT: usize = 1 << 20;

/// Rows whose values have been written past the end of a table. Dropping this makes entities of
/// them, so an iterator that panics leaves only whole ones.
struct Written<'a> {
    store: &'a mut Store,
    table: TableId,
    end: usize,
    spawned: &'a mut Vec<Entity>,
}

impl Drop for Written<'_> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `end` is raised only past rows that have been written.
        unsafe { self.store.adopt_rows(self.table, self.end, self.spawned) };
    }
}

impl Store {
    #[inline]
    #[track_caller]
    pub(crate) fn spawn_batch<B: Bundle>(&mut self, mut bundles: impl Iterator<Item = B>) -> Vec<Entity> {
        let mut spawned = Vec::new();
        if const { B::NODE.summary().sparse } {
            bundles.for_each(|bundle| spawned.push(self.spawn(bundle)));
            return spawned;
        }
        let edge = self.bundle::<B>().spawn;
        let table = self.edges[edge].to;
        while let Some(first) = bundles.next() {
            let start = self.tables[table].rows.len();
            let expected = 1 + bundles.size_hint().0.min(TRUSTED_HINT.max(spawned.len()));
            self.tables.ensure(table, start + expected, &self.names);
            let mut written = Written { store: self, table, end: start, spawned: &mut spawned };
            let Written { store, end, .. } = &mut written;
            let (room, targets) = (store.tables[table].room, &store.edges[edge].targets[..]);
            let columns = &mut store.tables[table].rows.columns[..];
            let mut write = |bundle: B| {
                let (row, targets) = (*end, targets.iter());
                let mut writer = Writer {
                    columns,
                    sets: &mut [],
                    targets,
                    purpose: Purpose::Batch,
                    row,
                    entity: Entity::DANGLING,
                    tick: 0,
                };
                // SAFETY: the targets are those of `B`, which has no sparse term, and there is room.
                unsafe { bundle.put(&mut writer) };
                *end += 1;
            };
            write(first);
            for _ in start + 1..room {
                let Some(bundle) = bundles.next() else {
                    drop(written);
                    return spawned;
                };
                write(bundle);
            }
        }
        spawned
    }

    /// Makes entities of a table's rows up to `end`.
    ///
    /// # Safety
    /// Each column must have had a value written to each of them.
    unsafe fn adopt_rows(&mut self, table: TableId, end: usize, spawned: &mut Vec<Entity>) {
        let (table, first) = (&mut self.tables[table], spawned.len());
        self.entities.flush();
        self.entities.take_for(table, table.rows.len()..end, spawned);
        table.rows.entities.extend(&spawned[first..]);
        for column in &mut table.rows.columns {
            // SAFETY: passed on to the caller.
            unsafe { column.adopt_rows(end, self.clock) };
        }
    }
}
