//! The inside of a save. The names of these fields are the format.

use serde::{Deserialize, Serialize};

use crate::component::cbor::Encoded;
use crate::entity::Entity;
use crate::session_id::SessionId;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Body<'a> {
    pub(crate) tick: u64,
    pub(crate) checksum: u64,
    /// The next handle of each free slot; the last is issued first.
    pub(crate) free: Vec<Entity>,
    pub(crate) reserved: Vec<Entity>,
    pub(crate) retired: Vec<u32>,
    #[serde(borrow)]
    pub(crate) tables: Vec<Rows<'a>>,
    /// Each with one column.
    #[serde(borrow)]
    pub(crate) sparse: Vec<Rows<'a>>,
    /// Each parent with its children in link order.
    pub(crate) children: Vec<(Entity, Vec<Entity>)>,
    #[serde(borrow)]
    pub(crate) resources: Vec<(&'a str, Encoded<'a>)>,
    #[serde(borrow)]
    pub(crate) channels: Vec<Channel<'a>>,
    #[serde(borrow)]
    pub(crate) systems: Vec<System<'a>>,
    pub(crate) sessions: Vec<SessionId>,
    pub(crate) session_generations: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Rows<'a> {
    pub(crate) entities: Vec<Entity>,
    #[serde(borrow)]
    pub(crate) columns: Vec<Column<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Column<'a> {
    pub(crate) name: &'a str,
    #[serde(borrow)]
    pub(crate) values: Vec<Encoded<'a>>,
    /// For a tracked type, when each row was added and changed, on the scale of `System::seen`.
    pub(crate) ticks: Vec<(u32, u32)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Channel<'a> {
    /// The event, or the component whose removals these are.
    pub(crate) name: &'a str,
    pub(crate) removals: bool,
    pub(crate) start: u64,
    pub(crate) window: u64,
    pub(crate) burst: u64,
    pub(crate) trimmed: u64,
    #[serde(borrow)]
    pub(crate) entries: Vec<Encoded<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct System<'a> {
    pub(crate) stage: &'a str,
    pub(crate) name: &'a str,
    pub(crate) occurrence: u32,
    /// It has seen the additions and changes up to this tick.
    pub(crate) seen: u32,
    #[serde(borrow)]
    pub(crate) locals: Vec<Encoded<'a>>,
    /// The name of a channel, whether it is of removals, and the position in it.
    #[serde(borrow)]
    pub(crate) cursors: Vec<(&'a str, bool, u64)>,
}

impl Body<'_> {
    pub(crate) fn slots(&self) -> usize {
        let alive: usize = self.tables.iter().map(|table| table.entities.len()).sum();
        alive + self.free.len() + self.reserved.len() + self.retired.len()
    }
}
