//! Despawning, inserting into and removing from every row of some tables. Each has the outcome of doing so
//! row by row, and finishes its bookkeeping before it drops a value.
#![allow(unsafe_code)]

use std::ops::Range;

use super::bundle::{BatchWriter, Bundle, EntityWriter, Purpose};
use crate::entity::Entity;
use crate::store::Store;
use crate::store::ids::{ComponentId, EdgeId, TableId};

impl Store {
    /// None of the entities may have links.
    pub(crate) fn despawn_tables(&mut self, tables: &[TableId]) {
        self.entities.flush();
        for &id in tables {
            for column in 0..self.tables[id].components.len() {
                self.discard_column(id, column);
            }
            for set in self.sets.ids() {
                for row in 0..self.tables[id].rows.len() {
                    if self.sets[set].rows.len() == 0 {
                        break;
                    }
                    self.discard_sparse(set, self.tables[id].rows.entities()[row]);
                }
            }
            let entities = &mut self.tables[id].rows.entities;
            self.entities.free_all(entities.items());
            entities.truncate(0);
        }
        self.tables.note_emptied(tables.len());
        self.pending_drops.drop_all();
    }

    /// `component` is stored in tables. Those that lack it are passed over.
    pub(crate) fn remove_from_tables(&mut self, tables: &[TableId], component: ComponentId) {
        for &id in tables {
            if let Some(column) = self.tables[id].column_index(component) {
                let edge = self.removal_edge(id, component);
                self.make_room_along(id, edge);
                self.discard_column(id, column);
                self.move_table(id, edge);
            }
        }
        self.pending_drops.drop_all();
    }

    /// Gives a clone of `bundle` to each row.
    ///
    /// # Panics
    /// If the bundle cannot be written as a batch.
    #[track_caller]
    pub(crate) fn insert_into_tables<B: Bundle + Clone>(&mut self, tables: &[TableId], bundle: B) {
        assert!(BatchWriter::<B>::IS_POSSIBLE);
        let id = self.bundle::<B>().id;
        // A table may gain rows before its turn, and those have had theirs.
        let counts = Vec::from_iter(tables.iter().map(|&table| self.tables[table].rows.len()));
        let mut clones = vec![bundle; counts.iter().sum()];
        for (&from, count) in tables.iter().zip(counts) {
            let edge = self.insert_edge(from, id);
            let rows = match self.edges[edge].to == from {
                true => 0..count,
                false => {
                    self.make_room_along(from, edge);
                    self.move_table(from, edge)
                }
            };
            assert!(rows.len() == count, "a table is named once");
            let (edge, bundles) = (&self.edges[edge], clones.drain(clones.len() - count..));
            let columns = &mut self.tables[edge.to].rows.columns[..];
            if edge.targets.len() + edge.moves.len() > columns.len() {
                for (row, bundle) in rows.zip(bundles) {
                    let (sets, drops, targets) =
                        (&mut self.sets, &mut self.pending_drops, edge.targets.iter());
                    let (purpose, entity, now) = (Purpose::Insert, Entity::PLACEHOLDER, self.clock);
                    // SAFETY: the targets are those of `B`, which has no sparse term. Each of its columns has room for
                    // these rows, and either holds them all, or was left short by the move and is filled in order.
                    unsafe {
                        EntityWriter { columns, sets, targets, purpose, row, entity, now, drops }.put(bundle)
                    };
                }
                continue;
            }
            let writer = BatchWriter::new(columns, &edge.targets);
            // SAFETY: the columns are those of `B`. The move made room in each, and left them all short.
            rows.clone().zip(bundles).for_each(|(row, bundle)| unsafe { writer.write(row, bundle) });
            for &target in &edge.targets {
                columns[target as usize].note_added(rows.clone(), self.clock);
                // SAFETY: there is a clone for each row, and it has just been written.
                unsafe { columns[target as usize].values_mut().set_len(rows.end) };
            }
        }
        self.pending_drops.drop_all();
    }

    /// Moves all the values of a column to the pending drops, and logs their removal.
    fn discard_column(&mut self, table: TableId, column: usize) {
        let table = &mut self.tables[table];
        let values = table.rows.columns[column].values_mut();
        match values.ty().drop {
            Some(_) => values.move_tail(0, self.pending_drops.bin(values.ty())),
            None => values.truncate(0),
        }
        if let Some(removals) = self.components[table.components[column]].removals {
            let log = &mut self.channels[removals].log;
            table.rows.entities().iter().for_each(|&entity| log.push(entity));
        }
    }

    /// This is the only step that can fail, so it comes before any change.
    fn make_room_along(&mut self, from: TableId, edge: EdgeId) {
        let to = self.edges[edge].to;
        self.tables.ensure(to, self.tables[to].rows.len() + self.tables[from].rows.len(), &self.names);
    }

    /// Moves every row along an edge to the end of another table, and gives their new rows. The caller deals
    /// with the columns that only one of the two tables has.
    fn move_table(&mut self, from: TableId, edge: EdgeId) -> Range<usize> {
        let edge = &self.edges[edge];
        self.tables.append(from, edge.to, &edge.moves, &mut self.entities)
    }
}
