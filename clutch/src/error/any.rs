//! [`Error`], which wraps all the others, and [`ApplyError`], which in turn holds a list of them.

use std::fmt;
use std::panic::Location;

use super::command::CommandError;
use super::entity::{EntityAccessError, SingleError};
use super::relation::RelationError;
use super::schedule::{ScheduleError, SystemError};
use super::session::{ConnectError, SendError};
use super::state::{Desync, FileError, StateError};
use crate::entity::Entity;
use crate::session_id::SessionId;

/// Any error of this crate. Each of the more specific error types converts into it with `?`.
///
/// Its `Debug` gives the variant and the message, so that `unwrap` and `main` print the fix.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An entity or one of its components could not be reached.
    #[error(transparent)]
    Entity(#[from] EntityAccessError),
    /// A query did not match exactly one entity.
    #[error(transparent)]
    Single(#[from] SingleError),
    /// An edge of a relation could not be made or removed.
    #[error(transparent)]
    Relation(#[from] RelationError),
    /// The world does not hold a resource.
    #[error(fmt = describe_missing_resource)]
    #[non_exhaustive]
    ResourceNotFound {
        /// The type of the resource.
        resource: &'static str,
        /// The system that needed it, if one did.
        system: Option<&'static str>,
    },
    /// A system returned an error.
    #[error(transparent)]
    System(#[from] SystemError),
    /// A command was refused.
    #[error(transparent)]
    Command(#[from] CommandError),
    /// Queued commands failed.
    #[error(transparent)]
    Apply(#[from] ApplyError),
    /// A schedule could not be added or run.
    #[error(transparent)]
    Schedule(#[from] ScheduleError),
    /// The state could not be copied, summed, saved or restored.
    #[error(transparent)]
    State(#[from] StateError),
    /// A save or a tape could not be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// Running the same ticks again gave another world.
    #[error(transparent)]
    Desync(#[from] Desync),
    /// A session could not be opened.
    #[error(transparent)]
    Connect(#[from] ConnectError),
    /// A session had no room for a command, which has been dropped.
    #[error(transparent)]
    Send(SendError<()>),
    /// A tick's input holds commands from a session that has not joined.
    #[error(
        "session {session} sent `{input}` but has not joined; call `input.join(id)` in this tick \
         or an earlier one"
    )]
    #[non_exhaustive]
    NotJoined {
        /// The sender.
        session: SessionId,
        /// The type of its command.
        input: &'static str,
    },
    /// A component or an edge cannot be copied into a [`Template`](crate::Template).
    #[error("the `{component}` of entity {entity} cannot be copied into a template: {reason}")]
    #[non_exhaustive]
    NotCopyable {
        /// The entity that has it, or the source of the edge.
        entity: Entity,
        /// The type of the component or the relation.
        component: &'static str,
        /// What is wrong, and how to mend it.
        reason: String,
    },
    /// An error of your own; see [`Error::other`].
    #[error(fmt = fmt::Display::fmt)]
    Other(#[source] Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// Wraps an error of your own, or a message, as a [`Command`](crate::Command) must.
    pub fn other(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Other(error.into())
    }
}

fn describe_missing_resource(
    resource: &str,
    system: &Option<&str>,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    match system {
        None => write!(
            f,
            "the resource `{resource}` is missing; add it with `insert_resource`, or a state with `add_state`"
        ),
        Some(system) => write!(
            f,
            "system `{system}` needs the resource `{resource}`, which is missing; add it with \
             `insert_resource`, or a state with `add_state`, or take an `Option<Res<_>>`"
        ),
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        macro_rules! variant {
            ($($name:ident)*) => { match self { $(Self::$name { .. } => stringify!($name)),* } };
        }
        let variant = variant!(
            Entity Single ResourceNotFound System Command Apply Schedule State File Desync Connect Send NotJoined
            NotCopyable Relation Other
        );
        write!(f, "{variant}: {self}")
    }
}

impl<T> From<SendError<T>> for Error {
    fn from(error: SendError<T>) -> Self {
        Self::Send(error.without_command())
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::File(FileError::Io(error))
    }
}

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
#[derive(Debug, thiserror::Error)]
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
