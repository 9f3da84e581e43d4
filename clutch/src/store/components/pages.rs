//! The way from a row's address to its table, and straight to its values.
//!
//! Tables take addresses a page at a time, so that one `u32` in an entity's slot can name both its table and
//! its row. For each component, a list by page says where its column is. Every query shares those lists, so a
//! table that grows puts no query out of date.

use std::ptr;
use std::sync::atomic::AtomicU64;

use crate::store::ids::{ComponentId, Id, TableId};
use crate::store::lists::Column;
use crate::store::values::{BLOCK, SharedPtr};
use crate::store::writes::Changes;

/// Rows per [`Page`]. Large pages keep the lists short, and still leave addresses for a million tables.
pub(crate) const PAGE: usize = 4096;

pub(crate) struct Page {
    pub(crate) table: TableId,
    /// What turns an address on this page into its row, by a wrapping addition.
    pub(crate) offset: u32,
}

/// Where a column is, from one row on. The pointers are null if the table lacks the component.
#[derive(Clone, Copy)]
pub(crate) struct ColumnPtr {
    /// That row, which is the first of a page, and its value.
    pub(crate) first_row: usize,
    pub(crate) values: SharedPtr<u8>,
    /// The write flags of its block.
    pub(crate) flags: SharedPtr<AtomicU64>,
    /// Null unless the component is tracked.
    pub(crate) changes: SharedPtr<Changes>,
}

impl ColumnPtr {
    pub(crate) const ABSENT: Self = Self {
        first_row: 0,
        values: SharedPtr(ptr::null()),
        flags: SharedPtr(ptr::null()),
        changes: SharedPtr(ptr::null()),
    };

    #[inline]
    pub(crate) fn of(column: &Column, first_row: usize) -> Self {
        Self {
            first_row,
            values: SharedPtr(column.values().slot(first_row)),
            flags: SharedPtr(column.versions().flags_ptr().wrapping_add(first_row / BLOCK)),
            changes: SharedPtr(column.changes_ptr()),
        }
    }
}

#[derive(Default)]
pub(crate) struct Pages {
    all: Vec<Page>,
    /// The first address of each page that no table has.
    free: Vec<u32>,
    /// For each component that a page has held, its column by page. The others have an empty list.
    columns: Vec<Vec<ColumnPtr>>,
    /// What stands in for the empty lists. It is as long as the others, which cover every page.
    absent: Vec<ColumnPtr>,
    /// Changes whenever a list comes or moves.
    version: u64,
}

impl Pages {
    #[inline]
    pub(crate) fn as_slice(&self) -> &[Page] {
        &self.all
    }

    #[inline]
    pub(crate) fn version(&self) -> u64 {
        self.version
    }

    /// Plans that name the new component must look it up.
    pub(crate) fn add_component(&mut self) {
        self.columns.push(Vec::new());
        self.version += 1;
    }

    /// The column of a component on each page.
    #[inline]
    pub(crate) fn columns(&self, component: Option<ComponentId>) -> &[ColumnPtr] {
        let list = component.map(|id| &self.columns[id.index()]);
        list.filter(|list| !list.is_empty()).unwrap_or(&self.absent)
    }

    /// Takes a page for the rows of `table` from `row` on, and gives its first address.
    pub(super) fn take(&mut self, table: TableId, row: usize) -> u32 {
        let address = self.free.pop().unwrap_or_else(|| self.add(table));
        self.all[address as usize / PAGE] = Page { table, offset: (row as u32).wrapping_sub(address) };
        address
    }

    fn add(&mut self, table: TableId) -> u32 {
        let end = u32::try_from((self.all.len() + 1) * PAGE).expect("a world has room for 2^32 rows");
        self.all.push(Page { table, offset: 0 });
        if self.all.len() > self.absent.len() {
            let (pages, used) =
                (self.all.capacity(), self.columns.iter_mut().filter(|list| !list.is_empty()));
            used.chain([&mut self.absent]).for_each(|list| list.resize(pages, ColumnPtr::ABSENT));
            self.version += 1;
        }
        end - PAGE as u32
    }

    /// Takes back pages that have been [cleared](Self::clear).
    pub(super) fn release(&mut self, addresses: &mut Vec<u32>) {
        self.free.append(addresses);
    }

    /// Points the pages at `addresses` to a table and its columns.
    pub(super) fn point(
        &mut self,
        addresses: &[u32],
        table: TableId,
        ids: &[ComponentId],
        columns: &[Column],
    ) {
        addresses.iter().for_each(|&address| self.all[address as usize / PAGE].table = table);
        ids.iter()
            .zip(columns)
            .for_each(|(&id, column)| self.set(addresses, id, |row| ColumnPtr::of(column, row)));
    }

    /// Undoes [`point`](Self::point).
    pub(super) fn clear(&mut self, addresses: &[u32], ids: &[ComponentId]) {
        ids.iter().for_each(|&id| self.set(addresses, id, |_| ColumnPtr::ABSENT));
    }

    fn set(&mut self, addresses: &[u32], component: ComponentId, from_row: impl Fn(usize) -> ColumnPtr) {
        let list = &mut self.columns[component.index()];
        if list.is_empty() {
            list.clone_from(&self.absent);
            self.version += 1;
        }
        for (page, &address) in addresses.iter().enumerate() {
            list[address as usize / PAGE] = from_row(page * PAGE);
        }
    }
}
