//! The built-in changes, each of which is one type that implements `Change`.

mod components;
mod despawn;
mod events;
mod hierarchy;
mod resources;
mod spawn;

pub(super) use components::{Insert, Remove};
pub use despawn::Despawn;
pub(super) use events::{SendEvent, TriggerEvent};
pub use hierarchy::{Link, Unlink};
pub(super) use resources::{InsertResource, RemoveResource};
pub use spawn::Spawn;
