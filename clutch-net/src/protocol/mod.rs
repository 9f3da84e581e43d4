//! What the server and the client both know. `docs/protocol.md` defines the bytes.
//!
//! Each side writes a numbered log: a client its commands, and the server one frame for each tick. To a replica the
//! server writes a log of updates instead.
//!
//! | File | Job |
//! |---|---|
//! | `bytes`, `message` | The messages of the stream, and the headers of datagrams |
//! | `channel` | Those messages on a transport |
//! | `log` | Getting a log's records across, once each and in order |
//! | `command` | A command's bytes, with its format sent only once |
//! | `frame` | What changes in one tick |
//! | `seats` | What stays from tick to tick, and the input that follows from both |
//! | `save` | The state from which a client follows |
//! | `update`, `delta` | What changes in a replica's world; what changes within one value |

pub(crate) mod bytes;
pub(crate) mod channel;
pub(crate) mod command;
pub(crate) mod delta;
pub(crate) mod frame;
pub(crate) mod log;
pub(crate) mod message;
pub(crate) mod save;
pub(crate) mod seats;
pub(crate) mod update;

pub use message::Role;
