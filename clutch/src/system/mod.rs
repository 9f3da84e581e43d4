//! Systems and their parameters.

mod arguments;
mod call;
mod events;
mod hierarchy;
mod output;
mod param;
mod resource;
mod rules;
mod single;
mod tick;
mod trigger;

pub use call::{Call, System, with_argument};
pub use events::{EventReader, EventWriter, Removed};
pub use hierarchy::Hierarchy;
pub use output::{Action, Output, Predicate};
pub use param::{Declared, ParamSet, Params, SystemParam, declare};
pub use resource::{Local, Res, ResMut};
pub use single::Single;
pub use tick::{Sessions, Tick};
pub use trigger::{On, OnAdd, OnDiscard, OnInsert, OnRelate, OnRemove, OnUnrelate};

pub(crate) use call::{Definition, Prepared, Valid};
pub(crate) use output::Outcome;
pub(crate) use resource::{Entered, Exists};
pub(crate) use rules::{Place, SystemKind};
