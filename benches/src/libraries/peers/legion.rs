use legion::systems::CommandBuffer;
use legion::{Entity, EntityStore, IntoQuery, IntoSoa, Query, Resources, World};

use crate::components::*;
use crate::libraries::{Library, Queue};

pub struct Legion {
    world: World,
    moving: Query<(&'static mut Position, &'static Velocity)>,
    queue: CommandBuffer,
}

impl Legion {
    /// Like `spawn_batch`, by making a vector for each column first.
    pub fn spawn_columns(&mut self, sizes: Sizes, count: usize) {
        with_sizes!(sizes, four => {
            let columns: (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = (0..count).map(four).collect();
            self.world.extend(columns.into_soa());
        });
    }
}

impl Library for Legion {
    const NAME: &'static str = "legion";
    type Id = Entity;

    fn new() -> Self {
        let world = World::default();
        Self { moving: Query::new(), queue: CommandBuffer::new(&world), world }
    }

    fn spawn_batch(&mut self, sizes: Sizes, count: usize) {
        with_sizes!(sizes, four => self.world.extend((0..count).map(four)));
    }

    fn spawn_each(&mut self, sizes: Sizes, count: usize) {
        with_sizes!(sizes, four => (0..count).for_each(|number| _ = self.world.push(four(number))));
    }

    fn spawn_four(&mut self, sizes: Sizes, number: usize) -> Entity {
        with_sizes!(sizes, four => self.world.push(four(number)))
    }

    fn spawn_pair(&mut self, number: usize) -> Entity {
        self.world.push(pair(number))
    }

    fn tag(&mut self, id: Entity, mask: usize) {
        for_each_tag!(mask, Tag => self.world.entry(id).unwrap().add_component(Tag));
    }

    fn for_each(&mut self) {
        self.moving.for_each_mut(&mut self.world, |(position, velocity)| advance(position, velocity));
    }

    fn for_loop(&mut self) {
        for (position, velocity) in self.moving.iter_mut(&mut self.world) {
            advance(position, velocity);
        }
    }

    fn get(&mut self, ids: &[Entity]) -> u64 {
        ids.iter().map(|&id| bits(self.world.entry_ref(id).unwrap().into_component().unwrap())).sum()
    }

    fn despawn(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| assert!(self.world.remove(id)));
    }

    fn add(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.world.entry(id).unwrap().add_component(Extra(0)));
    }

    fn remove(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.world.entry(id).unwrap().remove_component::<Extra>());
    }

    fn extras(&mut self) -> usize {
        <&Extra>::query().iter(&self.world).count()
    }

    fn checksum(&mut self) -> u64 {
        <&Position>::query().iter(&self.world).map(bits).sum()
    }
}

impl Queue for Legion {
    fn queue_spawns(&mut self, sizes: Sizes, count: usize) {
        with_sizes!(sizes, four => (0..count).for_each(|number| _ = self.queue.push(four(number))));
        self.queue.flush(&mut self.world, &mut Resources::default());
    }

    fn queue_add(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.queue.add_component(id, Extra(0)));
        self.queue.flush(&mut self.world, &mut Resources::default());
    }

    fn queue_remove(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.queue.remove_component::<Extra>(id));
        self.queue.flush(&mut self.world, &mut Resources::default());
    }
}
