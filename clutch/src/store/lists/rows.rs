//! A list of entities with columns beside it: the body of a table, and of a sparse set.

use super::column::Column;
use super::versioned_vec::VersionedVec;
use crate::component::TypeInfo;
use crate::entity::Entity;
use crate::store::writes::Stamp;

#[repr(C)]
pub(crate) struct Rows {
    /// Sorted by `TypeId`, so that equal sets of types line up in any two worlds.
    pub(crate) columns: Box<[Column]>,
    pub(crate) entities: VersionedVec<Entity>,
    /// How many rows every column has room for.
    pub(crate) capacity: usize,
}

impl Rows {
    pub(crate) fn new(types: impl Iterator<Item = &'static TypeInfo>) -> Self {
        Self { entities: VersionedVec::default(), columns: types.map(Column::new).collect(), capacity: 0 }
    }

    #[inline]
    pub(crate) fn entities(&self) -> &[Entity] {
        self.entities.items()
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.entities().len()
    }

    /// Makes room for `rows` rows in all.
    pub(crate) fn ensure(&mut self, rows: usize) {
        self.grow_to(self.capacity_for(rows));
    }

    pub(crate) fn capacity_for(&self, rows: usize) -> usize {
        if rows > self.capacity { rows.max(self.capacity.saturating_mul(2)).max(4) } else { self.capacity }
    }

    pub(crate) fn grow_to(&mut self, capacity: usize) {
        if capacity > self.capacity {
            // A panic must come before any column moves, since pages point at them.
            self.columns.iter().for_each(|column| _ = column.values().layout(capacity));
            self.entities.grow_to(capacity);
            self.columns.iter_mut().for_each(|column| column.grow_to(capacity));
            self.capacity = capacity;
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.capacity = self.len();
        self.entities.shrink_to_fit();
        self.columns.iter_mut().for_each(Column::shrink_to_fit);
    }

    /// Stamps the written blocks, and says whether there were any. Where rows have come, gone or moved,
    /// every column counts as written.
    pub(crate) fn seal(&mut self, now: Stamp) -> bool {
        let entities = self.entities.flag_end();
        let moved = entities.any_flagged();
        let mut written = moved;
        for column in &mut self.columns {
            if moved {
                column.versions_mut().follow(entities);
            }
            written |= column.seal(now);
        }
        if moved {
            entities.seal(now);
        }
        written
    }
}
