//! The tables and sparse sets at one moment.

use crate::entity::Entity;
use crate::state::blocks::{ListImage, Record, Records};

/// The lists of a record: the entities, and then the columns in the store's order.
pub(super) const ENTITIES: usize = 0;
pub(super) const FIRST_COLUMN: usize = 1;

pub(super) fn columns(record: &Record) -> &[ListImage] {
    record.lists().get(FIRST_COLUMN..).unwrap_or_default()
}

/// A record for each table, and each sparse set of simulation state, that has rows.
#[derive(Clone, Default)]
pub(crate) struct ComponentsImage {
    pub(super) tables: Records,
    pub(super) sets: Records,
}

impl ComponentsImage {
    pub(crate) fn entity_count(&self) -> usize {
        self.tables.iter().map(|table| table.list(ENTITIES).len()).sum()
    }

    pub(crate) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.tables.iter().flat_map(|table| table.list(ENTITIES).items())
    }

    /// Whether both images share every block of entities, which shows that the same ones are alive.
    pub(crate) fn shares_entities(&self, other: &Self) -> bool {
        let shared =
            |(a, b): (&Record, &Record)| a.list(ENTITIES).unshared_blocks(b.list(ENTITIES)).next().is_none();
        self.tables.iter().count() == other.tables.iter().count()
            && self.tables.iter().zip(other.tables.iter()).all(shared)
    }
}
