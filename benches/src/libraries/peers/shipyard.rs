use shipyard::{EntitiesView, EntityId, Get, IntoIter, Remove, View, ViewMut, World};

use crate::components::*;
use crate::libraries::{Library, SparseStorage};

pub struct Shipyard(World);

impl Library for Shipyard {
    const NAME: &'static str = "shipyard";
    type Id = EntityId;

    fn new() -> Self {
        Self(World::new())
    }

    fn spawn_batch(&mut self, sizes: Sizes, count: usize) {
        with_sizes!(sizes, four => _ = self.0.bulk_add_entity((0..count).map(four)));
    }

    fn spawn_each(&mut self, sizes: Sizes, count: usize) {
        with_sizes!(sizes, four => (0..count).for_each(|number| _ = self.0.add_entity(four(number))));
    }

    fn spawn_four(&mut self, sizes: Sizes, number: usize) -> EntityId {
        with_sizes!(sizes, four => self.0.add_entity(four(number)))
    }

    fn spawn_pair(&mut self, number: usize) -> EntityId {
        self.0.add_entity(pair(number))
    }

    fn tag(&mut self, id: EntityId, mask: usize) {
        for_each_tag!(mask, Tag => self.0.add_component(id, (Tag,)));
    }

    fn for_each(&mut self) {
        self.0.run(|mut positions: ViewMut<Position>, velocities: View<Velocity>| {
            (&mut positions, &velocities).iter().for_each(|(position, velocity)| advance(position, velocity));
        });
    }

    fn get(&mut self, ids: &[EntityId]) -> u64 {
        self.0.run(|positions: View<Position>| ids.iter().map(|&id| bits(positions.get(id).unwrap())).sum())
    }

    fn world_get(&mut self, ids: &[EntityId]) -> u64 {
        ids.iter().map(|&id| bits(&self.0.get::<&Position>(id).unwrap())).sum()
    }

    fn despawn(&mut self, ids: &[EntityId]) {
        ids.iter().for_each(|&id| assert!(self.0.delete_entity(id)));
    }

    fn add(&mut self, ids: &[EntityId]) {
        self.0.run(|entities: EntitiesView, mut extras: ViewMut<Extra>| {
            ids.iter().for_each(|&id| entities.add_component(id, &mut extras, Extra(0)));
        });
    }

    fn remove(&mut self, ids: &[EntityId]) {
        self.0.run(|mut extras: ViewMut<Extra>| ids.iter().for_each(|&id| _ = extras.remove(id)));
    }

    fn extras(&mut self) -> usize {
        self.0.run(|extras: View<Extra>| extras.len())
    }

    fn remove_all(&mut self, _: &[EntityId]) {
        self.0.run(|mut extras: ViewMut<Extra>| extras.clear());
    }

    fn checksum(&mut self) -> u64 {
        self.0.run(|positions: View<Position>| positions.iter().map(bits).sum())
    }
}

impl SparseStorage for Shipyard {}
