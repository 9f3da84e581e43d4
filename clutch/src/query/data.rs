//! The items that a query yields.
#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::sync::atomic::AtomicU8;

use super::fetch::{ColumnFetch, RowRef, Source, Term, leaf_term};
use super::mode::{Mode, ReadOnly, Writes};
use crate::access::{Node, Role};
use crate::component::Component;
use crate::entity::Entity;
use crate::store::{Changes, raise};

/// What a [`Query`](super::Query) can yield: `&T`, `&mut T`, [`Mut<T>`], `Option<_>`, [`Has<T>`],
/// [`Entity`], a tuple of these, or a struct with [`#[derive(QueryData)]`](macro@crate::QueryData).
///
/// # Safety
/// Implement it only by derive. `read` must yield nothing that can write, and so must `item` if
/// `Mode` says that it only reads.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something that a query can yield",
    label = "not a query item",
    note = "use `&T`, `&mut T`, `Mut<T>`, `Option<_>`, `Has<T>`, `Entity` or a tuple of them, where `T` is a component",
    note = "filters such as `With<T>` go in the second place: `Query<Items, Filter>`"
)]
pub unsafe trait QueryData: Term {
    /// What the methods that take `&mut self` yield.
    type Item<'w>;
    /// What the methods that take `&self` yield: the same, with `&T` for each `&mut T` and `Mut<T>`.
    type ReadItem<'w>;
    #[doc(hidden)]
    type Mode: Mode;

    /// Counts what `item` hands out for one entity as written.
    ///
    /// # Safety
    /// The fetch must be valid, and `at` must match.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn mark(_fetch: &Self::Fetch, _at: RowRef) {}

    /// The same for all of `rows`, of which `first` is the first.
    ///
    /// # Safety
    /// The fetch must be valid, no term may be sparse, and the table must match.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn mark_all(_fetch: &Self::Fetch, _first: RowRef, _rows: Range<usize>) {}

    /// # Safety
    /// The fetch must be valid and `at` must match. For `'w`, nothing else may touch what the item
    /// writes, or write what it reads.
    #[doc(hidden)]
    unsafe fn item<'w>(fetch: &Self::Fetch, at: RowRef) -> Self::Item<'w>;

    /// # Safety
    /// As for `item`, with nothing written.
    #[doc(hidden)]
    unsafe fn read<'w>(fetch: &Self::Fetch, at: RowRef) -> Self::ReadItem<'w>;
}

/// Query items that only read, as [`World::query`](crate::World::query) needs.
pub trait ReadOnlyQueryData: QueryData<Mode: ReadOnly> {}

impl<D: QueryData<Mode: ReadOnly>> ReadOnlyQueryData for D {}

leaf_term!(&C where C: Component, Read, |column, at| column.find::<C>(at).is_some());
leaf_term!(&mut C where C: Component, Write, |column, at| column.find::<C>(at).is_some());
leaf_term!(Mut<'_, C> where C: Component, Write, |column, at| column.find::<C>(at).is_some());
leaf_term!(Has<C> where C: Component, Has, |_cells, _at| true);

// SAFETY: it only reads.
unsafe impl<C: Component> QueryData for &C {
    type Item<'w> = &'w C;
    type ReadItem<'w> = &'w C;
    type Mode = Writes<false>;

    #[inline(always)]
    unsafe fn item<'w>(column: &ColumnFetch, at: RowRef) -> &'w C {
        // SAFETY: the entity has a value, which nothing writes for `'w`.
        unsafe { &*column.value(column.row::<C>(at)) }
    }

    #[inline(always)]
    unsafe fn read<'w>(column: &ColumnFetch, at: RowRef) -> &'w C {
        // SAFETY: the same contract.
        unsafe { Self::item(column, at) }
    }
}

// SAFETY: `read` yields a shared reference.
unsafe impl<C: Component> QueryData for &mut C {
    type Item<'w> = &'w mut C;
    type ReadItem<'w> = &'w C;
    type Mode = Writes<true>;

    #[inline(always)]
    unsafe fn mark(column: &ColumnFetch, at: RowRef) {
        // SAFETY: the entity has a value.
        unsafe { column.mark::<C>(column.row::<C>(at)) }
    }

    #[inline(always)]
    unsafe fn mark_all(column: &ColumnFetch, _: RowRef, rows: Range<usize>) {
        // SAFETY: the table has the column, and the rows start with a real one.
        unsafe { column.mark_all::<C>(rows) }
    }

    #[inline(always)]
    unsafe fn item<'w>(column: &ColumnFetch, at: RowRef) -> &'w mut C {
        // SAFETY: the entity has a value, which nothing else touches for `'w`.
        unsafe { &mut *column.value(column.row::<C>(at)) }
    }

    #[inline(always)]
    unsafe fn read<'w>(column: &ColumnFetch, at: RowRef) -> &'w C {
        // SAFETY: the same contract.
        unsafe { <&C>::item(column, at) }
    }
}

/// A mutable query item that counts as a write only when it is written through.
///
/// `&mut T` counts as a write to every row that it visits. Use `Mut<T>` where few of them change,
/// so that [`Changed`](super::Changed) filters, snapshots and checksums skip the others.
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// #[system]
/// fn heal(mut units: Query<Mut<Health>>) {
///     units.for_each(|mut health| if health.0 < 100 { health.0 += 1 });
/// }
/// ```
pub struct Mut<'w, C> {
    value: &'w mut C,
    flag: &'w AtomicU8,
    changes: Option<&'w Changes>,
    row: usize,
    tick: u64,
}

