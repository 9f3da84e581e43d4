//! State that belongs to no entity: resources, events, what systems remember, and the sessions.

mod channels;
mod resources;
mod roster;
mod systems;

pub(crate) use channels::{Channel, ChannelKey, Channels, Marks};
pub(crate) use resources::Resources;
pub(crate) use roster::Roster;
pub(crate) use systems::{Cursor, Manifest, SystemKey, SystemShape, SystemState, SystemStates, Watch};
