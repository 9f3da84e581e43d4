//! The loops that turn a query's rows into items, behind the safe interface of [`RawIter`].
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::data::{Chunk, ChunkData, QueryData};
use super::fetch::{QueryFilter, RowRef, Term};
use super::walk::{Walk, row_ref};
use crate::access::NodeSummary;
use crate::entity::Entity;

/// Which of a query's two kinds of item a loop yields.
pub(super) trait ItemMode<'w, D: QueryData> {
    type Item;
    const WRITES: bool;

    /// # Safety
    /// As for [`QueryData::item`].
    unsafe fn item(fetch: &D::Fetch, at: RowRef) -> Self::Item;
}

/// Yields [`QueryData::ReadItem`].
pub(super) struct Reading;

/// Yields [`QueryData::Item`].
pub(super) struct Writing;

impl<'w, D: QueryData> ItemMode<'w, D> for Reading {
    type Item = D::ReadItem<'w>;
    const WRITES: bool = false;

    #[inline]
    unsafe fn item(fetch: &D::Fetch, at: RowRef) -> Self::Item {
        // SAFETY: the caller makes the promises that `read` asks for.
        unsafe { D::read(fetch, at) }
    }
}

impl<'w, D: QueryData> ItemMode<'w, D> for Writing {
    type Item = D::Item<'w>;
    const WRITES: bool = D::NODE.summary().writes;

    #[inline]
    unsafe fn item(fetch: &D::Fetch, at: RowRef) -> Self::Item {
        // SAFETY: the caller makes the promises that `item` asks for.
        unsafe { D::item(fetch, at) }
    }
}

type Fetch<D, F> = <(D, F) as Term>::Fetch;

/// A walk that holds the access to its rows, and so can hand out the item of each row once.
pub(super) struct RawIter<'w, D: QueryData, F: QueryFilter, M> {
    walk: Walk<'w>,
    /// What is left of the current span. While it has rows, `entities` and `fetch` are those of that span.
    rows: Range<usize>,
    entities: *const Entity,
    fetch: MaybeUninit<Fetch<D, F>>,
    marker: PhantomData<fn(M) -> M>,
}

// SAFETY: it stands for references to components, which are `Send` and `Sync`.
unsafe impl<D: QueryData, F: QueryFilter, M> Send for RawIter<'_, D, F, M> {}
// SAFETY: `&self` gives no item, and only an iterator that reads can be cloned.
unsafe impl<D: QueryData, F: QueryFilter, M> Sync for RawIter<'_, D, F, M> {}

