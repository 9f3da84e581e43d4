//! The tables, one for each set of table components, and their canonical order.

use std::any::TypeId;
use std::cmp::Ordering;
use std::ops::{Index, IndexMut, Range};

use super::listing::Listing;
use super::pages::{PAGE, Pages};
use super::registry::Components;
use crate::component::TypeInfo;
use crate::map::Map;
use crate::sort;
use crate::store::entities::Entities;
use crate::store::ids::{ComponentId, EdgeId, Id, NONE, TableId};
use crate::store::lists::{Column, Rows};
use crate::store::names::Names;
use crate::store::writes::Logged;

/// Trading memory between tables leaves both with the larger capacity, which only this many rows repay.
const WORTH_TRADING: usize = 4096;

/// Where an entity's table components are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub(crate) table: TableId,
    pub(crate) row: u32,
    /// The table and the row as one number; see [`Pages`].
    pub(crate) address: u32,
}

/// What a query or a move reads first comes first, so that it shares a cache line.
#[repr(C, align(64))]
pub(crate) struct Table {
    /// The number of its first page, while it is listed.
    pub(crate) first_page: u32,
    /// Whether some column is tracked.
    pub(crate) tracked: bool,
    /// Whether no column is tracked or needs dropping, so that a row is only bytes.
    pub(crate) plain: bool,
    /// How many rows the table can hold before [`Tables::ensure`] must be called. That is its
    /// capacity, or zero while it is not listed.
    pub(crate) room: usize,
    pub(crate) rows: Rows,
    /// The first address of each `PAGE` rows. It has none while it is not listed.
    pages: Vec<u32>,
    /// The component of each column.
    pub(crate) components: Box<[ComponentId]>,
    /// The column of each component, or `NONE`.
    columns: Box<[u32]>,
    /// The columns in the order of their stable names.
    by_name: Box<[u32]>,
    /// The edge that inserting each bundle follows, once it has been worked out.
    pub(crate) inserts: Vec<Option<EdgeId>>,
    /// The same for removing each component.
    pub(crate) removals: Vec<Option<EdgeId>>,
    /// The same for removing each bundle.
    pub(crate) bundle_removals: Vec<Option<EdgeId>>,
}

impl Table {
    #[inline]
    pub(crate) fn column_index(&self, component: ComponentId) -> Option<usize> {
        self.columns.get(component.index()).filter(|&&index| index != NONE).map(|&index| index as usize)
    }

    #[inline]
    pub(crate) fn column(&self, component: ComponentId) -> Option<&Column> {
        self.rows.columns.get(*self.columns.get(component.index())? as usize)
    }

    /// The types, in the order of their stable names.
    pub(crate) fn types(&self) -> impl Iterator<Item = &'static TypeInfo> {
        self.by_name.iter().map(|&index| self.rows.columns[index as usize].ty())
    }

    /// The address of `row`.
    #[inline]
    pub(crate) fn address(&self, row: usize) -> u32 {
        self.pages[row / PAGE] + (row % PAGE) as u32
    }

    /// The addresses of `rows`, a page at a time.
    pub(crate) fn addresses(&self, mut rows: Range<usize>) -> impl Iterator<Item = Range<u32>> {
        std::iter::from_fn(move || {
            let count = rows.len().min(PAGE - rows.start % PAGE);
            let first = (count > 0).then(|| self.address(rows.start))?;
            rows.start += count;
            Some(first..first + count as u32)
        })
    }

    /// Takes a row off the list of entities, and moves the last one there.
    #[inline]
    pub(crate) fn close_gap(&mut self, place: Place, entities: &mut Entities) {
        if let Some(moved) = self.rows.entities.swap_remove(place.row as usize) {
            entities.relocate(moved, place.address);
        }
    }

    fn sort_columns(&mut self, names: &Names) {
        sort::by_key(&mut self.by_name, |&index| {
            let ty = self.rows.columns[index as usize].ty();
            (names.of(ty), build_key(ty))
        });
    }

    fn compare(&self, other: &Self, names: &Names) -> Ordering {
        let name = |ty| names.of(ty);
        (self.types().map(name).cmp(other.types().map(name)))
            .then_with(|| self.types().map(build_key).cmp(other.types().map(build_key)))
    }
}

