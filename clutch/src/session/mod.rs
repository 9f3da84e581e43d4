//! Client commands, from the network threads to the systems.
//!
//! Timing ends at [`Inbox::drain`]. The [`TickInput`] that it fills is plain data.

mod batch;
#[cfg(feature = "save")]
mod encoded;
mod inbox;
mod input;
mod mailbox;
mod rack;

pub use batch::{BatchIter, ClientCommand, CommandBatch};
#[cfg(feature = "save")]
pub(crate) use encoded::SavedInput;
pub use inbox::{Inbox, Session};
pub use input::TickInput;
