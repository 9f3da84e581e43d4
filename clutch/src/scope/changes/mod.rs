//! The built-in changes, each of which is one type that implements `Change`.

mod components;
mod despawn;
mod events;
mod hierarchy;
mod relations;
mod resources;
mod spawn;
mod whole_tables;

pub(super) use components::{Insert, Remove, RemoveBundle};
pub use despawn::Despawn;
pub(super) use events::{SendEvent, TriggerEvent};
pub use hierarchy::{Link, Unlink};
pub(super) use relations::{Relate, Unrelate};
pub(super) use resources::{InsertResource, RemoveResource};
pub use spawn::Spawn;
pub(super) use spawn::SpawnTemplate;
pub(super) use whole_tables::{DespawnAll, InsertAll, Matches, RemoveAll};
