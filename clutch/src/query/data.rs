//! What a query yields for one row, and for a chunk of rows.
#![allow(unsafe_code)]

use std::ops::Range;
use std::{ptr, slice};

use super::fetch::{ColumnFetch, RowRef, Source, Term, leaf_term};
use super::items::{Has, Mut};
use super::mode::{Mode, ReadOnly, Writes};
use crate::access::{Node, Role};
use crate::component::Component;
use crate::entity::Entity;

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
    /// This same type, borrowing for `'w`, as a field of a derived struct holds it. It differs from
    /// `Item` only where there is a [`Has`].
    #[doc(hidden)]
    type Field<'w>: for<'again> QueryData<Field<'again> = Self::Field<'again>>;

    /// Turns an item into a field of a derived struct.
    #[doc(hidden)]
    fn into_field<'w>(item: Self::Item<'w>) -> Self::Field<'w>;

    /// Counts what `item` hands out for one entity as written.
    ///
    /// # Safety
    /// The fetch must be valid, and `at` must match.
    #[doc(hidden)]
    #[inline]
    unsafe fn mark(_fetch: &Self::Fetch, _at: RowRef) {}

    /// Does what `mark` does for all of `rows`, which begin at `first`.
    ///
    /// # Safety
    /// The fetch must be valid, no term may be sparse, and the table must match.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn mark_all(_fetch: &Self::Fetch, _first: RowRef, _rows: Range<usize>) {}

    /// The item of one entity. It does not count as written until `mark` is called.
    ///
    /// # Safety
    /// The fetch must be valid and `at` must match. For `'w`, nothing else may touch what the item
    /// writes, or write what it reads.
    #[doc(hidden)]
    unsafe fn item<'w>(fetch: &Self::Fetch, at: RowRef) -> Self::Item<'w>;

    /// The read-only item of one entity.
    ///
    /// # Safety
    /// As for `item`, except that others may read the same values meanwhile.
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

// SAFETY: both items are shared references.
unsafe impl<C: Component> QueryData for &C {
    type Item<'w> = &'w C;
    type ReadItem<'w> = &'w C;
    type Mode = Writes<false>;
    type Field<'w> = &'w C;

    #[inline]
    fn into_field<'w>(item: Self::Item<'w>) -> Self::Field<'w> {
        item
    }

    #[inline]
    unsafe fn item<'w>(column: &ColumnFetch, at: RowRef) -> &'w C {
        // SAFETY: the entity matches, so it has a value, which nothing writes for `'w`.
        unsafe { &*column.value(column.row::<C>(at)) }
    }

    #[inline]
    unsafe fn read<'w>(column: &ColumnFetch, at: RowRef) -> &'w C {
        // SAFETY: `item` writes nothing for this type, so the promises made to `read` are enough.
        unsafe { Self::item(column, at) }
    }
}

// SAFETY: `read` yields a shared reference.
unsafe impl<C: Component> QueryData for &mut C {
    type Item<'w> = &'w mut C;
    type ReadItem<'w> = &'w C;
    type Mode = Writes<true>;
    type Field<'w> = &'w mut C;

    #[inline]
    fn into_field<'w>(item: Self::Item<'w>) -> Self::Field<'w> {
        item
    }

    #[inline]
    unsafe fn mark(column: &ColumnFetch, at: RowRef) {
        // SAFETY: the entity matches, so it has a value.
        unsafe { column.marker::<C>(column.row::<C>(at)).mark() }
    }

    #[inline(always)]
    unsafe fn mark_all(column: &ColumnFetch, _: RowRef, rows: Range<usize>) {
        // SAFETY: the table matches, so it has the column, and `first` shows that there is a row.
        unsafe { column.mark_all::<C>(rows) }
    }

    #[inline]
    unsafe fn item<'w>(column: &ColumnFetch, at: RowRef) -> &'w mut C {
        // SAFETY: the entity matches, so it has a value, which nothing else touches for `'w`.
        unsafe { &mut *column.value(column.row::<C>(at)) }
    }

    #[inline]
    unsafe fn read<'w>(column: &ColumnFetch, at: RowRef) -> &'w C {
        // SAFETY: the fetch is for `C`, and the caller promises that nothing writes the value.
        unsafe { <&C>::item(column, at) }
    }
}

// SAFETY: `read` yields a shared reference.
unsafe impl<C: Component> QueryData for Mut<'_, C> {
    type Item<'w> = Mut<'w, C>;
    type ReadItem<'w> = &'w C;
    type Mode = Writes<true>;
    type Field<'w> = Mut<'w, C>;

    #[inline]
    fn into_field<'w>(item: Self::Item<'w>) -> Self::Field<'w> {
        item
    }

    #[inline]
    unsafe fn item<'w>(column: &ColumnFetch, at: RowRef) -> Mut<'w, C> {
        // SAFETY: the entity matches, so it has a value, which nothing else touches for `'w`.
        unsafe {
            let row = column.row::<C>(at);
            Mut::new(&mut *column.value(row), column.marker::<C>(row))
        }
    }

    #[inline]
    unsafe fn read<'w>(column: &ColumnFetch, at: RowRef) -> &'w C {
        // SAFETY: the fetch is for `C`, and the caller promises that nothing writes the value.
        unsafe { <&C>::item(column, at) }
    }
}