impl<'w, C> Mut<'w, C> {
    /// Counts as a write, and gives a plain reference.
    #[inline]
    pub fn into_inner(mut self) -> &'w mut C {
        self.mark();
        self.value
    }

    #[inline(always)]
    fn mark(&mut self) {
        raise(self.flag);
        if let Some(changes) = self.changes.take() {
            changes.touch(self.row, self.tick);
        }
    }
}

impl<C> Deref for Mut<'_, C> {
    type Target = C;

    #[inline(always)]
    fn deref(&self) -> &C {
        self.value
    }
}

impl<C> DerefMut for Mut<'_, C> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut C {
        self.mark();
        self.value
    }
}

impl<C: fmt::Debug> fmt::Debug for Mut<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

// SAFETY: `read` yields a shared reference.
unsafe impl<C: Component> QueryData for Mut<'_, C> {
    type Item<'w> = Mut<'w, C>;
    type ReadItem<'w> = &'w C;
    type Mode = Writes<true>;

    #[inline(always)]
    unsafe fn item<'w>(column: &ColumnFetch, at: RowRef) -> Mut<'w, C> {
        // SAFETY: the entity has a value, which nothing else touches for `'w`.
        unsafe {
            let row = column.row::<C>(at);
            let (flag, changes) = column.ledger::<C>(row);
            Mut { value: &mut *column.value(row), flag, changes, row, tick: column.stamps.this_run }
        }
    }

    #[inline(always)]
    unsafe fn read<'w>(column: &ColumnFetch, at: RowRef) -> &'w C {
        // SAFETY: the same contract.
        unsafe { <&C>::item(column, at) }
    }
}

/// A query item that yields whether the entity has a `C`, as a `bool`, without borrowing it.
///
/// As a field of a [`QueryData`](macro@crate::QueryData) struct it holds that `bool`, and derefs to it.
pub struct Has<C>(bool, PhantomData<fn() -> C>);

impl<C> From<bool> for Has<C> {
    #[inline]
    fn from(has: bool) -> Self {
        Self(has, PhantomData)
    }
}

impl<C> Deref for Has<C> {
    type Target = bool;

    #[inline]
    fn deref(&self) -> &bool {
        &self.0
    }
}

impl<C> Clone for Has<C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for Has<C> {}

impl<C> fmt::Debug for Has<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

// SAFETY: it touches no value.
unsafe impl<C: Component> QueryData for Has<C> {
    type Item<'w> = bool;
    type ReadItem<'w> = bool;
    type Mode = Writes<false>;

    #[inline(always)]
    unsafe fn item<'w>(column: &ColumnFetch, at: RowRef) -> Self::Item<'w> {
        // SAFETY: the column are valid.
        unsafe { column.find::<C>(at).is_some() }
    }

    #[inline(always)]
    unsafe fn read<'w>(column: &ColumnFetch, at: RowRef) -> Self::ReadItem<'w> {
        // SAFETY: the same contract.
        unsafe { Self::item(column, at) }
    }
}

// SAFETY: no terms, no views.
unsafe impl Term for Entity {
    const NODE: Node = Node::All(&[]);
    type Fetch = ();

