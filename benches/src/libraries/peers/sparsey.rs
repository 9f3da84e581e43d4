use sparsey::{Entity, World};

use crate::components::*;
use crate::libraries::{Bulk, Library, SparseStorage};

pub struct Sparsey(World);

impl Sparsey {
    fn with(mut world: World) -> Self {
        let _ = (world.register::<Position>(), world.register::<Velocity>(), world.register::<Extra>());
        Self(world)
    }

    fn register_four(&mut self) {
        let _ = (self.0.register::<Matrix>(), self.0.register::<Rotation>());
    }
}

impl Library for Sparsey {
    const NAME: &'static str = "sparsey";
    type Id = Entity;

    fn new() -> Self {
        Self::with(World::builder().build())
    }

    /// A group makes iteration fast, and structural changes slower.
    fn for_iteration() -> Self {
        Self::with(World::builder().add_group::<(Position, Velocity)>().build())
    }

    fn spawn_batch(&mut self, count: usize) {
        self.register_four();
        self.0.extend((0..count).map(four));
    }

    fn spawn_each(&mut self, count: usize) {
        self.register_four();
        (0..count).for_each(|number| _ = self.0.create(four(number)));
    }

    fn spawn_tagged(&mut self, number: usize, mask: usize) -> Entity {
        let id = self.0.create(pair(number));
        for_each_tag!(mask, Tag => (self.0.register::<Tag>(), self.0.insert(id, (Tag,))));
        id
    }

    fn for_each(&mut self) {
        self.0.for_each::<(&mut Position, &Velocity)>(|(position, velocity)| advance(position, velocity));
    }

    fn for_loop(&mut self) {
        for (position, velocity) in self.0.query_all::<(&mut Position, &Velocity)>().iter() {
            advance(position, velocity);
        }
    }

    fn get(&mut self, ids: &[Entity]) -> u64 {
        let view = self.0.borrow::<Position>();
        ids.iter().map(|&id| bits(view.get(id).unwrap())).sum()
    }

    fn despawn(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| assert!(self.0.destroy(id)));
    }

    fn add_remove(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| assert!(self.0.insert(id, (Extra(0),))));
        ids.iter().for_each(|&id| self.0.delete::<(Extra,)>(id));
    }

    fn checksum(&mut self) -> u64 {
        self.0.query_all::<&Position>().iter().map(bits).sum()
    }
}

impl SparseStorage for Sparsey {}

impl Bulk for Sparsey {
    fn insert_all(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| assert!(self.0.insert(id, (Extra(0),))));
    }

    fn remove_all(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.0.delete::<(Extra,)>(id));
    }

    fn extras(&mut self) -> usize {
        self.0.borrow::<Extra>().len()
    }
}
