//! The loops over a query's rows.
#![allow(unsafe_code)]

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::data::QueryData;
use super::fetch::{RowRef, Term};
use super::filter::QueryFilter;
use super::walk::{Walk, at};
use crate::access::NodeSummary;
use crate::entity::Entity;
use crate::store::NONE;

/// Which of a query's two kinds of item a loop yields.
pub(super) trait ItemMode<'w, D: QueryData> {
    type Item;
    const WRITES: bool;

    /// # Safety
    /// As for [`QueryData::item`].
    unsafe fn lend(fetch: &D::Fetch, at: RowRef) -> Self::Item;
}

pub(super) struct Reading;
pub(super) struct Writing;

impl<'w, D: QueryData> ItemMode<'w, D> for Reading {
    type Item = D::ReadItem<'w>;
    const WRITES: bool = false;

    #[inline(always)]
    unsafe fn lend(fetch: &D::Fetch, at: RowRef) -> Self::Item {
        // SAFETY: the same contract.
        unsafe { D::read(fetch, at) }
    }
}

impl<'w, D: QueryData> ItemMode<'w, D> for Writing {
    type Item = D::Item<'w>;
    const WRITES: bool = D::NODE.summary().writes;

    #[inline(always)]
    unsafe fn lend(fetch: &D::Fetch, at: RowRef) -> Self::Item {
        // SAFETY: the same contract.
        unsafe { D::item(fetch, at) }
    }
}

type Fetch<D, F> = <(D, F) as Term>::Fetch;

/// A walk with the right to lend the items of its rows, each once.
pub(super) struct RawIter<'w, D: QueryData, F: QueryFilter, L> {
    walk: Walk<'w>,
    /// What is left of the current span. The next two are set while it has rows.
    rows: Range<usize>,
    entities: *const Entity,
    fetch: MaybeUninit<Fetch<D, F>>,
    marker: PhantomData<fn(L) -> L>,
}

// SAFETY: it stands for references to components, which are `Send` and `Sync`.
unsafe impl<D: QueryData, F: QueryFilter, L> Send for RawIter<'_, D, F, L> {}
// SAFETY: nothing is lent through `&self`.
unsafe impl<D: QueryData, F: QueryFilter, L> Sync for RawIter<'_, D, F, L> {}

