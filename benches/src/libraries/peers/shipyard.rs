use shipyard::{EntitiesView, EntityId, Get, IntoIter, Remove, View, ViewMut, World};

use crate::components::*;
use crate::libraries::{Bulk, Library, SparseStorage};

pub struct Shipyard(World);

impl Library for Shipyard {
    const NAME: &'static str = "shipyard";
    type Id = EntityId;

    fn new() -> Self {
        Self(World::new())
    }

    fn spawn_batch(&mut self, count: usize) {
        self.0.bulk_add_entity((0..count).map(four));
    }

    fn spawn_each(&mut self, count: usize) {
        (0..count).for_each(|number| _ = self.0.add_entity(four(number)));
    }

    fn spawn_tagged(&mut self, number: usize, mask: usize) -> EntityId {
        let id = self.0.add_entity(pair(number));
        for_each_tag!(mask, Tag => self.0.add_component(id, (Tag,)));
        id
    }

    fn for_each(&mut self) {
        self.0.run(|mut positions: ViewMut<Position>, velocities: View<Velocity>| {
            (&mut positions, &velocities).iter().for_each(|(position, velocity)| advance(position, velocity));
        });
    }

    fn get(&mut self, ids: &[EntityId]) -> u64 {
        self.0.run(|positions: View<Position>| ids.iter().map(|&id| bits(positions.get(id).unwrap())).sum())
    }

    fn despawn(&mut self, ids: &[EntityId]) {
        ids.iter().for_each(|&id| assert!(self.0.delete_entity(id)));
    }

    fn add_remove(&mut self, ids: &[EntityId]) {
        self.0.run(|entities: EntitiesView, mut extras: ViewMut<Extra>| {
            ids.iter().for_each(|&id| entities.add_component(id, &mut extras, Extra(0)));
            ids.iter().for_each(|&id| _ = extras.remove(id));
        });
    }

    fn checksum(&mut self) -> u64 {
        self.0.run(|positions: View<Position>| positions.iter().map(bits).sum())
    }
}

impl SparseStorage for Shipyard {}

impl Bulk for Shipyard {
    fn insert_all(&mut self, ids: &[EntityId]) {
        self.0.run(|entities: EntitiesView, mut extras: ViewMut<Extra>| {
            ids.iter().for_each(|&id| entities.add_component(id, &mut extras, Extra(0)));
        });
    }

    fn remove_all(&mut self, ids: &[EntityId]) {
        self.0.run(|mut extras: ViewMut<Extra>| ids.iter().for_each(|&id| _ = extras.remove(id)));
    }

    fn extras(&mut self) -> usize {
        self.0.run(|extras: View<Extra>| extras.len())
    }
}
