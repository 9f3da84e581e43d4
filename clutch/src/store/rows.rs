//! A list of entities with columns beside it: the body of a table, and of a sparse set.

use super::column::{Column, ColumnImage};
use super::stamped::{Stamped, StampedImage};
use super::stamps::Digester;
use crate::component::TypeInfo;
use crate::entity::Entity;

pub(crate) struct Rows {
    pub(super) entities: Stamped<Entity>,
    /// Sorted by `TypeId`, so that equal sets of types line up in any two worlds.
    pub(crate) columns: Box<[Column]>,
    /// How many rows every column has room for.
    pub(super) capacity: usize,
}

impl Rows {
    pub(super) fn new(types: impl Iterator<Item = &'static TypeInfo>) -> Self {
        Self { entities: Stamped::default(), columns: types.map(Column::new).collect(), capacity: 0 }
    }

    #[inline(always)]
    pub(crate) fn entities(&self) -> &[Entity] {
        self.entities.items()
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.entities().len()
    }

    /// Makes room for `rows` rows in all, and says whether any memory moved.
    pub(super) fn ensure(&mut self, rows: usize) -> bool {
        let grows = rows > self.capacity;
        if grows {
            let capacity = rows.max(self.capacity.saturating_mul(2)).max(4);
            self.entities.grow_to(capacity);
            self.columns.iter_mut().for_each(|column| column.grow_to(capacity));
            self.capacity = capacity;
        }
        grows
    }

    pub(super) fn seal(&mut self, epoch: u64) {
        let moved = self.entities.settle();
        self.columns.iter_mut().for_each(|column| column.seal(epoch, Some(moved)));
        self.entities.seal(epoch);
    }

    pub(crate) fn entities_digest(&mut self, digester: &mut Digester) -> u64 {
        self.entities.digest(digester)
    }

    pub(crate) fn copy_to(&self, image: &mut RowsImage, parallel: bool) {
        self.entities.copy_to(&mut image.entities);
        for (column, image) in self.columns.iter().zip(&mut image.columns) {
            column.copy_to(image, parallel);
        }
    }
}

/// [`Rows`] at one moment.
#[derive(Clone)]
pub(crate) struct RowsImage {
    pub(crate) entities: StampedImage<Entity>,
    pub(crate) columns: Box<[ColumnImage]>,
}

impl RowsImage {
    /// `types` must be sorted by `TypeId`.
    pub(crate) fn new(types: impl Iterator<Item = &'static TypeInfo>) -> Self {
        Self { entities: StampedImage::default(), columns: types.map(ColumnImage::new).collect() }
    }

    pub(crate) fn types(&self) -> impl Iterator<Item = &'static TypeInfo> {
        self.columns.iter().map(|column| column.values.ty())
    }
}
