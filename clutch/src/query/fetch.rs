//! How the terms of a query find their values in a table, and decide whether a row matches.
//!
//! This is the only file of the queries that touches a column's pointers, write flags and stamps.
#![allow(unsafe_code)]

use std::fmt;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};

use super::filter::{Added, Changed, Or, With, Without};
use crate::access::{Node, Role};
use crate::component::{Component, Tracked};
use crate::entity::Entity;
use crate::store::{
    BLOCK, Changes, ColumnPtr, Id, PlannedTerm, RowSet, SlotIndex, Stamp, Store, TableId, raise,
};

/// The change stamps that a query runs between.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RunStamps {
    /// Change filters match the rows whose stamp is later than this.
    pub(crate) last_run: Stamp,
    /// The stamp that the query's writes get.
    pub(crate) this_run: Stamp,
    /// Whether the query belongs to a scheduled simulation system.
    pub(crate) simulating: bool,
}

/// The table that a query is entering, and the terms that are still to be opened.
#[derive(Clone, Copy)]
pub struct Source<'w> {
    pub(super) store: &'w Store,
    pub(super) table: TableId,
    /// The page of the table that rows are counted from, unless every term is sparse.
    pub(super) page: usize,
    pub(super) terms: *const PlannedTerm,
    pub(super) stamps: RunStamps,
}

impl fmt::Debug for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("table", &self.table).finish_non_exhaustive()
    }
}

/// A live entity, and its row, counted from the page that was opened.
#[derive(Clone, Copy, Debug)]
pub struct RowRef {
    pub(super) row: usize,
    pub(super) entity: Entity,
}

/// An item or a filter of a query.
///
/// # Safety
/// `open` must take exactly one planned term for each term of `NODE`, in order, and no method may touch a
/// component in a way that `NODE` does not declare.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be part of a query")]
pub unsafe trait Term {
    /// The components that the term requires and touches.
    const NODE: Node;

    /// The term's pointers into one table.
    type Fetch: Copy;

    /// Finds the term's columns in the source's table.
    ///
    /// # Safety
    /// The source's next terms must be those of `NODE`, from a plan that is up to date. The fetch
    /// is valid for as long as the store is borrowed.
    unsafe fn open(source: &mut Source<'_>) -> Self::Fetch;

    /// Whether the entity satisfies the term.
    ///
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
                // SAFETY: each part takes exactly its own terms, so those of the next part come next.
                ($(unsafe { $part::open(source) },)*)
            }

            #[inline]
            unsafe fn matches(fetch: &Self::Fetch, at: RowRef) -> bool {
                // SAFETY: the caller's promise about the tuple's fetch covers the fetch of each part.
                true $(&& unsafe { $part::matches(&fetch.$index, at) })*
            }
        }
    };
}

for_each_tuple!(tuple_term);

/// The values of one component in one table, or in its sparse set. The fields that a type has no
/// use for are compiled away.
///
/// Every unsafe method needs the store to be still borrowed, and `C` to be the type that was opened.
#[derive(Clone, Copy, Debug)]
pub struct ColumnFetch {
    /// The row that the others here are counted from.
    first_row: usize,
    /// Null if the component is not there.
    values: *mut u8,
    /// The write flags of each block of rows.
    flags: *const AtomicU64,
    /// The write flag of the table or sparse set.
    owner_flag: *const AtomicU8,
    /// Null unless the component is tracked.
    changes: *const Changes,
    /// For a sparse component: the row of each entity's value.
    index: *const SlotIndex,
    stamps: RunStamps,
}

impl ColumnFetch {
    /// # Safety
    /// As for [`Term::open`], with a term of `C`.
    #[inline(always)]
    pub(super) unsafe fn open<C: Component>(source: &mut Source<'_>) -> Self {
        // SAFETY: the caller promises that the source's next term exists and is this one.
        let (term, store) = (unsafe { *source.terms }, source.store);
        source.terms = source.terms.wrapping_add(1);
        let stamps = source.stamps;
        let fetch = |ColumnPtr { first_row, values, flags, changes }, owner_flag, index| Self {
            first_row,
            values: values.0.cast_mut(),
            flags: flags.0,
            owner_flag,
            changes: changes.0,
            index,
            stamps,
        };
        if const { !C::INFO.erased().sparse } {
            return fetch(
                // SAFETY: the plan is up to date, so the term's list covers every page.
                unsafe { *term.columns.0.add(source.page) },
                store.tables.all.flags_ptr().wrapping_add(source.table.index()),
                ptr::null(),
            );
        }
        let Some(id) = term.set else { return fetch(ColumnPtr::ABSENT, ptr::null(), SlotIndex::EMPTY) };
        // SAFETY: the plan is of this store, so the set is there, with its one column and its flag.
        let (set, column) = unsafe {
            let set = store.sets.as_slice().get_unchecked(id.index());
            (set, set.rows.columns.get_unchecked(0))
        };
        fetch(ColumnPtr::of(column, 0), store.sets.flags_ptr().wrapping_add(id.index()), set.index())
    }

