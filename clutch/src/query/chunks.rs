//! Iterating over a query's rows as slices.

use super::data::ChunkData;
use super::fetch::QueryFilter;
use super::view::Query;

impl<D: ChunkData, F: QueryFilter> Query<'_, D, F> {
    /// Iterates over the rows as read-only slices, one set for each table, in query order. In a
    /// scope each chunk is one entity.
    ///
    /// It does not build for a query with a sparse component or a change filter.
    pub fn chunks(&self) -> impl Iterator<Item = D::ReadSlices<'_>> {
        self.raw_iter().chunks()
    }

    /// Like [`chunks`](Self::chunks), with mutable slices. Each counts as a write to all its rows.
    ///
    /// ```
    /// # use clutch::prelude::*;
    /// # #[derive(Component)] struct Age(u32);
    /// # let mut world = World::new();
    /// for ages in world.query_mut::<&mut Age>().chunks_mut() {
    ///     ages.fill_with(|| Age(0));
    /// }
    /// ```
    pub fn chunks_mut(&mut self) -> impl Iterator<Item = D::Slices<'_>> {
        self.raw_iter_mut().chunks_mut()
    }
}
