//! The macros of clutch. Depend on `clutch`, which re-exports them.
//!
//! Each has one module, which parses, validates and then expands. They emit little: the checks and
//! the logic live in the runtime, behind `clutch::__private`.

mod attr;
mod borrowed;
mod bundle;
mod data;
mod fields;
mod labels;
mod probe;
mod query_data;
mod requires;
mod serde_attr;
mod states;
mod system;
mod system_param;
mod tokens;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

fn derive(
    input: TokenStream,
    expand: impl FnOnce(&DeriveInput) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    expand(&parse_macro_input!(input)).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a type a component.
///
/// It finds out by itself whether the type is `Clone`, `Serialize`, `DeserializeOwned` and `Debug`.
/// Options go in `#[component(..)]`:
///
/// | Option | Meaning |
/// |---|---|
/// | `name = ".."` | The stable name, which order, checksums and saves go by. The default is the identifier. |
/// | `sparse` | Stored beside the tables, so that adding or removing it moves no row. |
/// | `tracked` | Allows `Added`, `Changed` and `Removed`. |
/// | `transient` | Not simulation state. Implies `sparse`. |
/// | `indexed` | Allows a `Lookup`, which finds entities by value. The type must be `Ord` and `Clone`. |
/// | `requires(A, B = value)` | Every spawn and insert of it also adds those of these that are absent, at any depth, with `Default` where no value is given. |
/// | `by_name` | The checksum folds field names and the kinds of scalars too, which is slower. Give it to a type that holds an `untagged` enum, or a field with `skip_serializing_if`. It is set for you where those are on the type itself, unless the test is `is_none` or `is_empty`. |
/// | `clone`, `serde` | For a generic type, where they cannot be detected: it is a component only where it has them. |
/// | `crate = path` | Where `clutch` is, if it is renamed or re-exported. Every macro trusts the path to be clutch itself. |
///
/// ```
/// # use clutch::prelude::*;
/// #[derive(Component, Clone)]
/// #[component(name = "hp", tracked)]
/// struct Health(u32);
/// ```
#[proc_macro_derive(Component, attributes(component))]
pub fn component(input: TokenStream) -> TokenStream {
    derive(input, |input| Ok(data::derive(input, data::DataKind::Component)))
}

/// Makes a type a resource.
///
/// `#[resource(..)]` takes `name`, `transient`, `by_name`, `clone`, `serde` and `crate`, as a
/// [`Component`](macro@Component) does, and `tracked`, which gives its `Res` and `ResMut` an `is_changed()`.
/// Simulation systems may use a transient resource, but it must then be constant or be rebuilt in each tick.
///
/// ```
/// # use clutch::prelude::*;
/// #[derive(Resource, Clone)]
/// struct Gravity(f32);
/// ```
#[proc_macro_derive(Resource, attributes(resource))]
pub fn resource(input: TokenStream) -> TokenStream {
    derive(input, |input| Ok(data::derive(input, data::DataKind::Resource)))
}

/// Makes a type an event.
///
/// `#[event(..)]` takes `name`, `transient`, `by_name`, `clone`, `serde` and `crate`, as a
/// [`Component`](macro@Component) does. Simulation systems may send a transient event, but not read it.
///
/// ```
/// # use clutch::prelude::*;
/// #[derive(Event, Clone)]
/// struct Hit { target: Entity, damage: u32 }
/// ```
#[proc_macro_derive(Event, attributes(event))]
pub fn event(input: TokenStream) -> TokenStream {
    derive(input, |input| Ok(data::derive(input, data::DataKind::Event)))
}

/// Makes a type a client command. It must be `Clone`, and tapes need serde.
///
/// `#[input(..)]` takes `name`, `by_name`, `clone`, `serde` and `crate`, as a
/// [`Component`](macro@Component) does, and one of:
///
/// | Option | Meaning |
/// |---|---|
/// | `per_tick = N` | A session may send `N` between drains. The default is 64. |
/// | `latest_per_session` | Each one replaces the session's last, and is never refused. |
///
/// ```
/// # use clutch::prelude::*;
/// #[derive(Input, Clone)]
/// #[input(per_tick = 16)]
/// struct Fire { weapon: u8 }
/// ```
#[proc_macro_derive(Input, attributes(input))]
pub fn input(input: TokenStream) -> TokenStream {
    derive(input, |input| Ok(data::derive(input, data::DataKind::Input)))
}

/// Makes a type a relation: the value of edges from sources to targets, many to many.
///
/// `#[relation(..)]` takes `name`, `by_name`, `clone`, `serde` and `crate`, as a [`Component`](macro@Component)
/// does, and:
///
/// | Option | Meaning |
/// |---|---|
/// | `exclusive` | A new target replaces the source's old one. With `symmetric`, both old partners go. |
/// | `symmetric` | One edge is seen alike from both ends. It cannot be `acyclic`. |
/// | `acyclic` | An edge that would close a cycle is refused. |
/// | `cascade` | Despawning a target despawns its sources. |
///
/// ```
/// # use clutch::prelude::*;
/// #[derive(Relation, Clone)]
/// #[relation(exclusive, acyclic, cascade)]
/// struct OwnedBy { slot: u8 }
/// ```
#[proc_macro_derive(Relation, attributes(relation))]
pub fn relation(input: TokenStream) -> TokenStream {
    derive(input, |input| Ok(data::derive(input, data::DataKind::Relation)))
}

/// Makes a struct of components, or of other bundles, a bundle. A `PhantomData` field is passed over.
/// `#[bundle(crate = path)]` says where `clutch` is.
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// #[derive(Bundle)]
/// struct Monster { name: String, health: Health }
/// ```
#[proc_macro_derive(Bundle, attributes(bundle))]
pub fn bundle(input: TokenStream) -> TokenStream {
    derive(input, bundle::derive)
}

/// Makes a struct of query items a query item. `#[query_data(crate = path)]` says where `clutch` is.
///
/// Each field that borrows must do so for a lifetime of the struct: `&'static T` does not compile. A
/// field may also be a `PhantomData`, or a type parameter that stands for another query item. If such a
/// parameter has trait bounds, name `QueryData` or `ReadOnlyQueryData` among them.
///
/// If it has mutable fields, the read-only methods of a query yield a twin struct, with the same
/// field names and `&T` in their place.
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Velocity(f32);
/// #[derive(QueryData)]
/// struct Body<'a> { entity: Entity, position: &'a mut Position, velocity: &'a Velocity }
///
/// #[system]
/// fn movement(mut bodies: Query<Body>) {
///     bodies.for_each(|body| body.position.0 += body.velocity.0);
/// }
/// ```
#[proc_macro_derive(QueryData, attributes(query_data))]
pub fn query_data(input: TokenStream) -> TokenStream {
    derive(input, query_data::derive)
}

/// Makes a struct of system parameters a system parameter. `#[system_param(crate = path)]` says where
/// `clutch` is.
///
/// A field may also be a `PhantomData`, or a type parameter that stands for another system parameter.
/// If such a parameter has trait bounds, name `SystemParam` among them.
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Component)] struct Enemy;
/// # #[derive(Resource)] struct Quota(usize);
/// #[derive(SystemParam)]
/// struct Spawner<'a> { commands: Commands<'a>, enemies: Query<'a, &'a Enemy>, quota: Res<'a, Quota> }
///
/// #[system]
/// fn refill(spawner: Spawner) {
///     for _ in spawner.enemies.count()..spawner.quota.0 {
///         spawner.commands.spawn(Enemy);
///     }
/// }
/// ```
#[proc_macro_derive(SystemParam, attributes(system_param))]
pub fn system_param(input: TokenStream) -> TokenStream {
    derive(input, system_param::derive)
}

