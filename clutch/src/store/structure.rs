//! Spawning, inserting, removing and despawning: everything that moves rows.
//!
//! Each operation finishes its bookkeeping before it drops a value or calls an iterator.
#![allow(unsafe_code)]

use std::any::{TypeId, type_name};

use super::bundle::{Bundle, Purpose, Writer};
use super::column::Column;
use super::edges::{BundleId, EdgeId};
use super::entities::Entities;
use super::registry::ComponentId;
use super::tables::{Place, Table};
use super::{NONE, Store};
use crate::access::Node;
use crate::component::Component;
use crate::entity::Entity;
use crate::error::EntityAccessError;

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
        self.add_row(bundle, |entities| entities.redeem(entity).then_some(entity)).map(drop)
    }

    /// `issue` takes or redeems the handle. It is called once nothing else can fail.
    #[inline(always)]
    #[track_caller]
    fn add_row<B: Bundle>(
        &mut self,
        bundle: B,
        issue: impl FnOnce(&mut Entities) -> Option<Entity>,
    ) -> Result<Entity, B> {
        let edge = self.bundle::<B>().spawn;
        let edge = &self.edges[edge];
        let table = self.tables.make_room(edge.to, &self.names);
        let Some(entity) = issue(&mut self.entities) else { return Err(bundle) };
        let row = table.rows.len();
        self.entities.place(entity, table.address(row));
        table.rows.entities.push(entity);
        let mut writer = Writer {
            columns: &mut table.rows.columns,
            sets: &mut self.sets,
            targets: edge.targets.iter(),
            purpose: Purpose::Spawn,
            row,
            entity,
            tick: self.clock,
        };
        // SAFETY: the targets are those of `B`, which fills every column of the table, and room was made.
        unsafe { bundle.put(&mut writer) };
        Ok(entity)
    }

    /// Gives a live entity the components. The caller drops those that they replace.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn insert<B: Bundle>(
        &mut self,
        entity: Entity,
        place: Place,
        bundle: B,
    ) -> impl Sized + use<B> {
        let lone_set;
        let (columns, targets, row): (&mut [Column], &[u32], _) = match const { B::NODE } {
            Node::Term(ty, _) if ty.sparse => {
                lone_set = [self.component(ty).set];
                (&mut [], &lone_set, 0)
            }
            _ => {
                let bundle: BundleId = self.bundle::<B>();
                let edge = self.insert_edge(place.table, bundle);
                let row = match self.edges[edge].to == place.table {
                    true => place.row as usize,
                    false => self.move_row(entity, place, edge),
                };
                let edge = &self.edges[edge];
                (&mut self.tables[edge.to].rows.columns, &edge.targets, row)
            }
        };
        let mut writer = Writer {
            columns,
            sets: &mut self.sets,
            targets: targets.iter(),
            purpose: Purpose::Insert,
            row,
            entity,
            tick: self.clock,
        };
        // SAFETY: the targets are those of `B`. The columns that the move left short are the ones
        // that `B` adds, and the move made room in them.
        unsafe { bundle.put(&mut writer) }
    }

    #[inline(always)]
    pub(crate) fn remove<C: Component>(&mut self, entity: Entity, place: Place) -> Option<C> {
        let component = self.components.get(TypeId::of::<C>())?;
        let tracked = const { C::INFO.erased().tracked };
        let value = if const { C::INFO.erased().sparse } {
            // SAFETY: it is the set of `C`.
            unsafe { self.sets[component.set as usize].take(entity) }?
        } else {
            let column = self.tables[place.table].column_index(component.id)?;
            let edge = self.removal_edge(place.table, component.id);
            self.move_row(entity, place, edge);
            // SAFETY: it is the column of `C`, and the only one from which the move did not take the row.
            unsafe { self.tables[place.table].rows.columns[column].swap_take(place.row as usize, tracked) }
        };
        if tracked {
            self.channels[component.removals].log.push(entity);
        }
        Some(value)
    }

    /// Moves a row along an edge to another table, and returns its new row. The caller then deals
    /// with the columns that only one of the two tables has.
    fn move_row(&mut self, entity: Entity, place: Place, edge: EdgeId) -> usize {
        let edge = &self.edges[edge];
        self.tables.make_room(edge.to, &self.names);
        let [from, to] = self.tables.pair(place.table, edge.to);
        let (row, last, end) = (place.row as usize, last_row(from, place), to.rows.len());
        if from.tracked {
            move_ticks(from, row, to, &edge.moves);
        }
        for &(source, target) in &edge.moves {
            // SAFETY: the edge is from this table, and pairs columns of one type. The row exists,
            // each column is as long as its table, and room was made.
            unsafe {
                let target = to.rows.columns.get_unchecked_mut(target as usize);
                from.rows.columns.get_unchecked_mut(source as usize).swap_move(row, last, target, end);
            }
        }
        self.entities.relocate(entity, to.address(end));
        to.rows.entities.push(entity);
        close_gap(from, place, &mut self.entities);
        if last == 0 {
            self.tables.note_emptied();
        }
        end
    }

    /// Despawns a live entity that has no links.
    #[inline]
    pub(crate) fn despawn_unlinked(&mut self, entity: Entity, place: Place) {
        self.entities.flush();
        let table = &mut self.tables[place.table];
        let (row, last, plain) = (place.row as usize, last_row(table, place), table.plain);
        close_gap(table, place, &mut self.entities);
        if plain {
            // SAFETY: the row exists, and each column is as long as its table was.
            table.rows.columns.iter_mut().for_each(|column| unsafe { column.swap_forget(row, last) });
        } else {
            // SAFETY: the row exists, and this table does not change again before the drops below.
            unsafe { self.doom_row(entity, place) };
        }
        if last == 0 {
            self.tables.note_emptied();
        }
        // SAFETY: no set gains a value before the drops below.
        (0..self.sets.len()).for_each(|set| unsafe { self.doom_sparse(set, entity) });
        self.entities.free(entity);
        self.doomed.drop_all();
    }

    /// # Safety
    /// Each column of the table must have the row, and must not change again before `doomed` is emptied.
    unsafe fn doom_row(&mut self, entity: Entity, place: Place) {
        let table = &mut self.tables[place.table];
        for column in &mut table.rows.columns {
            // SAFETY: passed on to the caller.
            unsafe { column.swap_remove(place.row as usize, &mut self.doomed) };
        }
        if table.tracked {
            for index in 0..table.components.len() {
                self.log_removal(self.tables[place.table].components[index], entity);
            }
        }
    }

    /// # Safety
    /// The set must neither grow nor gain a value before `doomed` is emptied.
    #[inline(always)]
    unsafe fn doom_sparse(&mut self, set: usize, entity: Entity) {
        let set = &mut self.sets[set];
        // SAFETY: passed on to the caller.
        if unsafe { set.remove(entity, &mut self.doomed) } {
            let component = set.component;
            self.log_removal(component, entity);
        }
    }

    fn log_removal(&mut self, component: ComponentId, entity: Entity) {
        let removals = self.components[component].removals;
        if removals != NONE {
            self.channels[removals].log.push(entity);
        }
    }

    /// Removes the transient components of the entities that a restore has taken away.
    pub(crate) fn drop_orphaned_transients(&mut self) {
        for set in 0..self.sets.len() {
            if !self.sets[set].column().ty().transient {
                continue;
            }
            // From the back, so that a removal moves only rows that have been looked at.
            for row in (0..self.sets[set].rows.len()).rev() {
                let entity = self.sets[set].rows.entities()[row];
                if self.locate(entity).is_none() {
                    // SAFETY: no set gains a value before the drops below.
                    unsafe { self.doom_sparse(set, entity) };
                }
            }
        }
        self.doomed.drop_all();
    }

    /// The column and row of a live entity's component.
    #[inline(always)]
    pub(crate) fn cell(
        &self,
        entity: Entity,
        place: Place,
        component: ComponentId,
    ) -> Option<(&Column, usize)> {
        match self.sets.get(self.components[component].set as usize) {
            Some(set) => Some((set.column(), set.row(entity)?)),
            None => Some((self.tables[place.table].column(component)?, place.row as usize)),
        }
    }

    #[inline]
    pub(crate) fn get<C: Component>(&self, entity: Entity, place: Place) -> Result<&C, EntityAccessError> {
        let found = || {
            let (column, row) = self.cell(entity, place, self.components.get(TypeId::of::<C>())?.id)?;
            column.values().as_slice().get(row)
        };
        found().ok_or(missing::<C>(entity))
    }

    #[inline]
    pub(crate) fn get_mut<C: Component>(
        &mut self,
        entity: Entity,
        place: Place,
    ) -> Result<&mut C, EntityAccessError> {
        let missing = missing::<C>(entity);
        let component = self.components.get(TypeId::of::<C>()).ok_or(missing)?;
        let (rows, column, row) = if const { C::INFO.erased().sparse } {
            let set = &mut self.sets[component.set as usize];
            let row = set.row(entity).ok_or(missing)?;
            (&mut set.rows, 0, row)
        } else {
            let table = &mut self.tables[place.table];
            let column = table.column_index(component.id).ok_or(missing)?;
            (&mut table.rows, column, place.row as usize)
        };
        rows.columns[column].get_mut(row, self.clock).ok_or(missing)
    }
}

/// The last row of a table, which must reach `place`.
#[inline(always)]
fn last_row(table: &Table, place: Place) -> usize {
    assert!((place.row as usize) < table.rows.len(), "the entity is not in that place");
    table.rows.len() - 1
}

fn move_ticks(from: &mut Table, row: usize, to: &mut Table, moves: &[(u32, u32)]) {
    for &(source, target) in moves {
        from.rows.columns[source as usize].swap_move_ticks(row, &mut to.rows.columns[target as usize]);
    }
}

/// Takes a row off its table's list, and moves the last one there.
#[inline(always)]
fn close_gap(table: &mut Table, place: Place, entities: &mut Entities) {
    if let Some(moved) = table.rows.entities.swap_remove(place.row as usize) {
        entities.relocate(moved, place.address);
    }
}

#[inline(always)]
fn missing<C>(entity: Entity) -> EntityAccessError {
    EntityAccessError::MissingComponent { entity, component: type_name::<C>() }
}
