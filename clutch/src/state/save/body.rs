//! The inside of a save. The names of these fields are the format.

use serde::{Deserialize, Serialize};

use crate::component::cbor::Encoded;
use crate::entity::Entity;
use crate::session_id::SessionId;

#[derive(Serialize, Deserialize)]
pub(super) struct Body<'a> {
    pub(super) tick: u64,
    pub(super) checksum: u64,
    /// The next handle of each free slot; the last is issued first.
    pub(super) free: Vec<Entity>,
    pub(super) reserved: Vec<Entity>,
    pub(super) retired: Vec<u32>,
    #[serde(borrow)]
    pub(super) tables: Vec<Rows<'a>>,
    /// Each with one column.
    #[serde(borrow)]
    pub(super) sparse: Vec<Rows<'a>>,
    /// Each parent with its children in link order.
    pub(super) children: Vec<(Entity, Vec<Entity>)>,
    #[serde(borrow)]
    pub(super) resources: Vec<(&'a str, Encoded<'a>)>,
    #[serde(borrow)]
    pub(super) channels: Vec<Channel<'a>>,
    #[serde(borrow)]
    pub(super) systems: Vec<System<'a>>,
    pub(super) sessions: Vec<SessionId>,
    pub(super) session_generations: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Rows<'a> {
    pub(super) entities: Vec<Entity>,
    #[serde(borrow)]
    pub(super) columns: Vec<Column<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Column<'a> {
    pub(super) name: &'a str,
    #[serde(borrow)]
    pub(super) values: Vec<Encoded<'a>>,
    /// For a tracked type, when each row was added and changed, on the scale of `System::seen`.
    pub(super) ticks: Vec<(u32, u32)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Channel<'a> {
    /// The event, or the component whose removals these are.
    pub(super) name: &'a str,
    pub(super) removals: bool,
    pub(super) start: u64,
    pub(super) window: u64,
    pub(super) burst: u64,
    pub(super) trimmed: u64,
    #[serde(borrow)]
    pub(super) entries: Vec<Encoded<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct System<'a> {
    pub(super) stage: &'a str,
    pub(super) name: &'a str,
    pub(super) occurrence: u32,
    /// It has seen the additions and changes up to this tick.
    pub(super) seen: u32,
    #[serde(borrow)]
    pub(super) locals: Vec<Encoded<'a>>,
    /// The name of a channel, whether it is of removals, and the position in it.
    #[serde(borrow)]
    pub(super) cursors: Vec<(&'a str, bool, u64)>,
}

impl Body<'_> {
    pub(super) fn slots(&self) -> usize {
        let alive: usize = self.tables.iter().map(|table| table.entities.len()).sum();
        alive + self.free.len() + self.reserved.len() + self.retired.len()
    }
}
