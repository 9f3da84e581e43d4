use hecs::{ColumnBatchType, CommandBuffer, Component, Entity, PreparedQuery, World};

use crate::components::*;
use crate::libraries::{Library, Queue};

pub struct Hecs {
    pub world: World,
    moving: PreparedQuery<(&'static mut Position, &'static Velocity)>,
    queue: CommandBuffer,
}

impl Hecs {
    /// Like `spawn_batch`, by filling a table's columns and then handing it over.
    pub fn spawn_columns(&mut self, sizes: Sizes, count: usize) {
        with_sizes!(sizes, four => self.fill((0..count).map(four)));
    }

    fn fill<A: Component, B: Component, C: Component, D: Component>(
        &mut self,
        rows: impl ExactSizeIterator<Item = (A, B, C, D)>,
    ) {
        let mut types = ColumnBatchType::new();
        types.add_bundle::<(A, B, C, D)>();
        let batch = types.into_batch(rows.len() as u32);
        {
            let (mut a, mut b) = (batch.writer().unwrap(), batch.writer().unwrap());
            let (mut c, mut d) = (batch.writer().unwrap(), batch.writer().unwrap());
            rows.for_each(|row| _ = (a.push(row.0), b.push(row.1), c.push(row.2), d.push(row.3)));
        }
        self.world.spawn_column_batch(batch.build().unwrap());
    }
}

impl Library for Hecs {
    const NAME: &'static str = "hecs";
    type Id = Entity;

    fn new() -> Self {
        Self { world: World::new(), moving: PreparedQuery::new(), queue: CommandBuffer::new() }
    }

    fn spawn_batch(&mut self, sizes: Sizes, count: usize) {
        with_sizes!(sizes, four => _ = self.world.spawn_batch((0..count).map(four)));
    }

    fn spawn_each(&mut self, sizes: Sizes, count: usize) {
        with_sizes!(sizes, four => (0..count).for_each(|number| _ = self.world.spawn(four(number))));
    }

    fn spawn_four(&mut self, sizes: Sizes, number: usize) -> Entity {
        with_sizes!(sizes, four => self.world.spawn(four(number)))
    }

    fn spawn_pair(&mut self, number: usize) -> Entity {
        self.world.spawn(pair(number))
    }

    fn tag(&mut self, id: Entity, mask: usize) {
        for_each_tag!(mask, Tag => self.world.insert_one(id, Tag).unwrap());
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

    fn world_get(&mut self, ids: &[Entity]) -> u64 {
        ids.iter().map(|&id| bits(&self.world.get::<&Position>(id).unwrap())).sum()
    }

    fn despawn(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.world.despawn(id).unwrap());
    }

    fn add(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.world.insert_one(id, Extra(0)).unwrap());
    }

    fn remove(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| _ = self.world.remove_one::<Extra>(id).unwrap());
    }

    fn extras(&mut self) -> usize {
        self.world.query_mut::<&Extra>().into_iter().count()
    }

    fn checksum(&mut self) -> u64 {
        self.world.query_mut::<&Position>().into_iter().map(bits).sum()
    }
}

impl Queue for Hecs {
    fn queue_spawns(&mut self, sizes: Sizes, count: usize) {
        with_sizes!(sizes, four => (0..count).for_each(|number| self.queue.spawn(four(number))));
        self.queue.run_on(&mut self.world);
    }

    fn queue_add(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.queue.insert_one(id, Extra(0)));
        self.queue.run_on(&mut self.world);
    }

    fn queue_remove(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.queue.remove_one::<Extra>(id));
        self.queue.run_on(&mut self.world);
    }
}
