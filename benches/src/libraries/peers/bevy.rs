use bevy_ecs::prelude::*;
use bevy_ecs::world::CommandQueue;

use crate::components::*;
use crate::libraries::{Bulk, Library, Queue, SparseQueue, SparseStorage, Tree};

#[derive(Component, Default)]
#[component(storage = "SparseSet")]
struct SparseExtra(#[expect(dead_code)] u32);

pub struct Bevy {
    pub world: World,
    moving: QueryState<(&'static mut Position, &'static Velocity)>,
    positions: QueryState<&'static Position>,
    queue: CommandQueue,
}

impl Bevy {
    fn toggle<C: Component + Default>(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| _ = self.world.entity_mut(id).insert(C::default()));
        ids.iter().for_each(|&id| _ = self.world.entity_mut(id).remove::<C>());
    }

    fn queued(&mut self, queue: impl FnOnce(Commands)) {
        queue(Commands::new(&mut self.queue, &self.world));
        self.queue.apply(&mut self.world);
    }

    fn queue_toggle<C: Component + Default>(&mut self, ids: &[Entity]) {
        self.queued(|mut commands| {
            ids.iter().for_each(|&id| _ = commands.entity(id).insert(C::default()));
            ids.iter().for_each(|&id| _ = commands.entity(id).remove::<C>());
        });
    }
}

impl Library for Bevy {
    const NAME: &'static str = "bevy";
    type Id = Entity;

    fn new() -> Self {
        let mut world = World::new();
        Self { moving: world.query(), positions: world.query(), queue: CommandQueue::default(), world }
    }

    fn spawn_batch(&mut self, count: usize) {
        self.world.spawn_batch((0..count).map(four));
    }

    fn spawn_each(&mut self, count: usize) {
        (0..count).for_each(|number| _ = self.world.spawn(four(number)));
    }

    fn spawn_tagged(&mut self, number: usize, mask: usize) -> Entity {
        let mut entity = self.world.spawn(pair(number));
        for_each_tag!(mask, Tag => entity.insert(Tag));
        entity.id()
    }

    fn for_each(&mut self) {
        for (mut positions, velocities) in self.moving.contiguous_iter_mut(&mut self.world).unwrap() {
            positions.iter_mut().zip(velocities).for_each(|(position, velocity)| advance(position, velocity));
        }
    }

    fn for_loop(&mut self) {
        for (mut position, velocity) in self.moving.iter_mut(&mut self.world) {
            advance(&mut position, velocity);
        }
    }

    fn get(&mut self, ids: &[Entity]) -> u64 {
        let query = self.positions.query(&self.world);
        ids.iter().map(|&id| bits(query.get(id).unwrap())).sum()
    }

    fn despawn(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| assert!(self.world.despawn(id)));
    }

    fn add_remove(&mut self, ids: &[Entity]) {
        self.toggle::<Extra>(ids);
    }

    fn checksum(&mut self) -> u64 {
        self.positions.iter(&self.world).map(bits).sum()
    }
}

impl SparseStorage for Bevy {
    fn add_remove_sparse(&mut self, ids: &[Entity]) {
        self.toggle::<SparseExtra>(ids);
    }
}

impl Queue for Bevy {
    fn queue_spawns(&mut self, count: usize) {
        self.queued(|mut commands| (0..count).for_each(|number| _ = commands.spawn(pair(number))));
    }

    fn queue_add_remove(&mut self, ids: &[Entity]) {
        self.queue_toggle::<Extra>(ids);
    }
}

impl SparseQueue for Bevy {
    fn queue_add_remove_sparse(&mut self, ids: &[Entity]) {
        self.queue_toggle::<SparseExtra>(ids);
    }
}

impl Tree for Bevy {
    fn spawn_child(&mut self, number: usize, parent: Entity) -> Entity {
        self.world.spawn((pair(number), ChildOf(parent))).id()
    }
}

impl Bulk for Bevy {
    fn insert_all(&mut self, ids: &[Entity]) {
        self.world.insert_batch(ids.iter().map(|&id| (id, Extra(0))));
    }

    fn remove_all(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| _ = self.world.entity_mut(id).remove::<Extra>());
    }

    fn extras(&mut self) -> usize {
        self.world.query::<&Extra>().iter(&self.world).count()
    }
}
