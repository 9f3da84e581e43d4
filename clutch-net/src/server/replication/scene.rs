//! The world as the replicas can see it, kept up to date once for all of them.

use clutch::dynamic::WriteCursor;
use clutch::{Entity, World};

use super::edges::Edges;
use super::records::Records;
use super::types::Types;
use crate::error_queue::ErrorQueue;

#[derive(Default)]
pub(crate) struct Scene {
    cursor: WriteCursor,
    /// The `current_tick()` of the last refresh.
    pub(super) tick: u64,
    pub(super) records: Records,
    pub(super) edges: Edges,
    /// At least the entities that the last refresh found to be new. Some may not be alive.
    pub(super) spawned: Vec<Entity>,
}

impl Scene {
    pub(super) fn refresh(&mut self, world: &mut World, types: &mut Types, errors: &mut ErrorQueue) {
        let new_edges = Edges::of_new_relations(world, types);
        self.tick = world.current_tick();
        let written = self.cursor.advance(world);
        self.records.refresh(written, types, errors);
        self.edges.refresh(written, new_edges, types, errors);
        self.spawned.extend(written.entities());

        let relations = types.relations.iter_mut().map(|relation| &mut relation.values);
        types
            .components
            .iter_mut()
            .chain(&mut types.resources)
            .chain(relations)
            .for_each(|ty| ty.is_new = false);
    }

    pub(super) fn settle(&mut self) {
        self.records.settle();
        self.edges.settle();
        self.spawned.clear();
    }
}
