//! Spawning, inserting and removing: everything that writes values into rows, or moves them.
//!
//! Each operation finishes its bookkeeping before it drops a value or calls an iterator.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::mem::needs_drop;

use super::bundle::{BatchWriter, Bundle, EntityWriter, Purpose};
use crate::access::Node;
use crate::component::Component;
use crate::entity::Entity;
use crate::store::Store;
use crate::store::components::{Place, RegisteredBundle, Table};
use crate::store::entities::Entities;
use crate::store::ids::{EdgeId, Id, TableId};
use crate::store::lists::Column;
use crate::store::writes::raise;

/// The most rows that one size hint is trusted for.
const TRUSTED_HINT: usize = 1 << 20;

impl Store {
    #[inline(always)]
    #[track_caller]
    pub(crate) fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        let issue = |entities: &mut Entities| {
            entities.flush();
            Some(entities.take())
        };
        self.add_row(bundle, issue).unwrap_or_else(|_| unreachable!("a handle was issued"))
    }

    /// Spawns on a reserved handle, or gives the bundle back if the handle is not one.
    #[inline(always)]
    pub(crate) fn spawn_reserved<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), B> {
        if const { B::NODE.summary().brings_more } && !self.entities.is_reserved(entity) {
            return Err(bundle);
        }
        self.add_row(bundle, |entities| entities.redeem(entity).then_some(entity)).map(drop)
    }

    /// `issue` takes or redeems the handle. It is called once nothing else can fail, and must not fail
    /// itself if the bundle has requirements.
    #[inline(always)]
    #[track_caller]
    fn add_row<B: Bundle>(
        &mut self,
        bundle: B,
        issue: impl FnOnce(&mut Entities) -> Option<Entity>,
    ) -> Result<Entity, B> {
        let RegisteredBundle { spawn: id, table, .. } = self.bundle::<B>();
        if const { B::NODE.summary().brings_more } {
            self.make_required(id, None);
        }
        let edge = &self.edges[id];
        self.tables.make_room(table, &self.names);
        let table = &mut self.tables[table];
        let Some(entity) = issue(&mut self.entities) else { return Err(bundle) };
        let row = table.rows.len();
        self.entities.place(entity, table.address(row));
        table.rows.entities.push(entity);
        let writer = EntityWriter {
            columns: &mut table.rows.columns,
            sets: &mut self.sets,
            targets: edge.targets.iter(),
            purpose: Purpose::Spawn,
            row,
            entity,
            now: self.clock,
            drops: &mut self.pending_drops,
        };
        // SAFETY: the targets are those of `B`, which fills every column that no requirement has filled, and
        // room was made.
        unsafe { writer.put(bundle) };
        if const { B::NODE.summary().brings_more } {
            self.adopt_required(id, entity);
        }
        Ok(entity)
    }

    /// Writes all the values first, and then does all the bookkeeping.
    #[inline]
    #[track_caller]
    pub(crate) fn spawn_batch<B: Bundle>(&mut self, mut bundles: impl Iterator<Item = B>) -> Vec<Entity> {
        let mut spawned = Vec::new();
        if !BatchWriter::<B>::IS_POSSIBLE {
            bundles.for_each(|bundle| spawned.push(self.spawn(bundle)));
            return spawned;
        }
        let RegisteredBundle { spawn: edge, table, .. } = self.bundle::<B>();
        while let Some(first) = bundles.next() {
            let start = self.tables[table].rows.len();
            let expected = 1 + bundles.size_hint().0.min(TRUSTED_HINT.max(spawned.len()));
            // A batch that fills half the table has paid for moving it, so it need leave no room for the next.
            match bundles.size_hint().1 == Some(expected - 1) && 2 * (spawned.len() + expected) >= start {
                true => self.tables.ensure_exact(table, start + expected, &self.names),
                false => self.tables.ensure(table, start + expected, &self.names),
            }
            let writer = BatchWriter::new(&self.tables[table].rows.columns, &self.edges[edge].targets);
            let room = self.tables[table].room;
            let mut written = Written { store: self, table, end: start, spawned: &mut spawned };
            let mut write = |bundle: B| {
                // SAFETY: the columns are those of `B`, and stay put while `written` borrows the store. This is
                // called once for each row up to `room`.
                unsafe { writer.write(written.end, bundle) };
                written.end += 1;
            };
            write(first);
            bundles.by_ref().take(room - start - 1).for_each(write);
            if written.end < room {
                break;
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
        let rows = table.rows.len()..end;
        self.entities.flush();
        self.entities.take_for(rows.len(), table.addresses(rows.clone()), spawned);
        table.rows.entities.extend(&spawned[first..]);
        for column in &mut table.rows.columns {
            column.note_added(rows.clone(), self.clock);
            // SAFETY: passed on to the caller.
            unsafe { column.values_mut().set_len(end) };
        }
    }

    /// Gives a live entity the components, and drops those that they replace. With `if_new`, it replaces none.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn insert<B: Bundle>(&mut self, entity: Entity, place: Place, bundle: B, if_new: bool) {
        let lone_set;
        let (columns, targets, row): (&mut [Column], &[u32], _) = match const { B::NODE } {
            Node::Term(ty, _) if ty.sparse && ty.requires.is_empty() => {
                lone_set = [self.set_of(ty).index() as u32];
                (&mut [], &lone_set, 0)
            }
            _ => {
                let bundle = self.bundle::<B>().id;
                let edge = self.insert_edge(place.table, bundle);
                if const { B::NODE.summary().brings_more } {
                    self.make_required(edge, Some(entity));
                    self.adopt_required(edge, entity);
                }
                let row = match self.edges[edge].to == place.table {
                    true => {
                        raise(self.tables.all.flag(place.table));
                        place.row as usize
                    }
                    false => self.move_row(entity, place, edge),
                };
                let edge = &self.edges[edge];
                // Either way, the table has been marked.
                (&mut self.tables.all.unlogged_mut(edge.to).rows.columns, &edge.targets, row)
            }
        };
        let writer = EntityWriter {
            columns,
            sets: &mut self.sets,
            targets: targets.iter(),
            purpose: if if_new { Purpose::InsertIfNew } else { Purpose::Insert },
            row,
            entity,
            now: self.clock,
            drops: &mut self.pending_drops,
        };
        // SAFETY: the targets are those of `B`. The columns that the move and the requirements left short
        // are the ones that `B` adds, and the move made room in them.
        unsafe { writer.put(bundle) };
        if needs_drop::<B>() {
            self.pending_drops.drop_in_order();
        }
    }

    #[inline(always)]
    pub(crate) fn remove<C: Component>(&mut self, entity: Entity, place: Place) -> Option<C> {
        let component = self.components.get(TypeId::of::<C>())?;
        let (column, row) = if const { C::INFO.erased().sparse } {
            let set = &mut self.sets[component.set?];
            let row = set.unlist(entity)?;
            (set.column_mut(), row)
        } else {
            let column = self.tables[place.table].column_index(component.id)?;
            let edge = self.removal_edge(place.table, component.id);
            self.move_row(entity, place, edge);
            // The move has marked the table.
            (&mut self.tables.all.unlogged_mut(place.table).rows.columns[column], place.row as usize)
        };
        if const { C::INFO.erased().tracked } {
            column.swap_remove_stamps(row);
        }
        // SAFETY: it is the column of `C`. The entity has left the list beside it, but its value is
        // still in that row.
        let value = unsafe { column.values_mut().swap_take(row) };
        if const { C::INFO.erased().tracked } {
            self.log_removal(component.id, entity);
        }
        Some(value)
    }

    /// Moves a row along an edge to another table, and returns its new row. The caller then deals
    /// with the columns that only one of the two tables has.
    pub(super) fn move_row(&mut self, entity: Entity, place: Place, edge: EdgeId) -> usize {
        let edge = &self.edges[edge];
        self.tables.make_room(edge.to, &self.names);
        let [from, to] = self.tables.all.pair_mut(place.table, edge.to);
        let (row, last, end) = (place.row as usize, last_row(from, place), to.rows.len());
        if from.tracked {
            move_stamps(from, row, to, &edge.moves);
        }
        for &(source, target) in &edge.moves {
            // SAFETY: the edge is from this table, and pairs columns of one type. The row exists,
            // each column is as long as its table, and room was made.
            unsafe {
                let target = to.rows.columns.get_unchecked_mut(target as usize).values_mut();
                from.rows
                    .columns
                    .get_unchecked_mut(source as usize)
                    .values_mut()
                    .swap_move(row, last, target, end);
            }
        }
        self.entities.relocate(entity, to.address(end));
        to.rows.entities.push(entity);
        from.close_gap(place, &mut self.entities);
        if last == 0 {
            self.tables.note_emptied(1);
        }
        end
    }
}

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

/// The last row of a table, which must reach `place`.
#[inline]
fn last_row(table: &Table, place: Place) -> usize {
    assert!((place.row as usize) < table.rows.len(), "the entity is not in that place");
    table.rows.len() - 1
}

fn move_stamps(from: &mut Table, row: usize, to: &mut Table, moves: &[(u32, u32)]) {
    for &(source, target) in moves {
        from.rows.columns[source as usize].swap_move_stamps(row, &mut to.rows.columns[target as usize]);
    }
}
