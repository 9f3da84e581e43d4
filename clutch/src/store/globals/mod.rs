//! State that belongs to no entity: resources, events, what systems and states remember, and the sessions. The
//! record of the set-up is here too.

mod channels;
mod resources;
mod roster;
mod setup;
mod states;
mod systems;

pub(crate) use channels::{Channel, ChannelKey, Channels, Marks};
pub(crate) use resources::Resources;
pub(crate) use roster::Roster;
pub(crate) use setup::{SetupRecord, SetupSummary, SystemLine};
pub(crate) use systems::{
    Cursor, Manifest, SystemKey, SystemShape, SystemState, SystemStates, Watch, Watched,
};
