//! Systems and their parameters.

mod call;
mod events;
mod hierarchy;
mod output;
mod param;
mod resource;
mod rules;
mod tick;
mod trigger;

pub use call::{Call, System};
pub use events::{EventReader, EventWriter, Removed};
pub use hierarchy::Hierarchy;
pub use output::{Action, Condition, Output};
pub use param::{Declared, ParamSet, Params, SystemParam, declare};
pub use resource::{Local, Res, ResMut};
pub use tick::{Sessions, Tick};
pub use trigger::{On, OnAdd, OnDiscard, OnInsert, OnRemove};

pub(crate) use call::{Definition, Prepared, Valid};
pub(crate) use output::Outcome;
pub(crate) use rules::{Place, SystemKind};