    #[inline(always)]
    unsafe fn open(_: &mut Source<'_>) {}

    #[inline(always)]
    unsafe fn matches((): &(), _: RowRef) -> bool {
        true
    }
}

// SAFETY: it touches no value.
unsafe impl QueryData for Entity {
    type Item<'w> = Self;
    type ReadItem<'w> = Self;
    type Mode = Writes<false>;

    #[inline(always)]
    unsafe fn item<'w>((): &(), at: RowRef) -> Self::Item<'w> {
        at.entity
    }

    #[inline(always)]
    unsafe fn read<'w>((): &(), at: RowRef) -> Self::ReadItem<'w> {
        at.entity
    }
}

// SAFETY: it opens and touches what `D` does.
unsafe impl<D: QueryData> Term for Option<D> {
    const NODE: Node = Node::Optional(&D::NODE);
    type Fetch = D::Fetch;

    #[inline(always)]
    unsafe fn open(source: &mut Source<'_>) -> D::Fetch {
        // SAFETY: the same contract.
        unsafe { D::open(source) }
    }

    #[inline(always)]
    unsafe fn matches(_: &D::Fetch, _: RowRef) -> bool {
        true
    }
}

// SAFETY: it yields what `D` does.
unsafe impl<D: QueryData> QueryData for Option<D> {
    type Item<'w> = Option<D::Item<'w>>;
    type ReadItem<'w> = Option<D::ReadItem<'w>>;
    type Mode = D::Mode;

    #[inline(always)]
    unsafe fn mark(fetch: &D::Fetch, at: RowRef) {
        // SAFETY: the same contract, once `D` matches.
        unsafe { D::matches(fetch, at).then(|| D::mark(fetch, at)) };
    }

    #[inline(always)]
    unsafe fn mark_all(fetch: &D::Fetch, first: RowRef, rows: Range<usize>) {
        // SAFETY: with no sparse term, `D` matches every row of a table or none.
        unsafe { D::matches(fetch, first).then(|| D::mark_all(fetch, first, rows)) };
    }

    #[inline(always)]
    unsafe fn item<'w>(fetch: &D::Fetch, at: RowRef) -> Self::Item<'w> {
        // SAFETY: the same contract, once `D` matches.
        unsafe { D::matches(fetch, at).then(|| D::item(fetch, at)) }
    }

    #[inline(always)]
    unsafe fn read<'w>(fetch: &D::Fetch, at: RowRef) -> Self::ReadItem<'w> {
        // SAFETY: the same contract, once `D` matches.
        unsafe { D::matches(fetch, at).then(|| D::read(fetch, at)) }
    }
}

macro_rules! any_writes {
    () => { Writes<false> };
    ($first:ident $($rest:ident)*) => { <$first::Mode as Mode>::Or<any_writes!($($rest)*)> };
}

macro_rules! tuple_data {
    ($($part:ident $index:tt),*) => {
        // SAFETY: it yields what its parts do, and only reads if they all do.
        #[allow(unused_variables, clippy::unused_unit)]
        unsafe impl<$($part: QueryData),*> QueryData for ($($part,)*) {
            type Item<'w> = ($($part::Item<'w>,)*);
            type ReadItem<'w> = ($($part::ReadItem<'w>,)*);
            type Mode = any_writes!($($part)*);

            #[inline(always)]
            unsafe fn mark(fetch: &Self::Fetch, at: RowRef) {
                // SAFETY: the same contract.
                $(unsafe { $part::mark(&fetch.$index, at) };)*
            }

            #[inline(always)]
            unsafe fn mark_all(fetch: &Self::Fetch, first: RowRef, rows: Range<usize>) {
                // SAFETY: the same contract.
                $(unsafe { $part::mark_all(&fetch.$index, first, rows.clone()) };)*
            }

            #[inline(always)]
            unsafe fn item<'w>(fetch: &Self::Fetch, at: RowRef) -> Self::Item<'w> {
                // SAFETY: the same contract; a plan is made only for parts that do not alias.
                ($(unsafe { $part::item(&fetch.$index, at) },)*)
            }

            #[inline(always)]
            unsafe fn read<'w>(fetch: &Self::Fetch, at: RowRef) -> Self::ReadItem<'w> {
                // SAFETY: the same contract.
                ($(unsafe { $part::read(&fetch.$index, at) },)*)
            }
        }
    };
}

for_each_tuple!(tuple_data);
