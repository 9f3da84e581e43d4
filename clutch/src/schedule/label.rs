//! What `before`, `after` and `in_set` name: a set, or the function of a system.

use std::any::{TypeId, type_name};
use std::fmt;

use crate::system::{Definition, System};
use crate::type_names::without_paths;

/// Names a group of systems, so that others can be ordered against it without knowing its members.
/// Implement it with [`#[derive(SystemSet)]`](macro@crate::SystemSet).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system set",
    label = "not a set",
    note = "add `#[derive(SystemSet)]` to a unit struct or a fieldless enum"
)]
pub trait SystemSet {
    #[doc(hidden)]
    fn set_label(&self) -> Label;
}

/// The identity of a set, or of a system's function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// The type of a set. A function has none.
    set: Option<TypeId>,
    /// The name of a set, or the compiler's path of a function with its generic arguments.
    name: &'static str,
}

impl Label {
    /// The set `name` of the type `T`.
    pub const fn of<T: 'static>(name: &'static str) -> Self {
        Self { set: Some(TypeId::of::<T>()), name }
    }

    pub(super) fn of_system(definition: &Definition) -> Self {
        Self { set: None, name: definition.function() }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.set {
            Some(_) => f.write_str(self.name),
            None => f.write_str(&without_paths(self.name)),
        }
    }
}

mod sealed {
    pub trait Sealed<Marker> {}

    #[derive(Debug)]
    pub enum Set {}
}

/// What [`before`](crate::IntoSystems::before) and [`after`](crate::IntoSystems::after) take: a
/// [`SystemSet`](trait@SystemSet), or a system with or without its arguments. It is sealed, and `Marker`
/// is always inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a system nor a set",
    label = "cannot be ordered against",
    note = "name one `#[system]` function, or a type with `#[derive(SystemSet)]`; for several, chain the calls"
)]
pub trait SystemOrSet<Marker>: sealed::Sealed<Marker> {
    #[doc(hidden)]
    fn into_label(self) -> Label;
}

impl<S: SystemSet> sealed::Sealed<sealed::Set> for S {}

#[diagnostic::do_not_recommend]
impl<S: SystemSet> SystemOrSet<sealed::Set> for S {
    fn into_label(self) -> Label {
        self.set_label()
    }
}

impl<K> sealed::Sealed<Self> for System<K> {}

#[diagnostic::do_not_recommend]
impl<K> SystemOrSet<Self> for System<K> {
    fn into_label(self) -> Label {
        Label::of_system(&self.0)
    }
}

macro_rules! functions {
    () => {
        impl<K, F: FnOnce() -> System<K>> sealed::Sealed<fn() -> K> for F {}

        // It is called, because it may be a pointer, whose type does not say which function it is.
        #[diagnostic::do_not_recommend]
        impl<K, F: FnOnce() -> System<K>> SystemOrSet<fn() -> K> for F {
            fn into_label(self) -> Label {
                self().into_label()
            }
        }
    };
    ($($argument:ident $index:tt),+) => {
        impl<Kind, Function, $($argument),+> sealed::Sealed<fn($($argument),+) -> Kind> for Function
        where
            Function: FnOnce($($argument),+) -> System<Kind>,
        {
        }

        #[diagnostic::do_not_recommend]
        impl<Kind, Function, $($argument),+> SystemOrSet<fn($($argument),+) -> Kind> for Function
        where
            Function: FnOnce($($argument),+) -> System<Kind>,
        {
            fn into_label(self) -> Label {
                Label { set: None, name: type_name::<Function>() }
            }
        }
    };
}

for_each_tuple!(functions);
