//! A deterministic entity component system: the same set-up and the same inputs give the same
//! world, at any thread count, on x86-64, aarch64 and wasm32, and after any rollback or load.
//!
//! ```
//! use clutch::prelude::*;
//!
//! #[derive(Component, Clone, serde::Serialize)]
//! struct Height(f32);
//!
//! #[system]
//! fn fall(mut bodies: Query<&mut Height>) {
//!     bodies.for_each(|height| height.0 -= 0.1);
//! }
//!
//! let mut world = World::new();
//! world.spawn(Height(9.0));
//! world.add_schedule(Schedule::new(Update, fall))?;
//!
//! let start = world.snapshot()?;
//! world.tick(&TickInput::new())?;
//! let checksum = world.checksum()?;
//!
//! world.restore(&start)?;
//! world.tick(&TickInput::new())?;
//! assert_eq!(world.checksum()?, checksum);
//! # Ok::<(), clutch::Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | hold entities and resources | [`World`], [`Component`](macro@Component), [`bundle!`], [`Template`] |
//! | write logic | [`system`](macro@system), [`Query`], [`SystemParam`](trait@SystemParam), [`Schedule`] |
//! | link entities, and find them by value | [`Relation`](macro@Relation), [`Relations`], [`Lookup`] |
//! | compose plugins | [`IntoSystems`], [`conditions`], [`States`](trait@States), [`World::add_observer`] |
//! | defer changes, and confine them | [`Commands`], [`Scope`], [`ScopeMut`] |
//! | roll back, and find desyncs | [`Snapshot`], [`World::checksum`], [`SyncTest`], [`WorldHasher`] |
//! | take commands from clients | [`Inbox`], [`TickInput`], [`CommandBatch`] |
//! | save and replay | `World::save`, `Recorder`, `Tape` |
//! | write netcode or tools for types that they do not know | the module `dynamic` |
//!
//! The manual is in the `docs` folder of the repository.
//!
//! # Features
//!
//! | Feature | Default | Gives |
//! |---|---|---|
//! | `parallel` | yes | Large work runs on the current rayon pool. Without it the same API runs on one thread. |
//! | `save` | yes | Saves, tapes and the module `dynamic`. |
//! | `tracing` | no | A span for each tick, stage and system. |
#![warn(missing_docs, missing_debug_implementations)]

#[macro_use]
mod tuples;

// The floors, lowest first. A module imports from those below it, or beside it without a circle.
mod access;
#[cfg(feature = "save")]
mod codec;
mod component;
mod entity;
mod error;
mod handle_hook;
mod hash;
mod map;
mod pool;
mod session_id;
mod setup;
mod sort;
mod type_names;

mod store;

mod query;
mod session;
mod template;

mod scope;

mod schedule;
mod state;
mod system;

pub mod conditions;
mod fields;
mod world;

#[cfg(feature = "save")]
pub mod dynamic;
mod replay;

pub use error::Error;
#[doc(inline)]
pub use prelude::*;
pub use session::AnyInput;
#[cfg(feature = "save")]
pub use session::EncodedCommand;
pub use setup::Setup;
pub use state::digest_of;
pub use template::Template;

/// Every public name, but for those that a game may use for types of its own ([`Error`], [`Setup`],
/// [`Template`] and the [`conditions`]), and those that only netcode needs.
pub mod prelude {
    pub use clutch_macros::{
        Bundle, Component, Event, Input, QueryData, Relation, Resource, Stage, States, SystemParam,
        SystemSet, system,
    };

    pub use crate::bundle;
    pub use crate::component::{
        Component, Event, Indexed, Input, Relation, Resource, States, Tracked, TrackedResource,
    };
    pub use crate::entity::Entity;
    pub use crate::error::{
        ApplyError, CommandError, ConnectError, Desync, EntityAccessError, Failure, FileError, RelationError,
        ScheduleError, SendError, SingleError, StateError, SystemError,
    };
    pub use crate::hash::Hash64;
    pub use crate::query::{
        Added, Changed, ChunkData, Has, Lookup, Mut, Or, Query, QueryData, QueryFilter, QueryIter,
        QueryIterMut, ReadOnlyQueryData, Relations, RelationsMut, With, Without,
    };
    pub use crate::replay::SyncTest;
    #[cfg(feature = "save")]
    pub use crate::replay::{BackgroundRecorder, Recorder, Tape};
    pub use crate::schedule::{
        Deinit, Init, IntoCondition, IntoSystems, OnEnter, OnExit, PostDeinit, PostInit, PostUpdate,
        PreDeinit, PreInit, PreUpdate, Schedule, ScheduleOutline, Stage, SystemOrSet, SystemSet, Systems,
        Update,
    };
    pub use crate::scope::{
        Applied, Command, CommandBuffer, CommandErase, Commands, Despawn, Link, Scope, ScopeMut, Spawn,
        Unlink, WorkerCommands,
    };
    pub use crate::session::{BatchIter, ClientCommand, CommandBatch, Inbox, Session, TickInput};
    pub use crate::session_id::SessionId;
    #[cfg(feature = "save")]
    pub use crate::state::save::Loaded;
    pub use crate::state::{Diff, Snapshot, WorldHasher};
    pub use crate::store::Bundle;
    pub use crate::system::{
        EventReader, EventWriter, Hierarchy, Local, On, OnAdd, OnDiscard, OnInsert, OnRelate, OnRemove,
        OnUnrelate, ParamSet, Removed, Res, ResMut, Sessions, Single, SystemParam, Tick,
    };
    pub use crate::world::World;
}

/// Makes a [`Bundle`](trait@Bundle) of any number of components and other bundles.
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// # #[derive(Component)] struct Flying;
/// World::new().spawn(bundle!["dragon", Health(500), Flying]);
/// ```
#[macro_export]
macro_rules! bundle {
    ($a:expr, $b:expr, $c:expr, $d:expr, $e:expr, $f:expr, $g:expr, $h:expr, $($rest:expr),+ $(,)?) => {
        ($a, $b, $c, $d, $e, $f, $g, $h, $crate::bundle![$($rest),+])
    };
    ($($part:expr),* $(,)?) => {
        ($($part,)*)
    };
}

/// What the macros' output needs. It is not part of the API, and changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use inventory::submit;
    pub use serde::Serialize;
    pub use serde::de::DeserializeOwned;

    pub use crate::access::{Access, Node, check_bundle, check_param, check_query};
    pub use crate::component::{
        Abilities, CatalogEntry, DataKind, HasIndex, Info, Key, Lacking, Probe, RecordsChanges,
        RecordsResourceChanges, Underived, required_default, requirement,
    };
    pub use crate::fields::{BundleField, FillField, Filler, ParamField, QueryField, Unconverted};
    pub use crate::query::{Mode, RowRef, Source, Term, Writes};
    pub use crate::schedule::{Label, Side, StageLabel};
    pub use crate::session::InputFns;
    pub use crate::store::BundleWriter;
    pub use crate::system::{Call, Declared, Output, Params, System, declare, with_argument};
}
