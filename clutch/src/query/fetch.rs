//! What every part of a query has in common, and the raw access to one component's values.
#![allow(unsafe_code)]

use std::fmt;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::AtomicU8;

use crate::access::{Node, Role};
use crate::component::Component;
use crate::entity::Entity;
use crate::store::{BLOCK, Changes, Column, NONE, Store, TableId, View, raise};

/// The change stamps that a query runs between.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RunStamps {
    pub(crate) last_run: u64,
    pub(crate) this_run: u64,
    /// It belongs to a scheduled simulation system.
    pub(crate) simulating: bool,
}

/// The table that a query is entering, and the views of the terms that are still to be opened.
#[derive(Clone, Copy)]
pub struct Source<'w> {
    pub(super) store: &'w Store,
    pub(super) table: TableId,
    pub(super) views: *const View,
    pub(super) stamps: RunStamps,
}

impl fmt::Debug for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("table", &self.table).finish_non_exhaustive()
    }
}

/// A live entity, and its row in the table that was opened.
#[derive(Clone, Copy, Debug)]
pub struct RowRef {
    pub(super) row: usize,
    pub(super) entity: Entity,
}

/// An item or a filter of a query.
///
/// # Safety
/// `open` must take exactly one view for each term of `NODE`, in order, and no method may touch a
/// component in a way that `NODE` does not declare.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be part of a query")]
pub unsafe trait Term {
    /// What it requires and touches.
    const NODE: Node;

    /// Its pointers into one table.
    type Fetch: Copy;

    /// # Safety
    /// The source's next views must be those of `NODE`, from a plan that is up to date. The fetch
    /// is valid for as long as the store is borrowed.
    unsafe fn open(source: &mut Source<'_>) -> Self::Fetch;

    /// # Safety
    /// The fetch must be valid, and `at` must be in its table.
    unsafe fn matches(fetch: &Self::Fetch, at: RowRef) -> bool;
}

macro_rules! tuple_term {
    ($($part:ident $index:tt),*) => {
        // SAFETY: each part opens its own terms, in the order of the node.
        #[allow(unused_variables, clippy::unused_unit)]
        unsafe impl<$($part: Term),*> Term for ($($part,)*) {
            const NODE: Node = Node::All(&[$($part::NODE),*]);
            type Fetch = ($($part::Fetch,)*);

            #[inline(always)]
            unsafe fn open(source: &mut Source<'_>) -> Self::Fetch {
                // SAFETY: each part finds its own views next.
                ($(unsafe { $part::open(source) },)*)
            }

            #[inline(always)]
            unsafe fn matches(fetch: &Self::Fetch, at: RowRef) -> bool {
                // SAFETY: the same contract.
                true $(&& unsafe { $part::matches(&fetch.$index, at) })*
            }
        }
    };
}

for_each_tuple!(tuple_term);

/// The values of one component in one table, or in its sparse set. The fields that a type has no
/// use for are compiled away.
///
/// Every unsafe method needs the column to be valid and to have been opened for the same `C`.
#[derive(Clone, Copy, Debug)]
pub struct ColumnFetch {
    values: *mut u8,
    flags: *const AtomicU8,
    changes: *const Changes,
    index: *const [u32],
    pub(super) stamps: RunStamps,
}

impl ColumnFetch {
    /// # Safety
    /// As for [`Term::open`], with a term of `C`.
    #[inline(always)]
    pub(super) unsafe fn open<C: Component>(source: &mut Source<'_>) -> Self {
        // SAFETY: a view is left for this term.
        let view = unsafe { *source.views };
        source.views = source.views.wrapping_add(1);
        let changes = |column: &Column| column.changes().map_or(ptr::null(), ptr::from_ref);
        let mut fetch = Self {
            values: view.values,
            flags: view.flags,
            changes: ptr::null(),
            index: &[],
            stamps: source.stamps,
        };
        if const { C::INFO.erased().sparse } {
            if let Some(set) = source.store.sets.get(view.index as usize) {
                // SAFETY: a sparse set has one column.
                let column = unsafe { set.rows.columns.get_unchecked(0) };
                (fetch.values, fetch.flags) = (column.values().data(), column.flags().as_ptr());
                (fetch.changes, fetch.index) = (changes(column), set.index());
            }
        } else if const { C::INFO.erased().tracked } && !view.values.is_null() {
            fetch.changes = changes(&source.store.tables[source.table].rows.columns[view.index as usize]);
        }
        fetch
    }

