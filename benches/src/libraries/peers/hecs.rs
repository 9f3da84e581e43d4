use hecs::{CommandBuffer, Entity, PreparedQuery, World};

use crate::components::*;
use crate::libraries::{Bulk, Library, Queue};

pub struct Hecs {
    pub world: World,
    moving: PreparedQuery<(&'static mut Position, &'static Velocity)>,
    queue: CommandBuffer,
}

impl Library for Hecs {
    const NAME: &'static str = "hecs";
    type Id = Entity;

    fn new() -> Self {
        Self { world: World::new(), moving: PreparedQuery::new(), queue: CommandBuffer::new() }
    }

    fn spawn_batch(&mut self, count: usize) {
        self.world.spawn_batch((0..count).map(four));
    }

    fn spawn_each(&mut self, count: usize) {
        (0..count).for_each(|number| _ = self.world.spawn(four(number)));
    }

    fn spawn_tagged(&mut self, number: usize, mask: usize) -> Entity {
        let id = self.world.spawn(pair(number));
        for_each_tag!(mask, Tag => self.world.insert_one(id, Tag).unwrap());
        id
    }

    fn for_each(&mut self) {
        self.moving.query_mut(&mut self.world).for_each(|(position, velocity)| advance(position, velocity));
    }

    fn for_loop(&mut self) {
        for (position, velocity) in self.world.query_mut::<(&mut Position, &Velocity)>() {
            advance(position, velocity);
        }
    }

    fn get(&mut self, ids: &[Entity]) -> u64 {
        let view = self.world.view_mut::<&Position>();
        ids.iter().map(|&id| bits(view.get(id).unwrap())).sum()
    }

    fn despawn(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.world.despawn(id).unwrap());
    }

    fn add_remove(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.world.insert_one(id, Extra(0)).unwrap());
        ids.iter().for_each(|&id| _ = self.world.remove_one::<Extra>(id).unwrap());
    }

    fn checksum(&mut self) -> u64 {
        self.world.query_mut::<&Position>().into_iter().map(bits).sum()
    }
}

impl Queue for Hecs {
    fn queue_spawns(&mut self, count: usize) {
        (0..count).for_each(|number| self.queue.spawn(pair(number)));
        self.queue.run_on(&mut self.world);
    }

    fn queue_add_remove(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.queue.insert_one(id, Extra(0)));
        ids.iter().for_each(|&id| self.queue.remove_one::<Extra>(id));
        self.queue.run_on(&mut self.world);
    }
}

impl Bulk for Hecs {
    fn insert_all(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.world.insert_one(id, Extra(0)).unwrap());
    }

    fn remove_all(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| _ = self.world.remove_one::<Extra>(id).unwrap());
    }

    fn extras(&mut self) -> usize {
        self.world.query_mut::<&Extra>().into_iter().count()
    }
}