impl<'w, D: QueryData, F: QueryFilter, L: ItemMode<'w, D>> RawIter<'w, D, F, L> {
    const SUMMARY: NodeSummary = <(D, F)>::NODE.summary();
    const FILTERS_ROWS: bool = Self::SUMMARY.per_row();
    /// An iterator may be dropped halfway, so it must not mark a tracked row before it gets there.
    const STEPS_MARK: bool = Self::FILTERS_ROWS || Self::SUMMARY.writes_tracked;

    /// # Safety
    /// The walk's plan must be that of `(D, F)`, and for `'w` the caller must hold the access that
    /// `L` lends to the walk's rows.
    #[inline(always)]
    pub(super) unsafe fn new(walk: Walk<'w>) -> Self {
        Self {
            walk,
            rows: 0..0,
            entities: std::ptr::null(),
            fetch: MaybeUninit::uninit(),
            marker: PhantomData,
        }
    }

    /// Splits off the next `count` candidates of a loan that has not begun, and says how many.
    pub(super) fn split_off(&mut self, count: usize) -> (Self, usize) {
        let (front, taken) = self.walk.split_off(count);
        // SAFETY: these rows are no longer part of this loan.
        (unsafe { Self::new(front) }, taken)
    }

    pub(super) fn candidates(&self) -> usize {
        self.rows.len() + self.walk.candidates()
    }

    #[inline(always)]
    fn next(&mut self) -> Option<L::Item> {
        loop {
            // SAFETY: the plan is that of `(D, F)`, the fetch is that of the current span, and the
            // walk passes each row once.
            unsafe {
                if self.rows.start == self.rows.end {
                    let span = self.walk.next::<(D, F)>(L::WRITES)?;
                    let fetch = self.fetch.write(span.open::<(D, F)>());
                    if L::WRITES && !Self::STEPS_MARK {
                        D::mark_all(&fetch.0, span.first(), span.rows.clone());
                    }
                    (self.rows, self.entities) = (span.rows, span.entities);
                }
                let (fetch, at) = (self.fetch.assume_init_ref(), at(self.entities, self.rows.start));
                self.rows.start += 1;
                if !Self::FILTERS_ROWS || <(D, F)>::matches(fetch, at) {
                    if L::WRITES && Self::STEPS_MARK {
                        D::mark(&fetch.0, at);
                    }
                    return Some(L::lend(&fetch.0, at));
                }
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.walk.context.root != NONE {
            return (0, None);
        }
        let candidates = self.candidates();
        (if Self::FILTERS_ROWS { 0 } else { candidates }, Some(candidates))
    }

    /// Folds every item that is left.
    #[inline(always)]
    fn fold<A>(mut self, mut acc: A, f: &mut impl FnMut(A, L::Item) -> A) -> A {
        // SAFETY: as in `next`.
        unsafe {
            while self.rows.is_empty() {
                let Some(span) = self.walk.next::<(D, F)>(false) else { return acc };
                self.fetch.write(span.open::<(D, F)>());
                (self.rows, self.entities) = (span.rows, span.entities);
            }
            let (mut fetch, mut entities, mut rows) = (self.fetch.assume_init(), self.entities, self.rows);
            loop {
                if L::WRITES && !Self::FILTERS_ROWS {
                    D::mark_all(&fetch.0, at(entities, rows.start), rows.clone());
                }
                acc = Self::fold_span(fetch, entities, rows, acc, f);
                let Some(span) = self.walk.next::<(D, F)>(false) else { return acc };
                (fetch, entities, rows) = (span.open::<(D, F)>(), span.entities, span.rows);
            }
        }
    }

    /// The only call of `f`, so the compiler inlines `f` here however large it is.
    ///
    /// This function is in turn only a hint. While it is small it is compiled into the wide loop
    /// too. When it is large, the wide loop calls this copy once for each span, which is never
    /// slower than having no wide loop. Were `f` called from both, it would be called for each row.
    ///
    /// # Safety
    /// The arguments must be those of a span of this loan, whose rows are not lent again.
    #[inline]
    unsafe fn fold_span<A>(
        fetch: Fetch<D, F>,
        entities: *const Entity,
        rows: Range<usize>,
        mut acc: A,
        f: &mut impl FnMut(A, L::Item) -> A,
    ) -> A {
        for row in rows {
            // SAFETY: the row is in the span, and an item is lent only if it matches.
            unsafe {
                let at = at(entities, row);
                if Self::FILTERS_ROWS {
                    if !<(D, F)>::matches(&fetch, at) {
                        continue;
                    }
                    if L::WRITES {
                        D::mark(&fetch.0, at);
                    }
                }
                acc = f(acc, L::lend(&fetch.0, at));
            }
        }
        acc
    }

    /// Like `fold`, on the widest vector instructions that the processor has. Rust neither fuses
    /// nor reorders float operations, so the results are the same, bit for bit, NaNs aside.
    #[inline(always)]
    pub(super) fn fold_wide<A>(self, acc: A, f: &mut impl FnMut(A, L::Item) -> A) -> A {
        #[cfg(all(target_arch = "x86_64", not(target_feature = "avx2")))]
        if L::WRITES
            && !Self::FILTERS_ROWS
            && self.walk.context.store.vector_dispatch
            && std::arch::is_x86_feature_detected!("avx2")
        {
            // SAFETY: the processor has AVX2.
            return unsafe { self.fold_avx2(acc, f) };
        }
        self.fold(acc, f)
    }

    #[cfg(all(target_arch = "x86_64", not(target_feature = "avx2")))]
    #[target_feature(enable = "avx2")]
    fn fold_avx2<A>(self, acc: A, f: &mut impl FnMut(A, L::Item) -> A) -> A {
        self.fold(acc, f)
    }

    pub(super) fn may_share(&self) -> bool {
        self.walk.context.store.parallel
    }
}

macro_rules! iterator {
    ($(#[$doc:meta])* $name:ident, $lend:ident, $item:ident) => {
        $(#[$doc])*
        #[must_use = "iterators do nothing unless consumed"]
        pub struct $name<'w, D: QueryData, F: QueryFilter = ()>(pub(super) RawIter<'w, D, F, $lend>);

        impl<'w, D: QueryData, F: QueryFilter> Iterator for $name<'w, D, F> {
            type Item = D::$item<'w>;

            #[inline(always)]
            fn next(&mut self) -> Option<Self::Item> {
                self.0.next()
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                self.0.size_hint()
            }

            #[inline]
            fn fold<A, G: FnMut(A, Self::Item) -> A>(self, init: A, mut f: G) -> A {
                self.0.fold(init, &mut f)
            }
        }

        impl<D: QueryData, F: QueryFilter> FusedIterator for $name<'_, D, F> {}

        impl<D: QueryData, F: QueryFilter> fmt::Debug for $name<'_, D, F> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

iterator! {
    /// The read-only items of a query, from [`Query::iter`](super::Query::iter).
    QueryIter, Reading, ReadItem
}

iterator! {
    /// The items of a query, from [`Query::iter_mut`](super::Query::iter_mut).
    QueryIterMut, Writing, Item
}

impl<D: QueryData, F: QueryFilter> Clone for QueryIter<'_, D, F> {
    fn clone(&self) -> Self {
        Self(RawIter { rows: self.0.rows.clone(), ..self.0 })
    }
}
