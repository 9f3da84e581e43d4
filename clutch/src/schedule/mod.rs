//! Stages, the systems in them, and the executor.

mod condition;
mod executor;
mod graph;
mod label;
mod lines;
mod observers;
mod order;
mod outline;
#[cfg(feature = "parallel")]
mod pacing;
#[cfg(feature = "parallel")]
mod parallel;
mod scheduled;
mod stage;
mod stages;
mod states;
mod systems;

pub use condition::{Condition, IntoCondition};
pub use label::{Label, SystemOrSet, SystemSet};
pub use outline::ScheduleOutline;
#[cfg(feature = "save")]
pub use outline::{StageOutline, SystemOutline};
pub use stage::{
    Deinit, Init, PostDeinit, PostInit, PostUpdate, PreDeinit, PreInit, PreUpdate, Side, Stage, StageLabel,
    Update,
};
pub use states::{OnEnter, OnExit};
pub use systems::{IntoSystems, Schedule, Systems};

pub(crate) use observers::AddedObservers;
pub(crate) use stages::Stages;
