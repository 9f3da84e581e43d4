//! Errors from applying queued commands.

use std::fmt;
use std::panic::Location;

use super::Error;
use crate::entity::Entity;

/// Why the queue itself refused a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CommandError {
    /// A [`Spawn`](crate::Spawn) named a handle that is spent or was never reserved.
    NotReserved(Entity),
    /// A transient system or hook queued this command, which could change simulation state.
    NotTransient(&'static str),
    /// Commands kept queueing commands. The rest were dropped.
    #[non_exhaustive]
    Cascade {
        /// How many rounds had been applied.
        depth: usize,
        /// How many commands had been applied.
        commands: usize,
    },
    /// A [`CommandBuffer`](crate::CommandBuffer) holds commands for another world.
    OtherWorld,
    /// The world was restored or loaded after a [`CommandBuffer`](crate::CommandBuffer) was filled.
    Restored,
}

impl fmt::Display for CommandError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotReserved(entity) => write!(
                f,
                "entity {entity} is not reserved; get a fresh handle from `reserve_entity` for each spawn"
            ),
            Self::NotTransient(command) => write!(
                f,
                "`{command}` could change simulation state, but was queued by a transient system or \
                 hook, which may only change transient types"
            ),
            Self::Cascade { depth, commands } => write!(
                f,
                "a cascade of commands had not ended at depth {depth}, after {commands} commands, \
                 and the rest were dropped; look for a hook or command that triggers itself"
            ),
            Self::OtherWorld => {
                f.write_str("the buffer holds commands for another world; apply it to that world first")
            }
            Self::Restored => f.write_str(
                "the world was restored or loaded after the buffer was filled, so its commands \
                 were dropped; queue them again",
            ),
        }
    }
}

impl std::error::Error for CommandError {}

/// One command that failed, with the line that queued it.
#[derive(Debug)]
pub struct Failure {
    pub(crate) error: Error,
    pub(crate) location: &'static Location<'static>,
}

impl Failure {
    /// What went wrong.
    pub fn error(&self) -> &Error {
        &self.error
    }

    /// Where the command was queued.
    pub fn location(&self) -> &'static Location<'static> {
        self.location
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (queued at {})", self.error, self.location)
    }
}

/// The commands of one queue that failed. All the others were applied or skipped.
#[derive(Debug)]
#[non_exhaustive]
pub struct ApplyError {
    pub(crate) failures: Vec<Failure>,
    pub(crate) skipped: usize,
    pub(crate) system: Option<&'static str>,
}

impl ApplyError {
    /// Every failure, in the order queued.
    pub fn failures(&self) -> &[Failure] {
        &self.failures
    }

    /// How many other commands were skipped because their target had gone.
    pub fn skipped(&self) -> usize {
        self.skipped
    }
}

impl fmt::Display for ApplyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 8;
        let count = self.failures.len();
        write!(f, "{count} command{}", if count == 1 { "" } else { "s" })?;
        if let Some(system) = self.system {
            write!(f, " of system `{system}`")?;
        }
        f.write_str(" failed:")?;
        for failure in self.failures.iter().take(SHOWN) {
            write!(f, "\n  {failure}")?;
        }
        if count > SHOWN {
            write!(f, "\n  and {} more", count - SHOWN)?;
        }
        Ok(())
    }
}

impl std::error::Error for ApplyError {}
