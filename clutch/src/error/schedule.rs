//! Errors from adding and running systems.

use std::fmt;

use super::BoxedError;

/// Why a schedule could not be added, or a stage could not be run. Nothing was changed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScheduleError {
    /// No schedule was added under this string.
    UnknownStage(String),
    /// These stages are attached to each other in a circle.
    StageCycle(Vec<String>),
    /// A system asks for access that it cannot have.
    #[non_exhaustive]
    InvalidSystem {
        /// Its stable name.
        system: &'static str,
        /// What is wrong, and how to mend it.
        reason: String,
    },
}

impl fmt::Display for ScheduleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownStage(stage) => {
                write!(
                    f,
                    "no schedule was added under the string {stage:?}; check the spelling, and name a built-in stage by its type, as in `run_stage(Update)`"
                )
            }
            Self::StageCycle(stages) => write!(
                f,
                "stages are attached in a cycle: {}; attach one of them elsewhere",
                stages.join(" -> ")
            ),
            Self::InvalidSystem { system, reason } => write!(f, "system `{system}` is refused: {reason}"),
        }
    }
}

impl std::error::Error for ScheduleError {}

/// The error that a system returned, and where. Its `source` is the system's own error.
#[derive(Debug)]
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

impl fmt::Display for SystemError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "system `{}` failed", self.system)?;
        if let Some(tick) = self.tick {
            write!(f, " in tick {tick}")?;
        }
        write!(f, ": {}", self.source)
    }
}

impl std::error::Error for SystemError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&*self.source)
    }
}