/// Orders types that share a stable name. It holds only within one build.
fn build_key(ty: &TypeInfo) -> (&'static str, TypeId) {
    (ty.type_name(), ty.id)
}

pub(crate) struct Tables {
    pub(crate) all: Logged<TableId, Table>,
    pub(crate) pages: Pages,
    by_components: Map<Box<[ComponentId]>, TableId>,
    pub(crate) listing: Listing,
    /// How often a table has become empty since the list was last swept.
    emptied: usize,
}

impl Tables {
    pub(crate) fn new() -> Self {
        let mut tables = Self {
            all: Logged::default(),
            pages: Pages::default(),
            by_components: Map::default(),
            listing: Listing::default(),
            emptied: 0,
        };
        tables.find_or_add(Vec::new(), &Components::default(), &Names::default());
        tables
    }

    /// Changes whenever a query's plan may have gone out of date. It is never zero.
    #[inline]
    pub(crate) fn version(&self) -> u64 {
        self.pages.version() + self.listing.version() + 1
    }

    pub(crate) fn listed(&self) -> &[TableId] {
        self.listing.tables()
    }

    pub(crate) fn listed_rows(&self) -> impl Iterator<Item = &Rows> {
        self.listed().iter().map(|&id| &self[id].rows)
    }

    pub(crate) fn find_or_add(
        &mut self,
        mut ids: Vec<ComponentId>,
        components: &Components,
        names: &Names,
    ) -> TableId {
        sort::by_key(&mut ids, |&id| components[id].ty.id);
        ids.dedup();
        if let Some(&table) = self.by_components.get(&ids[..]) {
            return table;
        }
        let mut columns = vec![NONE; ids.iter().max().map_or(0, |id| id.index() + 1)];
        (0..).zip(&ids).for_each(|(index, &id)| columns[id.index()] = index);
        let mut table = Table {
            rows: Rows::new(ids.iter().map(|&id| components[id].ty)),
            room: 0,
            pages: Vec::new(),
            first_page: 0,
            components: ids[..].into(),
            columns: columns.into(),
            by_name: (0..ids.len() as u32).collect(),
            tracked: ids.iter().any(|&id| components[id].ty.tracked),
            plain: ids.iter().all(|&id| !components[id].ty.tracked && components[id].ty.drop.is_none()),
            inserts: Vec::new(),
            removals: Vec::new(),
            bundle_removals: Vec::new(),
        };
        table.sort_columns(names);
        let id = self.all.push(table);
        self.by_components.insert(ids.into(), id);
        id
    }

    /// Readies a table to take one more row.
    #[inline]
    pub(crate) fn make_room(&mut self, id: TableId, names: &Names) {
        let table = &self[id];
        if table.rows.len() >= table.room {
            self.ensure(id, table.rows.len() + 1, names);
        }
    }

    /// Readies a table to hold `rows` rows in all, at least doubling its capacity if it must grow.
    #[cold]
    pub(crate) fn ensure(&mut self, id: TableId, rows: usize, names: &Names) {
        if rows > self[id].room {
            self.ensure_exact(id, self[id].rows.capacity_for(rows), names);
        }
    }

    pub(crate) fn ensure_exact(&mut self, id: TableId, rows: usize, names: &Names) {
        if rows <= self[id].room {
            return;
        }
        let table = self.all.unlogged_mut(id);
        table.rows.grow_to(rows);
        // The columns have moved, and taking more pages can panic.
        self.point_pages(id);
        let table = self.all.unlogged_mut(id);
        while table.pages.len() * PAGE < table.rows.capacity {
            table.pages.push(self.pages.take(id, table.pages.len() * PAGE));
        }
        if std::mem::replace(&mut table.room, table.rows.capacity) == 0 {
            let at = self.listed().partition_point(|&other| self[other].compare(&self[id], names).is_lt());
            self.listing.insert(at, id, &self.all[id].components);
        }
        self.point_pages(id);
    }