// SAFETY: it touches no value.
unsafe impl<C: Component> QueryData for Has<C> {
    type Item<'w> = bool;
    type ReadItem<'w> = bool;
    type Mode = Writes<false>;
    type Field<'w> = Self;

    #[inline]
    fn into_field<'w>(item: Self::Item<'w>) -> Self::Field<'w> {
        item.into()
    }

    #[inline]
    unsafe fn item<'w>(column: &ColumnFetch, at: RowRef) -> Self::Item<'w> {
        // SAFETY: the caller promises that the fetch is valid, and it was opened for `C`.
        unsafe { column.find::<C>(at).is_some() }
    }

    #[inline]
    unsafe fn read<'w>(column: &ColumnFetch, at: RowRef) -> Self::ReadItem<'w> {
        // SAFETY: `item` writes nothing for this type, so the promises made to `read` are enough.
        unsafe { Self::item(column, at) }
    }
}

// SAFETY: the node has no terms, and `open` takes none.
unsafe impl Term for Entity {
    const NODE: Node = Node::All(&[]);
    type Fetch = ();

    #[inline]
    unsafe fn open(_: &mut Source<'_>) {}

    #[inline]
    unsafe fn matches((): &(), _: RowRef) -> bool {
        true
    }
}

// SAFETY: it touches no value.
unsafe impl QueryData for Entity {
    type Item<'w> = Self;
    type ReadItem<'w> = Self;
    type Mode = Writes<false>;
    type Field<'w> = Self;

    #[inline]
    fn into_field<'w>(item: Self::Item<'w>) -> Self::Field<'w> {
        item
    }

    #[inline]
    unsafe fn item<'w>((): &(), at: RowRef) -> Self::Item<'w> {
        at.entity
    }

    #[inline]
    unsafe fn read<'w>((): &(), at: RowRef) -> Self::ReadItem<'w> {
        at.entity
    }
}

// SAFETY: it opens and touches what `D` does.
unsafe impl<D: QueryData> Term for Option<D> {
    const NODE: Node = Node::Optional(&D::NODE);
    type Fetch = D::Fetch;

    #[inline]
    unsafe fn open(source: &mut Source<'_>) -> D::Fetch {
        // SAFETY: the terms of this node are those of `D`.
        unsafe { D::open(source) }
    }

    #[inline]
    unsafe fn matches(_: &D::Fetch, _: RowRef) -> bool {
        true
    }
}

// SAFETY: it yields what `D` does.
unsafe impl<D: QueryData> QueryData for Option<D> {
    type Item<'w> = Option<D::Item<'w>>;
    type ReadItem<'w> = Option<D::ReadItem<'w>>;
    type Mode = D::Mode;
    type Field<'w> = Option<D::Field<'w>>;

    #[inline]
    fn into_field<'w>(item: Self::Item<'w>) -> Self::Field<'w> {
        item.map(D::into_field)
    }

    #[inline]
    unsafe fn mark(fetch: &D::Fetch, at: RowRef) {
        // SAFETY: the caller's promises hold for `D` too, once it is known to match.
        unsafe { D::matches(fetch, at).then(|| D::mark(fetch, at)) };
    }

    #[inline(always)]
    unsafe fn mark_all(fetch: &D::Fetch, first: RowRef, rows: Range<usize>) {
        // SAFETY: with no sparse term, `D` matches every row of a table or none.
        unsafe { D::matches(fetch, first).then(|| D::mark_all(fetch, first, rows)) };
    }

    #[inline]
    unsafe fn item<'w>(fetch: &D::Fetch, at: RowRef) -> Self::Item<'w> {
        // SAFETY: the caller's promises hold for `D` too, once it is known to match.
        unsafe { D::matches(fetch, at).then(|| D::item(fetch, at)) }
    }

    #[inline]
    unsafe fn read<'w>(fetch: &D::Fetch, at: RowRef) -> Self::ReadItem<'w> {
        // SAFETY: the caller's promises hold for `D` too, once it is known to match.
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
            type Field<'w> = ($($part::Field<'w>,)*);

            #[inline]
            fn into_field<'w>(item: Self::Item<'w>) -> Self::Field<'w> {
                ($($part::into_field(item.$index),)*)
            }

            #[inline]
            unsafe fn mark(fetch: &Self::Fetch, at: RowRef) {
                // SAFETY: the caller's promises cover each part.
                $(unsafe { $part::mark(&fetch.$index, at) };)*
            }

            #[inline(always)]
            unsafe fn mark_all(fetch: &Self::Fetch, first: RowRef, rows: Range<usize>) {
                // SAFETY: the caller's promises cover each part.
                $(unsafe { $part::mark_all(&fetch.$index, first, rows.clone()) };)*
            }

            #[inline]
            unsafe fn item<'w>(fetch: &Self::Fetch, at: RowRef) -> Self::Item<'w> {
                // SAFETY: the caller's promises cover each part, and no query is run whose parts alias.
                ($(unsafe { $part::item(&fetch.$index, at) },)*)
            }

            #[inline]
            unsafe fn read<'w>(fetch: &Self::Fetch, at: RowRef) -> Self::ReadItem<'w> {
                // SAFETY: the caller's promises cover each part.
                ($(unsafe { $part::read(&fetch.$index, at) },)*)
            }
        }
    };
}