impl<'w, D: QueryData, F: QueryFilter, M: ItemMode<'w, D>> RawIter<'w, D, F, M> {
    const SUMMARY: NodeSummary = <(D, F)>::NODE.summary();
    /// Whether each row has to be tested, because a matching table may hold rows that do not match.
    const FILTERS_ROWS: bool = Self::SUMMARY.per_row();
    /// Whether `next` marks rows as written one by one, and not a span at a time. An iterator may be
    /// dropped halfway, and change filters must not see the rows that it never reached.
    const MARKS_EACH_ROW: bool = Self::FILTERS_ROWS || Self::SUMMARY.writes_tracked;

    /// # Safety
    /// The walk's plan must be that of `(D, F)`, and for `'w` the caller must hold the access to
    /// the walk's rows that the items of `M` need.
    #[inline]
    pub(super) unsafe fn new(walk: Walk<'w>) -> Self {
        Self {
            walk,
            rows: 0..0,
            entities: std::ptr::null(),
            fetch: MaybeUninit::uninit(),
            marker: PhantomData,
        }
    }

    /// Splits off the next `count` candidates of an iterator that has not begun, and says how many it took.
    pub(super) fn split_off(&mut self, count: usize) -> (Self, usize) {
        let (front, taken) = self.walk.split_off(count);
        // SAFETY: this iterator will not visit those rows, so its access to them passes to the new one.
        (unsafe { Self::new(front) }, taken)
    }

    /// How many rows are left, before any is filtered out.
    pub(super) fn candidates(&self) -> usize {
        self.rows.len() + self.walk.candidates()
    }

    #[inline(always)]
    pub(super) fn next(&mut self) -> Option<M::Item> {
        loop {
            // SAFETY: the plan is that of `(D, F)`, the fetch is that of the current span, and the
            // walk passes each row once.
            unsafe {
                if self.rows.start == self.rows.end {
                    let span = self.walk.next::<(D, F)>(M::WRITES)?;
                    let fetch = self.fetch.write(span.open::<(D, F)>());
                    if M::WRITES && !Self::MARKS_EACH_ROW {
                        D::mark_all(&fetch.0, span.first(), span.rows());
                    }
                    (self.rows, self.entities) = (span.rows(), span.entities());
                }
                let (fetch, at) = (self.fetch.assume_init_ref(), row_ref(self.entities, self.rows.start));
                self.rows.start += 1;
                if !Self::FILTERS_ROWS || <(D, F)>::matches(fetch, at) {
                    if M::WRITES && Self::MARKS_EACH_ROW {
                        D::mark(&fetch.0, at);
                    }
                    return Some(M::item(&fetch.0, at));
                }
            }
        }
    }

    pub(super) fn size_hint(&self) -> (usize, Option<usize>) {
        if self.walk.context().is_scoped() {
            return (0, None);
        }
        let candidates = self.candidates();
        (if Self::FILTERS_ROWS { 0 } else { candidates }, Some(candidates))
    }

    /// Folds every item that is left.
    #[inline(always)]
    pub(super) fn fold<A>(mut self, mut acc: A, f: &mut impl FnMut(A, M::Item) -> A) -> A {
        // SAFETY: the plan is that of `(D, F)`, the fetch is set whenever there are rows, and the
        // walk passes each row once.
        unsafe {
            while self.rows.is_empty() {
                let Some(span) = self.walk.next::<(D, F)>(false) else { return acc };
                self.fetch.write(span.open::<(D, F)>());
                (self.rows, self.entities) = (span.rows(), span.entities());
            }
            // A copy of the walk can stay in registers.
            let mut walk = self.walk;
            let (mut fetch, mut entities, mut rows) = (self.fetch.assume_init(), self.entities, self.rows);
            loop {
                if M::WRITES && !Self::FILTERS_ROWS {
                    D::mark_all(&fetch.0, row_ref(entities, rows.start), rows.clone());
                }
                acc = Self::fold_span(fetch, entities, rows, acc, f);
                let Some(span) = walk.next::<(D, F)>(false) else { return acc };
                (fetch, entities, rows) = (span.open::<(D, F)>(), span.entities(), span.rows());
            }
        }
    }

    /// Folds one span. This is the only place that calls `f`, so the compiler inlines `f` here however
    /// large it is.
    ///
    /// Inlining this function is deliberately left to the compiler. If it is small, it is copied into
    /// the AVX2 loop and vectorized there. If it is large, the AVX2 loop calls it once for each span.
    /// Forcing the copy would give `f` two callers, and a large `f` would then be called for each row.
    ///
    /// # Safety
    /// The arguments must describe a span of this iterator whose items are not handed out again.
    #[inline]
    unsafe fn fold_span<A>(
        fetch: Fetch<D, F>,
        entities: *const Entity,
        rows: Range<usize>,
        mut acc: A,
        f: &mut impl FnMut(A, M::Item) -> A,
    ) -> A {
        for row in rows {
            // SAFETY: the row is in the span, and an item is made only for a row that matches.
            unsafe {
                let at = row_ref(entities, row);
                if Self::FILTERS_ROWS {
                    if !<(D, F)>::matches(&fetch, at) {
                        continue;
                    }
                    if M::WRITES {
                        D::mark(&fetch.0, at);
                    }
                }
                acc = f(acc, M::item(&fetch.0, at));
            }
        }
        acc
    }

    /// Like `fold`, on the widest vector instructions that the processor has. Rust neither fuses
    /// nor reorders float operations, so the results are the same, bit for bit, NaNs aside.
    #[inline(always)]
    pub(super) fn fold_wide<A>(self, acc: A, f: &mut impl FnMut(A, M::Item) -> A) -> A {
        #[cfg(all(target_arch = "x86_64", not(target_feature = "avx2")))]
        if M::WRITES
            && !Self::FILTERS_ROWS
            && self.walk.context().store().vector_dispatch
            && std::arch::is_x86_feature_detected!("avx2")
        {
            // SAFETY: the processor has AVX2.
            return unsafe { self.fold_avx2(acc, f) };
        }
        self.fold(acc, f)
    }

    #[cfg(all(target_arch = "x86_64", not(target_feature = "avx2")))]
    #[target_feature(enable = "avx2")]
    fn fold_avx2<A>(self, acc: A, f: &mut impl FnMut(A, M::Item) -> A) -> A {
        self.fold(acc, f)
    }

    /// Whether the world allows the rows to be shared between threads.
    pub(super) fn may_share(&self) -> bool {
        self.walk.context().store().parallel
    }
}

impl<D: QueryData, F: QueryFilter> Clone for RawIter<'_, D, F, Reading> {
    fn clone(&self) -> Self {
        Self { rows: self.rows.clone(), ..*self }
    }
}

impl<'w, D: ChunkData, F: QueryFilter> RawIter<'w, D, F, Reading> {
    /// The rows of an iterator that has not begun, as read-only slices.
    pub(super) fn chunks(self) -> impl Iterator<Item = D::ReadSlices<'w>> {
        // SAFETY: every row of a chunk matches, and nothing writes the iterator's rows for `'w`.
        self.raw_chunks().map(|(fetch, chunk)| unsafe { D::read_slices(&fetch, &chunk) })
    }
}

impl<'w, D: ChunkData, F: QueryFilter> RawIter<'w, D, F, Writing> {
    /// The rows of an iterator that has not begun, as slices that count as written.
    pub(super) fn chunks_mut(self) -> impl Iterator<Item = D::Slices<'w>> {
        // SAFETY: every row of a chunk matches, the iterator has its rows to itself for `'w`, and no
        // two chunks share a row.
        self.raw_chunks().map(|(fetch, chunk)| unsafe {
            D::mark_all(&fetch, chunk.first, chunk.rows.clone());
            D::slices(&fetch, &chunk)
        })
    }
}

impl<D: ChunkData, F: QueryFilter, M> RawIter<'_, D, F, M> {
    /// The spans that have not been entered. The assertion ensures that all their rows match.
    fn raw_chunks(self) -> impl Iterator<Item = (D::Fetch, Chunk)> {
        const {
            assert!(
                !<(D, F)>::NODE.summary().per_row(),
                "chunks are whole runs of a table, so the query cannot have a sparse component, \
                 `Added` or `Changed`. Use `iter` or `for_each`"
            );
        };
        let mut walk = self.walk;
        // SAFETY: the plan is that of `(D, F)`, as the caller of `new` promised.
        std::iter::from_fn(move || unsafe { walk.next::<(D, F)>(false) }).map(|span| {
            // SAFETY: as above.
            let (fetch, _) = unsafe { span.open::<(D, F)>() };
            (fetch, Chunk { first: span.first(), entities: span.entities(), rows: span.rows() })
        })
    }
}
