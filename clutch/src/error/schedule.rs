//! Errors from adding and running systems.

/// An error that a user's system returned.
pub(crate) type BoxedError = Box<dyn std::error::Error + Send + Sync>;

/// Why a schedule could not be added, or a stage could not be run. Nothing was changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ScheduleError {
    /// No schedule was added under this string.
    #[error(
        "no schedule was added under the string {0:?}; check the spelling, and name a built-in \
         stage by its type, as in `run_stage(Update)`"
    )]
    UnknownStage(String),
    /// These stages are attached to each other in a circle.
    #[error("stages are attached in a cycle: {}; attach one of them elsewhere", .0.join(" -> "))]
    StageCycle(Vec<String>),
    /// The systems of a stage cannot meet their `before`s and `after`s and the order of their lists.
    #[error("the systems of {stage} are ordered in a cycle; remove one of these constraints:\n  {}", .steps.join("\n  "))]
    #[non_exhaustive]
    OrderCycle {
        /// The name of the stage.
        stage: String,
        /// Each step of the cycle, with its cause.
        steps: Vec<String>,
    },
    /// A system asks for access that it cannot have.
    #[error("system `{system}` is refused: {reason}")]
    #[non_exhaustive]
    InvalidSystem {
        /// Its stable name.
        system: &'static str,
        /// What is wrong, and how to mend it.
        reason: String,
    },
}

/// The error that a system returned, and where. Its `source` is the system's own error.
#[derive(Debug, thiserror::Error)]
#[error("system `{system}` failed{}: {source}", in_tick(*.tick))]
#[non_exhaustive]
pub struct SystemError {
    pub(crate) system: &'static str,
    pub(crate) tick: Option<u64>,
    pub(crate) source: BoxedError,
}

impl SystemError {
    /// The stable name of the system.
    pub fn system(&self) -> &'static str {
        self.system
    }

    /// The number of the tick, if it failed during one.
    pub fn tick(&self) -> Option<u64> {
        self.tick
    }
}

fn in_tick(tick: Option<u64>) -> String {
    tick.map(|tick| format!(" in tick {tick}")).unwrap_or_default()
}
