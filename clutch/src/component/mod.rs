//! The kinds of data that a world holds, and what it knows about each type.

pub(crate) mod catalog;
mod derived;
mod erased;
mod info;
mod probe;

pub use catalog::{CatalogEntry, DataKind};
pub use derived::Underived;
pub(crate) use erased::AnyRef;
pub use info::{Info, Key, Requirement, TypeInfo};
pub(crate) use info::{RelationRules, plain};
pub use probe::{Abilities, Lacking, Probe};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::entity::Entity;

/// Data that entities carry. Implement it with [`#[derive(Component)]`](macro@crate::Component).
///
/// `&'static str` and `String` are components too. Only `String` can be loaded from a save.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    label = "not a component",
    note = "add `#[derive(Component)]` to the type, or wrap it in a struct of your own that has it",
    note = "a tuple is a bundle, which can be spawned and inserted; components are read and removed one at a time"
)]
pub trait Component: Sized + Send + Sync + 'static {
    #[doc(hidden)]
    const INFO: &'static Info<Self>;
}

/// A component whose additions, changes and removals are recorded. Implement it with
/// `#[component(tracked)]`. It is sealed.
#[diagnostic::on_unimplemented(
    message = "changes to `{Self}` are not tracked",
    label = "`Added`, `Changed` and `Removed` need a tracked component",
    note = "add `#[component(tracked)]` to the type"
)]
pub trait Tracked: Component + RecordsChanges {}

/// Seals [`Tracked`]. The derive implements it where it also turns the recording on.
#[diagnostic::on_unimplemented(
    message = "`Tracked` cannot be implemented by hand, since nothing would record the changes to `{Self}`",
    label = "not recorded",
    note = "remove this impl, and add `#[component(tracked)]` to the type"
)]
pub trait RecordsChanges {}

/// A component whose entities a [`Lookup`](crate::Lookup) finds by value. Implement it with
/// `#[component(indexed)]`. It is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an indexed component",
    label = "`Lookup` needs an indexed component",
    note = "add `#[component(indexed)]` to the type, which must be `Ord` and `Clone`"
)]
pub trait Indexed: Component + Ord + Clone + HasIndex {}

/// Seals [`Indexed`].
#[diagnostic::on_unimplemented(
    message = "`Indexed` cannot be implemented by hand",
    note = "remove this impl, and add `#[component(indexed)]` to the type"
)]
pub trait HasIndex {}

/// The value of an edge from one entity to another. Implement it with
/// [`#[derive(Relation)]`](macro@crate::Relation).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a relation",
    label = "not a relation",
    note = "add `#[derive(Relation)]` to the type; an edge is made with `relate(source, value, target)`"
)]
pub trait Relation: Sized + Send + Sync + 'static {
    #[doc(hidden)]
    const INFO: &'static Info<Self>;
}

/// Data of which a world holds at most one. Implement it with
/// [`#[derive(Resource)]`](macro@crate::Resource).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a resource",
    label = "not a resource",
    note = "add `#[derive(Resource)]` to the type; to reach a component, use a `Query`"
)]
pub trait Resource: Sized + Send + Sync + 'static {
    #[doc(hidden)]
    const INFO: &'static Info<Self>;
}

/// A resource whose changes are recorded. Implement it with `#[resource(tracked)]`. It is sealed.
#[diagnostic::on_unimplemented(
    message = "changes to the resource `{Self}` are not tracked",
    label = "`is_changed` and `resource_changed` need a tracked resource",
    note = "add `#[resource(tracked)]` to the type"
)]
pub trait TrackedResource: Resource + RecordsResourceChanges {}

/// Seals [`TrackedResource`], as [`RecordsChanges`] does for components.
#[diagnostic::on_unimplemented(
    message = "`TrackedResource` cannot be implemented by hand, since nothing would record the changes to `{Self}`",
    label = "not recorded",
    note = "remove this impl, and add `#[resource(tracked)]` to the type"
)]
pub trait RecordsResourceChanges {}

/// The phases of a game, such as a lobby and play. Implement it with
/// [`#[derive(States)]`](macro@crate::States), and start it with
/// [`World::add_state`](crate::World::add_state).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a state",
    label = "not a state",
    note = "add `#[derive(States, Clone, Copy, PartialEq, Serialize, Deserialize)]` to a fieldless enum"
)]
pub trait States: Resource + Copy + PartialEq + Serialize + DeserializeOwned {
    #[doc(hidden)]
    fn variant_name(self) -> &'static str;
}

/// A message between systems. Implement it with [`#[derive(Event)]`](macro@crate::Event).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an event",
    label = "not an event",
    note = "add `#[derive(Event)]` to the type"
)]
pub trait Event: Sized + Send + Sync + 'static {
    #[doc(hidden)]
    const INFO: &'static Info<Self>;
}

/// A command from a client. Implement it with [`#[derive(Input, Clone)]`](macro@crate::Input).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a client command",
    label = "not an `Input`",
    note = "add `#[derive(Input, Clone)]` to the type"
)]
pub trait Input: Clone + Send + Sync + 'static {
    #[doc(hidden)]
    const INFO: &'static Info<Self>;
    /// How many one session may send per tick; `None` keeps only the latest.
    #[doc(hidden)]
    const PER_TICK: Option<u32>;
}

/// A required component that has no value given for it.
#[diagnostic::on_unimplemented(
    message = "the required component `{Self}` has no `Default`",
    label = "no value is given",
    note = "derive `Default` for it, or give a value, as in `requires(Health = Health(100))`"
)]
pub trait RequiredDefault: Default {}

#[diagnostic::do_not_recommend]
impl<C: Default> RequiredDefault for C {}

/// The value of a requirement that gives none.
pub fn required_default<C: RequiredDefault>() -> C {
    C::default()
}

/// Checks that the closure of a requirement makes a component of the type that it names.
pub const fn requirement<C: Component, F: Fn() -> C>(make: F) -> F {
    make
}

/// Names a `Local` inside a tuple or a `ParamSet`, where no macro can probe its type.
pub(crate) const NESTED_LOCAL: &str = "nested Local";

/// Registers a type that cannot carry a derive.
macro_rules! built_in {
    ($ty:ty, $name:literal, $deserialize:expr) => {{
        let abilities = Abilities::new(
            Probe::<$ty>::COPY,
            Probe::<$ty>::CLONE,
            Probe::<$ty>::SERIALIZE,
            $deserialize,
            Probe::<$ty>::DEBUG,
        );
        Info::new($name, Key::exact($name), abilities)
    }};
}

impl Component for &'static str {
    const INFO: &'static Info<Self> = &built_in!(Self, "str", <Probe<Self> as Lacking<Self>>::DESERIALIZE);
}

impl Component for String {
    const INFO: &'static Info<Self> = &built_in!(Self, "String", Probe::<Self>::DESERIALIZE);
}

inventory::submit!(CatalogEntry::new(DataKind::Component, <&str as Component>::INFO));
inventory::submit!(CatalogEntry::new(DataKind::Component, <String as Component>::INFO));

/// Lists of handles are stored in columns like any other data.
pub(crate) const ENTITY: &TypeInfo = {
    const INFO: &Info<Entity> = &built_in!(Entity, "Entity", Probe::<Entity>::DESERIALIZE);
    INFO.erased()
};
