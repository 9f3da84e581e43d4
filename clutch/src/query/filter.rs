//! Filters, which narrow a query without yielding anything. `fetch.rs` says which rows each matches.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

macro_rules! markers {
    ($($(#[$doc:meta])* $name:ident<$param:ident>;)*) => {$(
        $(#[$doc])*
        pub struct $name<$param>(PhantomData<fn() -> $param>);

        impl<$param> fmt::Debug for $name<$param> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(type_name::<Self>())
            }
        }
    )*};
}

markers! {
    /// Matches the entities that have a `C`.
    With<C>;
    /// Matches the entities that have no `C`.
    Without<C>;
    /// Matches the entities that have gained a `C` since the system last ran.
    Added<C>;
    /// Matches the entities whose `C` was added or written since the system last ran.
    ///
    /// A system does not see its own writes. Its cost is that of the rows that changed.
    Changed<C>;
    /// Matches the entities for which any filter in the tuple holds: `Or<(With<A>, With<B>)>`.
    Or<F>;
}
