//! Client commands, from the network threads to the systems.
//!
//! Thread timing decides only which commands [`Inbox::drain`] finds. The [`TickInput`] that it fills is
//! plain data, so everything after it is deterministic.

mod any_batch;
mod any_input;
mod batch;
#[cfg(feature = "save")]
mod body;
#[cfg(feature = "save")]
mod codec;
#[cfg(feature = "save")]
mod encoded;
mod inbox;
mod input;
#[cfg(feature = "save")]
mod lone;
mod mailbox;
mod mailbox_group;
#[cfg(feature = "save")]
mod saved;
#[cfg(feature = "save")]
mod transfer;
#[cfg(feature = "save")]
mod v1;
#[cfg(feature = "save")]
mod wire;

pub use any_input::{AnyInput, InputFns};
pub use batch::{BatchIter, ClientCommand, CommandBatch};
pub use inbox::{Inbox, Session};
pub use input::TickInput;
#[cfg(feature = "save")]
pub use lone::EncodedCommand;
#[cfg(feature = "save")]
pub(crate) use {saved::SavedInput, v1::OldInput};