    /// Whether the table has the component, which must not be sparse.
    #[inline(always)]
    pub(super) fn in_table(&self) -> bool {
        !self.values.is_null()
    }

    /// The row of the entity's value, if it has one.
    #[inline(always)]
    pub(super) unsafe fn find<C: Component>(&self, at: RowRef) -> Option<usize> {
        if const { C::INFO.erased().sparse } {
            // SAFETY: the index is borrowed from the store.
            let index = unsafe { &*self.index };
            index.get(at.entity.index() as usize).filter(|&&row| row != NONE).map(|&row| row as usize)
        } else {
            self.in_table().then_some(at.row)
        }
    }

    /// The row of the entity's value, which it must have.
    #[inline(always)]
    pub(super) unsafe fn row<C: Component>(&self, at: RowRef) -> usize {
        if const { C::INFO.erased().sparse } {
            // SAFETY: the entity has a value.
            unsafe { self.find::<C>(at).unwrap_unchecked() }
        } else {
            at.row
        }
    }

    /// `row` must be at most the number of values.
    #[inline(always)]
    pub(super) unsafe fn value<C: Component>(&self, row: usize) -> *mut C {
        // SAFETY: the row is within the column.
        unsafe { self.values.cast::<C>().add(row) }
    }

    /// What a write to `row`, which must hold a value, has to update.
    #[inline(always)]
    pub(super) unsafe fn ledger<'w, C: Component>(&self, row: usize) -> (&'w AtomicU8, Option<&'w Changes>) {
        // SAFETY: the flags cover every row.
        unsafe { (&*self.flags.add(row / BLOCK), self.changes::<C>()) }
    }

    #[inline(always)]
    unsafe fn changes<'w, C: Component>(&self) -> Option<&'w Changes> {
        // SAFETY: it is null, or borrowed from the store.
        if const { C::INFO.erased().tracked } { unsafe { self.changes.as_ref() } } else { None }
    }

    /// Counts one row, which must hold a value, as written.
    #[inline(always)]
    pub(super) unsafe fn mark<C: Component>(&self, row: usize) {
        // SAFETY: the same contract.
        let (flag, changes) = unsafe { self.ledger::<C>(row) };
        raise(flag);
        if let Some(changes) = changes {
            changes.touch(row, self.stamps.this_run);
        }
    }

    /// Counts `rows` as written. There must be at least one, and all must hold values.
    #[inline(always)]
    pub(super) unsafe fn mark_all<C: Component>(&self, rows: Range<usize>) {
        let mut block = rows.start / BLOCK;
        loop {
            // SAFETY: the flags cover every row.
            raise(unsafe { &*self.flags.add(block) });
            block += 1;
            if block * BLOCK >= rows.end {
                break;
            }
        }
        // SAFETY: the same contract.
        if let Some(changes) = unsafe { self.changes::<C>() } {
            changes.touch_all(rows, self.stamps.this_run);
        }
    }

    /// Whether the entity has a value that was added, or changed, since the last run.
    #[inline(always)]
    pub(super) unsafe fn is_new<C: Component>(&self, at: RowRef, role: Role) -> bool {
        // SAFETY: the same contract.
        let found = unsafe { self.find::<C>(at).zip(self.changes::<C>()) };
        found.is_some_and(|(row, changes)| changes.is_unseen(row, role, self.stamps.last_run))
    }
}

/// Implements [`Term`] for a type that stands for one component `C`.
macro_rules! leaf_term {
    ($ty:ty where C: $bound:ident, $role:ident, |$column:ident, $at:ident| $matches:expr) => {
        // SAFETY: one term, one view.
        unsafe impl<C: $bound> Term for $ty {
            const NODE: Node = Node::Term(<C as Component>::INFO.erased(), Role::$role);
            type Fetch = ColumnFetch;

            #[inline(always)]
            unsafe fn open(source: &mut Source<'_>) -> ColumnFetch {
                // SAFETY: the same contract.
                unsafe { ColumnFetch::open::<C>(source) }
            }

            #[inline(always)]
            #[allow(unused_unsafe)]
            unsafe fn matches($column: &ColumnFetch, $at: RowRef) -> bool {
                // SAFETY: the column are valid, and were opened for `C` above.
                unsafe { $matches }
            }
        }
    };
}

pub(super) use leaf_term;