/// Makes a struct a stage, or each variant of an enum. Fields may only be markers, such as `PhantomData`.
///
/// `#[stage(after = ..)]` or `#[stage(before = ..)]` attaches it to another stage, so that it runs
/// whenever that one does. `name = ".."` sets its stable name, and `crate = path` says where
/// `clutch` is.
///
/// ```
/// # use clutch::prelude::*;
/// #[derive(Stage)]
/// #[stage(after = Update)]
/// struct Physics;
/// ```
#[proc_macro_derive(Stage, attributes(stage))]
pub fn stage(input: TokenStream) -> TokenStream {
    derive(input, labels::stage)
}

/// Makes a struct a set of systems, or each variant of an enum. Fields may only be markers, such as
/// `PhantomData`. `#[system_set(crate = path)]` says where `clutch` is.
///
/// ```
/// # use clutch::prelude::*;
/// # #[system] fn aim() {}
/// #[derive(SystemSet)]
/// enum Combat { Aiming, Damage }
///
/// let schedule = Schedule::new(Update, aim.in_set(Combat::Aiming).before(Combat::Damage));
/// ```
#[proc_macro_derive(SystemSet, attributes(system_set))]
pub fn system_set(input: TokenStream) -> TokenStream {
    derive(input, labels::set)
}

/// Makes a fieldless enum a state, and with that a resource. It must also be `Copy`, `PartialEq` and serde.
///
/// `#[states(..)]` takes `name`, `tracked` and `crate`, as a [`Resource`](macro@Resource) does.
///
/// ```
/// # use clutch::prelude::*;
/// # use serde::{Deserialize, Serialize};
/// #[derive(States, Clone, Copy, PartialEq, Serialize, Deserialize)]
/// enum Weather { Clear, Storm }
///
/// World::new().add_state(Weather::Clear);
/// ```
#[proc_macro_derive(States, attributes(states))]
pub fn states(input: TokenStream) -> TokenStream {
    derive(input, states::derive)
}

/// Makes a function a system.
///
/// It may take any number of system parameters, and return `()`, a `Result<(), E>`, or `bool` to be
/// a condition. Parameters that could alias are a compile error. The function is then run through a
/// world, and not called.
///
/// Parameters that are marked `#[arg]` come first, and are given when it is scheduled: `#[system] fn
/// spawner(#[arg] count: u32, commands: Commands)` is listed as `spawner(30)`. They are `Clone + Serialize +
/// Send + Sync`, each run gets a clone, and their values are part of the set-up.
///
/// `#[system(name = "..")]` sets the stable name, which saves and checksums go by; the default is
/// the function's. `crate = path` says where `clutch` is.
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Component)] struct Health(i32);
/// #[system]
/// fn reap(commands: Commands, units: Query<(Entity, &Health)>) {
///     for (entity, health) in &units {
///         if health.0 <= 0 {
///             commands.despawn(entity);
///         }
///     }
/// }
/// World::new().run_system(reap)?;
/// # Ok::<(), clutch::Error>(())
/// ```
#[proc_macro_attribute]
pub fn system(arguments: TokenStream, item: TokenStream) -> TokenStream {
    system::attribute(arguments.into(), item.into()).into()
}