    /// Must follow any change to a table's pages, and any move of its columns' memory.
    fn point_pages(&mut self, id: TableId) {
        let table = self.all.unlogged_mut(id);
        if let Some(&first) = table.pages.first() {
            table.first_page = first / PAGE as u32;
            self.pages.point(&table.pages, id, &table.components, &table.rows.columns);
        }
    }

    /// Moves all the rows of one table to the end of another, which has room, and gives their new rows. Only
    /// the columns that `moves` pairs go with them.
    pub(crate) fn append(
        &mut self,
        from: TableId,
        to: TableId,
        moves: &[(u32, u32)],
        entities: &mut Entities,
    ) -> Range<usize> {
        let [source, target] = self.all.pair_mut(from, to);
        let rows = target.rows.len()..target.rows.len() + source.rows.len();
        assert!(rows.end <= target.room, "no room was made");
        // An empty table takes the memory and the addresses as they are, so that no entity is touched.
        let trade = rows.start == 0 && rows.len() >= WORTH_TRADING;
        for &(left, right) in moves {
            let (left, right) =
                (&mut source.rows.columns[left as usize], &mut target.rows.columns[right as usize]);
            if trade { right.trade(left) } else { right.append(left) }
        }
        if trade {
            target.rows.entities.trade(&mut source.rows.entities);
            self.pages.clear(&source.pages, &source.components);
            self.pages.clear(&target.pages, &target.components);
            let pages = rows.end.div_ceil(PAGE);
            source.pages[..pages].swap_with_slice(&mut target.pages[..pages]);
            self.point_pages(from);
            self.point_pages(to);
        } else {
            let mut moved = source.rows.entities().iter();
            for addresses in target.addresses(rows.clone()) {
                addresses.zip(&mut moved).for_each(|(address, &entity)| entities.relocate(entity, address));
            }
            target.rows.entities.extend(source.rows.entities());
            source.rows.entities.truncate(0);
        }
        self.note_emptied(1);
        rows
    }

    /// Frees the room that no row takes.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.unlist_empty();
        for id in self.all.ids() {
            let table = self.all.unlogged_mut(id);
            table.rows.shrink_to_fit();
            table.room = table.rows.capacity;
            self.point_pages(id);
        }
    }

    /// Notes that some tables have lost their last row. Empty tables leave the list only once there are
    /// enough of them to matter, so that one entity going back and forth invalidates no plan.
    #[inline]
    pub(crate) fn note_emptied(&mut self, tables: usize) {
        self.emptied += tables;
        if self.emptied > self.tolerated() {
            self.sweep();
        }
    }

    fn tolerated(&self) -> usize {
        8 + self.listed().len() / 16
    }

    #[cold]
    fn sweep(&mut self) {
        self.emptied = 0;
        if self.listed_rows().filter(|rows| rows.len() == 0).count() > self.tolerated() {
            self.unlist_empty();
        }
    }

    fn unlist_empty(&mut self) {
        for &id in self.listing.tables() {
            let table = self.all.unlogged_mut(id);
            if table.rows.len() == 0 {
                table.room = 0;
                self.pages.clear(&table.pages, &table.components);
                self.pages.release(&mut table.pages);
            }
        }
        self.listing.retain(|id| self.all[id].room > 0);
    }

    /// Puts everything in order again after a type has been renamed.
    pub(crate) fn resort(&mut self, names: &Names) {
        self.all.ids().for_each(|id| self.all.unlogged_mut(id).sort_columns(names));
        self.listing.reorder(|tables| sort::by(tables, |&a, &b| self.all[a].compare(&self.all[b], names)));
    }
}

impl Index<TableId> for Tables {
    type Output = Table;

    #[inline]
    fn index(&self, id: TableId) -> &Table {
        &self.all[id]
    }
}

impl IndexMut<TableId> for Tables {
    #[inline]
    fn index_mut(&mut self, id: TableId) -> &mut Table {
        &mut self.all[id]
    }
}
