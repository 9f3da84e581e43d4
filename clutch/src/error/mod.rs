//! Every error, as plain data.

mod apply;
mod entity;
mod schedule;
mod session;
mod state;
#[cfg(test)]
mod tests;

use std::fmt;

pub use apply::{ApplyError, CommandError, Failure};
pub use entity::{EntityAccessError, SingleError};
pub use schedule::{ScheduleError, SystemError};
pub use session::{ConnectError, SendError};
pub(crate) use state::CodecError;
pub use state::{Desync, FileError, StateError};

use crate::session_id::SessionId;

pub(crate) type BoxedError = Box<dyn std::error::Error + Send + Sync>;

/// Any error of this crate. Each of the more specific error types converts into it with `?`.
///
/// Its `Debug` gives the variant and the message, so that `unwrap` and `main` print the fix.
#[non_exhaustive]
pub enum Error {
    /// An entity or one of its components could not be reached.
    Entity(EntityAccessError),
    /// A query did not match exactly one entity.
    Single(SingleError),
    /// The world does not hold a resource.
    #[non_exhaustive]
    ResourceNotFound {
        /// The type of the resource.
        resource: &'static str,
        /// The system that needed it, if one did.
        system: Option<&'static str>,
    },
    /// A system returned an error.
    System(SystemError),
    /// A command was refused.
    Command(CommandError),
    /// Queued commands failed.
    Apply(ApplyError),
    /// A schedule could not be added or run.
    Schedule(ScheduleError),
    /// The state could not be copied, summed, saved or restored.
    State(StateError),
    /// A save or a tape could not be read or written.
    File(FileError),
    /// Running the same ticks again gave another world.
    Desync(Desync),
    /// A session could not be opened.
    Connect(ConnectError),
    /// A session had no room for a command, which has been dropped.
    Send(SendError<()>),
    /// A tick's input holds commands from a session that has not joined.
    #[non_exhaustive]
    NotJoined {
        /// The sender.
        session: SessionId,
        /// The type of its command.
        input: &'static str,
    },
    /// An error of your own; see [`Error::other`].
    Other(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// Wraps an error of your own, or a message, as a [`Command`](crate::Command) must.
    pub fn other(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Other(error.into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Entity(error) => error.fmt(f),
            Self::Single(error) => error.fmt(f),
            Self::ResourceNotFound { resource, system: None } => {
                write!(f, "the resource `{resource}` is missing; add it with `insert_resource`")
            }
            Self::ResourceNotFound { resource, system: Some(system) } => write!(
                f,
                "system `{system}` needs the resource `{resource}`, which is missing; add it with \
                 `insert_resource`, or take an `Option<Res<_>>`"
            ),
            Self::System(error) => error.fmt(f),
            Self::Command(error) => error.fmt(f),
            Self::Apply(error) => error.fmt(f),
            Self::Schedule(error) => error.fmt(f),
            Self::State(error) => error.fmt(f),
            Self::File(error) => error.fmt(f),
            Self::Desync(error) => error.fmt(f),
            Self::Connect(error) => error.fmt(f),
            Self::Send(error) => error.fmt(f),
            Self::NotJoined { session, input } => write!(
                f,
                "session {session} sent `{input}` but has not joined; call `input.join(id)` in \
                 this tick or an earlier one"
            ),
            Self::Other(error) => error.fmt(f),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        macro_rules! variant {
            ($($name:ident)*) => { match self { $(Self::$name { .. } => stringify!($name)),* } };
        }
        let variant = variant!(
            Entity Single ResourceNotFound System Command Apply Schedule State File Desync Connect Send NotJoined Other
        );
        write!(f, "{variant}: {self}")
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::System(error) => error.source(),
            Self::File(error) => error.source(),
            Self::Other(error) => Some(&**error),
            _ => None,
        }
    }
}

macro_rules! conversions {
    ($($variant:ident($source:ty)),*) => {$(
        impl From<$source> for Error {
            #[inline]
            fn from(error: $source) -> Self {
                Self::$variant(error)
            }
        }
    )*};
}

conversions!(Entity(EntityAccessError), Single(SingleError), System(SystemError));
conversions!(Command(CommandError), Apply(ApplyError), Schedule(ScheduleError));
conversions!(State(StateError), File(FileError), Desync(Desync), Connect(ConnectError));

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
