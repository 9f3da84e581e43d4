//! Filters, which narrow a query without yielding anything.
#![allow(unsafe_code)]

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use super::fetch::{ColumnFetch, RowRef, Source, Term, leaf_term};
use crate::access::{Node, Role};
use crate::component::{Component, Tracked};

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

macro_rules! markers {
    ($($(#[$doc:meta])* $name:ident<$param:ident $(: $bound:ident)?>;)*) => {$(
        $(#[$doc])*
        pub struct $name<$param>(PhantomData<fn() -> $param>);

        impl<$param> fmt::Debug for $name<$param> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(type_name::<Self>())
            }
        }

        impl<$param> sealed::Sealed for $name<$param> {}
        $(impl<C: $bound> QueryFilter for $name<C> {})?
    )*};
}

markers! {
    /// Matches the entities that have a `C`.
    With<C: Component>;
    /// Matches the entities that have no `C`.
    Without<C: Component>;
    /// Matches the entities that have gained a `C` since the system last ran.
    Added<C: Tracked>;
    /// Matches the entities whose `C` was added or written since the system last ran.
    ///
    /// A system does not see its own writes. Its cost is that of the rows that changed.
    Changed<C: Tracked>;
    /// Matches the entities for which any filter in the tuple holds: `Or<(With<A>, With<B>)>`.
    Or<F>;
}

leaf_term!(With<C> where C: Component, With, |column, at| column.find::<C>(at).is_some());
leaf_term!(Without<C> where C: Component, Without, |column, at| column.find::<C>(at).is_none());
leaf_term!(Added<C> where C: Tracked, Added, |column, at| column.is_new::<C>(at, Role::Added));
leaf_term!(Changed<C> where C: Tracked, Changed, |column, at| column.is_new::<C>(at, Role::Changed));

macro_rules! tuple_filter {
    ($($part:ident $index:tt),*) => {
        impl<$($part),*> sealed::Sealed for ($($part,)*) {}
        impl<$($part: QueryFilter),*> QueryFilter for ($($part,)*) {}
        impl<$($part: QueryFilter),*> QueryFilter for Or<($($part,)*)> {}

        // SAFETY: it opens what the tuple does.
        #[allow(unused_variables)]
        unsafe impl<$($part: QueryFilter),*> Term for Or<($($part,)*)> {
            const NODE: Node = Node::Any(&[$($part::NODE),*]);
            type Fetch = ($($part::Fetch,)*);

            #[inline(always)]
            unsafe fn open(source: &mut Source<'_>) -> Self::Fetch {
                // SAFETY: the same contract.
                unsafe { <($($part,)*)>::open(source) }
            }

            #[inline(always)]
            unsafe fn matches(fetch: &Self::Fetch, at: RowRef) -> bool {
                // SAFETY: the same contract.
                false $(|| unsafe { $part::matches(&fetch.$index, at) })*
            }
        }
    };
}

for_each_tuple!(tuple_filter);
