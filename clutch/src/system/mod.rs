//! Systems and their parameters.

mod definition;
mod events;
mod group;
mod hierarchy;
mod param;
mod prepared;
mod resource;
mod tick;

pub use definition::{Action, Condition, Output, System};
pub use events::{EventReader, EventWriter, Removed};
pub use group::ParamSet;
pub use hierarchy::Hierarchy;
pub use param::{Params, SystemParam};
pub use resource::{Local, Res, ResMut};
pub use tick::{Sessions, Tick};

pub(crate) use definition::{Definition, SystemKind};
pub(crate) use prepared::Prepared;