for_each_tuple!(tuple_data);

/// Rows of one table that all match.
#[derive(Clone, Debug)]
pub struct Chunk {
    pub(super) first: RowRef,
    /// The entities that `rows` indexes.
    pub(super) entities: *const Entity,
    pub(super) rows: Range<usize>,
}

/// Query items that [`Query::chunks`](super::Query::chunks) can yield as slices: `&T`, `&mut T`, [`Entity`], `Option<_>`,
/// [`Has<T>`] and tuples of these.
///
/// # Safety
/// It is not for users to implement. `read_slices` must yield nothing that can write.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be yielded as slices",
    note = "chunks hold `&T`, `&mut T`, `Entity`, `Option<_>`, `Has<T>` and tuples of them"
)]
pub unsafe trait ChunkData: QueryData {
    /// What `chunks_mut` yields: `&mut [T]` for `&mut T`, and so on.
    type Slices<'w>;
    /// What `chunks` yields.
    type ReadSlices<'w>;

    /// # Safety
    /// As for [`QueryData::item`], for each row; no term may be sparse.
    #[doc(hidden)]
    unsafe fn slices<'w>(fetch: &Self::Fetch, chunk: &Chunk) -> Self::Slices<'w>;

    /// # Safety
    /// As for `slices`, except that others may read the same values meanwhile.
    #[doc(hidden)]
    unsafe fn read_slices<'w>(fetch: &Self::Fetch, chunk: &Chunk) -> Self::ReadSlices<'w>;
}

macro_rules! chunk_data {
    ([$($generics:tt)*] $ty:ty, |$fetch:ident, $chunk:ident| $slices:ty = $write:expr, $read_slices:ty = $read:expr) => {
        // SAFETY: in each use below, `ReadSlices` holds only shared slices.
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        unsafe impl<$($generics)*> ChunkData for $ty {
            type Slices<'w> = $slices;
            type ReadSlices<'w> = $read_slices;

            #[inline]
            unsafe fn slices<'w>($fetch: &Self::Fetch, $chunk: &Chunk) -> Self::Slices<'w> {
                // SAFETY: the rows are in the table, and the caller holds the access to them.
                unsafe { $write }
            }

            #[inline]
            unsafe fn read_slices<'w>($fetch: &Self::Fetch, $chunk: &Chunk) -> Self::ReadSlices<'w> {
                // SAFETY: the rows are in the table, and the caller promises that nothing writes them.
                unsafe { $read }
            }
        }
    };
    ([$($generics:tt)*] $ty:ty, |$fetch:ident, $chunk:ident| $slices:ty = $read:expr) => {
        chunk_data!([$($generics)*] $ty, |$fetch, $chunk| $slices = $read, $slices = $read);
    };
}

/// # Safety
/// The fetch must be valid, have been opened for `C`, and hold the chunk's rows.
unsafe fn values<C: Component>(column: &ColumnFetch, chunk: &Chunk) -> *mut [C] {
    // SAFETY: the caller promises that the column holds the chunk's first row.
    ptr::slice_from_raw_parts_mut(unsafe { column.value(chunk.rows.start) }, chunk.rows.len())
}

chunk_data!([C: Component] &C, |column, chunk| &'w [C] = &*values(column, chunk));
chunk_data!([C: Component] &mut C, |column, chunk| &'w mut [C] = &mut *values(column, chunk), &'w [C] = &*values(column, chunk));
chunk_data!([C: Component] Has<C>, |column, chunk| bool = column.in_table());
chunk_data!([] Entity, |fetch, chunk| &'w [Entity] = slice::from_raw_parts(chunk.entities.add(chunk.rows.start), chunk.rows.len()));
chunk_data!(
    [D: ChunkData] Option<D>, |fetch, chunk|
    Option<D::Slices<'w>> = D::matches(fetch, chunk.first).then(|| D::slices(fetch, chunk)),
    Option<D::ReadSlices<'w>> = D::matches(fetch, chunk.first).then(|| D::read_slices(fetch, chunk))
);

macro_rules! tuple_chunks {
    ($($part:ident $index:tt),*) => {
        chunk_data!(
            [$($part: ChunkData),*] ($($part,)*), |fetch, chunk|
            ($($part::Slices<'w>,)*) = ($($part::slices(&fetch.$index, chunk),)*),
            ($($part::ReadSlices<'w>,)*) = ($($part::read_slices(&fetch.$index, chunk),)*)
        );
    };
}

for_each_tuple!(tuple_chunks);
