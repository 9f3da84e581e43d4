//! The iterators over a query's items.

use std::fmt;
use std::iter::FusedIterator;

use super::data::QueryData;
use super::fetch::QueryFilter;
use super::raw_iter::{RawIter, Reading, Writing};

macro_rules! iterator {
    ($(#[$doc:meta])* $name:ident, $mode:ident, $item:ident) => {
        $(#[$doc])*
        #[must_use = "iterators do nothing unless consumed"]
        pub struct $name<'w, D: QueryData, F: QueryFilter = ()>(pub(super) RawIter<'w, D, F, $mode>);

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
        Self(self.0.clone())
    }
}
