//! Every error, as plain data.

mod any;
mod command;
mod entity;
mod relation;
mod schedule;
mod session;
mod state;
#[cfg(test)]
mod tests;

pub use any::{ApplyError, Error, Failure};
pub use command::CommandError;
pub use entity::{EntityAccessError, SingleError};
pub use relation::RelationError;
pub(crate) use schedule::BoxedError;
pub use schedule::{ScheduleError, SystemError};
pub use session::{ConnectError, SendError};
pub(crate) use state::CodecError;
pub use state::{Desync, FileError, StateError};
