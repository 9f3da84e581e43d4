//! A query's rows as slices.
#![allow(unsafe_code)]

use std::ops::Range;
use std::slice;

use super::data::{Has, QueryData};
use super::fetch::{ColumnFetch, RowRef, Term};
use super::filter::QueryFilter;
use super::view::Query;
use super::walk::{Span, Walk};
use crate::component::Component;
use crate::entity::Entity;

/// Rows of one table that all match.
#[derive(Clone, Debug)]
pub struct Chunk {
    first: RowRef,
    entities: *const Entity,
    rows: Range<usize>,
}

/// Query items that [`Query::chunks`] can yield as slices: `&T`, `&mut T`, [`Entity`], `Option<_>`,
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
    /// As for `slices`, with nothing written.
    #[doc(hidden)]
    unsafe fn read_slices<'w>(fetch: &Self::Fetch, chunk: &Chunk) -> Self::ReadSlices<'w>;
}

macro_rules! chunk_data {
    ([$($generics:tt)*] $ty:ty, |$fetch:ident, $chunk:ident| $slices:ty = $write:expr, $read_slices:ty = $read:expr) => {
        // SAFETY: in each use below, the second kind of slice is shared.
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
                // SAFETY: as above.
                unsafe { $read }
            }
        }
    };
    ([$($generics:tt)*] $ty:ty, |$fetch:ident, $chunk:ident| $slices:ty = $read:expr) => {
        chunk_data!([$($generics)*] $ty, |$fetch, $chunk| $slices = $read, $slices = $read);
    };
}

/// # Safety
/// The column must be valid, for `C`, and hold the chunk's rows.
unsafe fn values<C: Component>(column: &ColumnFetch, chunk: &Chunk) -> *mut [C] {
    // SAFETY: passed on to the caller.
    std::ptr::slice_from_raw_parts_mut(unsafe { column.value(chunk.rows.start) }, chunk.rows.len())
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

impl<D: ChunkData, F: QueryFilter> Query<'_, D, F> {
    /// Iterates over the rows as read-only slices, one set for each table, in query order. In a
    /// scope each chunk is one entity.
    ///
    /// It does not build for a query with a sparse component or a change filter.
    pub fn chunks(&self) -> impl Iterator<Item = D::ReadSlices<'_>> {
        // SAFETY: the query's access is borrowed, so nothing writes meanwhile.
        self.spans().map(|(fetch, chunk)| unsafe { D::read_slices(&fetch, &chunk) })
    }

    /// Like [`chunks`](Self::chunks), with mutable slices. Each counts as a write to all its rows.
    ///
    /// ```
    /// # use clutch::prelude::*;
    /// # #[derive(Component)] struct Age(u32);
    /// # let mut world = World::new();
    /// for ages in world.query_mut::<&mut Age>().chunks_mut() {
    ///     ages.fill_with(|| Age(0));
    /// }
    /// ```
    pub fn chunks_mut(&mut self) -> impl Iterator<Item = D::Slices<'_>> {
        // SAFETY: the query's access is borrowed exclusively, and no two spans share a row.
        self.spans().map(|(fetch, chunk)| unsafe {
            D::mark_all(&fetch, chunk.first, chunk.rows.clone());
            D::slices(&fetch, &chunk)
        })
    }

    /// Every row of these spans matches.
    fn spans(&self) -> impl Iterator<Item = (D::Fetch, Chunk)> {
        const {
            assert!(
                !<(D, F)>::NODE.summary().per_row(),
                "chunks are whole runs of a table, so the query cannot have a sparse component, \
                 `Added` or `Changed`. Use `iter` or `for_each`"
            );
        };
        let mut walk = Walk::new(self.context);
        std::iter::from_fn(move || walk.next::<(D, F)>(false)).map(|span: Span<'_>| {
            // SAFETY: the plan is that of `(D, F)`.
            let (fetch, _) = unsafe { span.open::<(D, F)>() };
            (fetch, Chunk { first: span.first(), entities: span.entities, rows: span.rows })
        })
    }
}