    /// Whether the table has the component, which must not be sparse.
    #[inline]
    pub(super) fn in_table(&self) -> bool {
        !self.values.is_null()
    }

    /// The row of the entity's value, if it has one.
    #[inline]
    pub(super) unsafe fn find<C: Component>(&self, at: RowRef) -> Option<usize> {
        if const { C::INFO.erased().sparse } {
            // SAFETY: the index is empty or belongs to the store, which is still borrowed.
            unsafe { &*self.index }.get(at.entity.index())
        } else {
            self.in_table().then_some(at.row)
        }
    }

    /// The row of the entity's value, which it must have.
    #[inline]
    pub(super) unsafe fn row<C: Component>(&self, at: RowRef) -> usize {
        if const { C::INFO.erased().sparse } {
            // SAFETY: the caller promises that the entity has a value.
            unsafe { self.find::<C>(at).unwrap_unchecked() }
        } else {
            at.row
        }
    }

    /// The address of the value in `row`, which must be at most the number of values.
    #[inline]
    pub(super) unsafe fn value<C: Component>(&self, row: usize) -> *mut C {
        // SAFETY: the caller promises that the column is there, and that the row is within it or just past its end.
        unsafe {
            // Without this, a `for` loop tests each item for null, which is how its `Option` says `None`.
            std::hint::assert_unchecked(self.in_table());
            self.values.cast::<C>().add(row)
        }
    }

    /// Prepares to record a write to `row`, which must hold a value.
    #[inline]
    pub(super) unsafe fn marker<'w, C: Component>(&self, row: usize) -> WriteMarker<'w> {
        // SAFETY: the caller promises that the row holds a value, and that the store is still borrowed.
        let (flags, changes) = unsafe { (self.flags_of(row / BLOCK), self.changes::<C>()) };
        WriteMarker {
            flags,
            changes,
            rows: RowSet::of(row),
            row: self.first_row + row,
            stamp: self.stamps.this_run,
        }
    }

    /// The block must hold a value.
    #[inline]
    unsafe fn flags_of<'w>(&self, block: usize) -> WriteFlags<'w> {
        // SAFETY: the flags cover every row that holds a value, the table or set that holds them has a
        // flag, and the store is still borrowed.
        unsafe { WriteFlags { block: &*self.flags.add(block), owner: &*self.owner_flag } }
    }

    #[inline]
    unsafe fn changes<'w, C: Component>(&self) -> Option<&'w Changes> {
        // SAFETY: the pointer is null or leads into the store, which is still borrowed.
        if const { C::INFO.erased().tracked } { unsafe { self.changes.as_ref() } } else { None }
    }

    /// Counts `rows` as written. There must be at least one, and all must hold values.
    #[inline(always)]
    pub(super) unsafe fn mark_all<C: Component>(&self, rows: Range<usize>) {
        // The flags of a small table are seldom in the cache, and a store need not wait for them.
        let mut block = rows.start / BLOCK;
        // SAFETY: as below.
        unsafe { self.flags_of(block) }.owner.store(1, Relaxed);
        loop {
            // SAFETY: the block holds one of `rows`, which the caller promises all hold values.
            unsafe { self.flags_of(block) }.block.store(RowSet::ALL.0, Relaxed);
            block += 1;
            if block * BLOCK >= rows.end {
                break;
            }
        }
        // SAFETY: the caller promises that the store is still borrowed.
        if let Some(changes) = unsafe { self.changes::<C>() } {
            changes.touch_all(self.first_row + rows.start..self.first_row + rows.end, self.stamps.this_run);
        }
    }

    /// Whether the entity has a value that was added, or changed, since the last run.
    #[inline]
    pub(super) unsafe fn is_new<C: Component>(&self, at: RowRef, role: Role) -> bool {
        // SAFETY: the caller promises that the store is still borrowed, and that `C` was opened.
        let found = unsafe { self.find::<C>(at).zip(self.changes::<C>()) };
        found
            .is_some_and(|(row, changes)| changes.is_unseen(self.first_row + row, role, self.stamps.last_run))
    }
}

/// The write flags of one block, and of the table or sparse set that it is in.
#[derive(Clone, Copy)]
struct WriteFlags<'w> {
    block: &'w AtomicU64,
    owner: &'w AtomicU8,
}

