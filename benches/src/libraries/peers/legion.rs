use legion::systems::CommandBuffer;
use legion::{Entity, EntityStore, IntoQuery, Query, Resources, World};

use crate::components::*;
use crate::libraries::{Library, Queue};

pub struct Legion {
    world: World,
    moving: Query<(&'static mut Position, &'static Velocity)>,
    queue: CommandBuffer,
}

impl Library for Legion {
    const NAME: &'static str = "legion";
    type Id = Entity;

    fn new() -> Self {
        let world = World::default();
        Self { moving: Query::new(), queue: CommandBuffer::new(&world), world }
    }

    fn spawn_batch(&mut self, count: usize) {
        self.world.extend((0..count).map(four));
    }

    fn spawn_each(&mut self, count: usize) {
        (0..count).for_each(|number| _ = self.world.push(four(number)));
    }

    fn spawn_tagged(&mut self, number: usize, mask: usize) -> Entity {
        let id = self.world.push(pair(number));
        for_each_tag!(mask, Tag => self.world.entry(id).unwrap().add_component(Tag));
        id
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

    fn add_remove(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.world.entry(id).unwrap().add_component(Extra(0)));
        ids.iter().for_each(|&id| self.world.entry(id).unwrap().remove_component::<Extra>());
    }

    fn checksum(&mut self) -> u64 {
        <&Position>::query().iter(&self.world).map(bits).sum()
    }
}

impl Queue for Legion {
    fn queue_spawns(&mut self, count: usize) {
        (0..count).for_each(|number| _ = self.queue.push(pair(number)));
        self.queue.flush(&mut self.world, &mut Resources::default());
    }

    fn queue_add_remove(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.queue.add_component(id, Extra(0)));
        ids.iter().for_each(|&id| self.queue.remove_component::<Extra>(id));
        self.queue.flush(&mut self.world, &mut Resources::default());
    }
}
