use sparsey::{Entity, World};

use crate::components::*;
use crate::libraries::{Library, SparseStorage};

pub struct Sparsey(World);

impl Sparsey {
    fn with(mut world: World) -> Self {
        let _ = (world.register::<Position>(), world.register::<Velocity>(), world.register::<Extra>());
        Self(world)
    }

    /// Each type that is registered makes a despawn slower, so the others are left out.
    fn register(&mut self, sizes: Sizes) {
        match sizes {
            Sizes::Usual => _ = (self.0.register::<Matrix>(), self.0.register::<Rotation>()),
            Sizes::Odd => {
                _ = (self.0.register::<Flags>(), self.0.register::<Stats>(), self.0.register::<Bones>())
            }
        }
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

    fn spawn_batch(&mut self, sizes: Sizes, count: usize) {
        self.register(sizes);
        with_sizes!(sizes, four => self.0.extend((0..count).map(four)));
    }

    fn spawn_each(&mut self, sizes: Sizes, count: usize) {
        self.register(sizes);
        with_sizes!(sizes, four => (0..count).for_each(|number| _ = self.0.create(four(number))));
    }

    fn spawn_four(&mut self, sizes: Sizes, number: usize) -> Entity {
        self.register(sizes);
        with_sizes!(sizes, four => self.0.create(four(number)))
    }

    fn spawn_pair(&mut self, number: usize) -> Entity {
        self.0.create(pair(number))
    }

    fn tag(&mut self, id: Entity, mask: usize) {
        for_each_tag!(mask, Tag => (self.0.register::<Tag>(), self.0.insert(id, (Tag,))));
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

    fn world_get(&mut self, ids: &[Entity]) -> u64 {
        ids.iter().map(|&id| bits(self.0.borrow::<Position>().get(id).unwrap())).sum()
    }

    fn despawn(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| assert!(self.0.destroy(id)));
    }

    fn add(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| assert!(self.0.insert(id, (Extra(0),))));
    }

    fn remove(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.0.delete::<(Extra,)>(id));
    }

    fn extras(&mut self) -> usize {
        self.0.borrow::<Extra>().len()
    }

    fn checksum(&mut self) -> u64 {
        self.0.query_all::<&Position>().iter().map(bits).sum()
    }
}

impl SparseStorage for Sparsey {}