impl WriteFlags<'_> {
    /// Whoever raised a flag of the block has raised the owner's, so most writes only read one word.
    #[inline]
    fn raise(self, rows: RowSet) {
        if rows.add_to(self.block) {
            raise(self.owner);
        }
    }
}

/// Records a write to one row, so that snapshots, checksums and change filters notice it.
pub(super) struct WriteMarker<'w> {
    flags: WriteFlags<'w>,
    /// Set for a tracked component, until the row has been stamped.
    changes: Option<&'w Changes>,
    rows: RowSet,
    /// Counted from the start of the column.
    row: usize,
    stamp: Stamp,
}

impl WriteMarker<'_> {
    #[inline]
    pub(super) fn mark(&mut self) {
        self.flags.raise(self.rows);
        if let Some(changes) = self.changes.take() {
            changes.touch(self.row, self.stamp);
        }
    }
}

/// Implements [`Term`] for a type that stands for one component `C`.
macro_rules! leaf_term {
    ($ty:ty where C: $bound:ident, $role:ident, |$column:ident, $at:ident| $matches:expr) => {
        // SAFETY: the node is one term, `open` takes one planned term, and `matches` touches no value.
        unsafe impl<C: $bound> Term for $ty {
            const NODE: Node = Node::Term(<C as Component>::INFO.erased(), Role::$role);
            type Fetch = ColumnFetch;

            #[inline(always)]
            unsafe fn open(source: &mut Source<'_>) -> ColumnFetch {
                // SAFETY: the caller promises that the next planned term is that of `NODE`, a term of `C`.
                unsafe { ColumnFetch::open::<C>(source) }
            }

            #[inline]
            #[allow(unused_unsafe)]
            unsafe fn matches($column: &ColumnFetch, $at: RowRef) -> bool {
                // SAFETY: the caller promises that the fetch is valid, and it was opened for `C` above.
                unsafe { $matches }
            }
        }
    };
}

pub(super) use leaf_term;

mod sealed {
    pub trait Sealed {}
}

/// What can narrow a [`Query`](super::Query): [`With`], [`Without`], [`Or`], [`Added`],
/// [`Changed`], or a tuple of filters that must all hold. It is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query filter",
    label = "not a filter",
    note = "use `With<T>`, `Without<T>`, `Or<(..)>`, `Added<T>`, `Changed<T>` or a tuple of them",
    note = "several items go in one tuple: `Query<(&A, &B)>`"
)]
pub trait QueryFilter: Term + sealed::Sealed {}

macro_rules! leaf_filter {
    ($name:ident where C: $bound:ident, |$column:ident, $at:ident| $matches:expr) => {
        impl<C> sealed::Sealed for $name<C> {}
        impl<C: $bound> QueryFilter for $name<C> {}
        leaf_term!($name<C> where C: $bound, $name, |$column, $at| $matches);
    };
}

leaf_filter!(With where C: Component, |column, at| column.find::<C>(at).is_some());
leaf_filter!(Without where C: Component, |column, at| column.find::<C>(at).is_none());
leaf_filter!(Added where C: Tracked, |column, at| column.is_new::<C>(at, Role::Added));
leaf_filter!(Changed where C: Tracked, |column, at| column.is_new::<C>(at, Role::Changed));

impl<F> sealed::Sealed for Or<F> {}

macro_rules! tuple_filter {
    ($($part:ident $index:tt),*) => {
        impl<$($part),*> sealed::Sealed for ($($part,)*) {}
        impl<$($part: QueryFilter),*> QueryFilter for ($($part,)*) {}
        impl<$($part: QueryFilter),*> QueryFilter for Or<($($part,)*)> {}

        // SAFETY: it has the same terms as the tuple, and opens them as the tuple does.
        #[allow(unused_variables)]
        unsafe impl<$($part: QueryFilter),*> Term for Or<($($part,)*)> {
            const NODE: Node = Node::Any(&[$($part::NODE),*]);
            type Fetch = ($($part::Fetch,)*);

            #[inline(always)]
            unsafe fn open(source: &mut Source<'_>) -> Self::Fetch {
                // SAFETY: the terms of this node are those of the tuple's node.
                unsafe { <($($part,)*)>::open(source) }
            }

            #[inline]
            unsafe fn matches(fetch: &Self::Fetch, at: RowRef) -> bool {
                // SAFETY: the caller's promise about the whole fetch covers the fetch of each part.
                false $(|| unsafe { $part::matches(&fetch.$index, at) })*
            }
        }
    };
}

for_each_tuple!(tuple_filter);
