//! Stages, the systems in them, and the executor.

mod executor;
mod graph;
mod observers;
mod outline;
#[cfg(feature = "parallel")]
mod parallel;
mod scheduled;
mod stage;
mod stages;
mod systems;

pub use outline::ScheduleOutline;
pub use stage::{
    Deinit, Init, PostDeinit, PostInit, PostUpdate, PreDeinit, PreInit, PreUpdate, Side, Stage, StageLabel,
    Update,
};
pub use systems::{IntoCondition, IntoSystems, Schedule, Systems};

pub(crate) use observers::AddedObservers;
pub(crate) use stages::Stages;
