use bevy_ecs::prelude::*;
use bevy_ecs::world::CommandQueue;

use crate::components::*;
use crate::libraries::{Library, Queue, SparseQueue, SparseStorage, Tree};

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
    fn add_each<C: Component + Default>(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| _ = self.world.entity_mut(id).insert(C::default()));
    }

    fn remove_each<C: Component>(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| _ = self.world.entity_mut(id).remove::<C>());
    }

    fn queued(&mut self, queue: impl FnOnce(Commands)) {
        queue(Commands::new(&mut self.queue, &self.world));
        self.queue.apply(&mut self.world);
    }

    fn queue_adds<C: Component + Default>(&mut self, ids: &[Entity]) {
        self.queued(|mut commands| ids.iter().for_each(|&id| _ = commands.entity(id).insert(C::default())));
    }

    fn queue_removes<C: Component>(&mut self, ids: &[Entity]) {
        self.queued(|mut commands| ids.iter().for_each(|&id| _ = commands.entity(id).remove::<C>()));
    }
}

impl Library for Bevy {
    const NAME: &'static str = "bevy";
    type Id = Entity;

    fn new() -> Self {
        let mut world = World::new();
        Self { moving: world.query(), positions: world.query(), queue: CommandQueue::default(), world }
    }

    fn spawn_batch(&mut self, sizes: Sizes, count: usize) {
        with_sizes!(sizes, four => _ = self.world.spawn_batch((0..count).map(four)));
    }

    fn spawn_each(&mut self, sizes: Sizes, count: usize) {
        with_sizes!(sizes, four => (0..count).for_each(|number| _ = self.world.spawn(four(number))));
    }

    fn spawn_four(&mut self, sizes: Sizes, number: usize) -> Entity {
        with_sizes!(sizes, four => self.world.spawn(four(number)).id())
    }

    fn spawn_pair(&mut self, number: usize) -> Entity {
        self.world.spawn(pair(number)).id()
    }

    fn tag(&mut self, id: Entity, mask: usize) {
        for_each_tag!(mask, Tag => self.world.entity_mut(id).insert(Tag));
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

    fn world_get(&mut self, ids: &[Entity]) -> u64 {
        ids.iter().map(|&id| bits(self.world.get(id).unwrap())).sum()
    }

    fn despawn(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| assert!(self.world.despawn(id)));
    }

    fn add(&mut self, ids: &[Entity]) {
        self.add_each::<Extra>(ids);
    }

    fn remove(&mut self, ids: &[Entity]) {
        self.remove_each::<Extra>(ids);
    }

    fn extras(&mut self) -> usize {
        self.world.query_filtered::<(), Or<(With<Extra>, With<SparseExtra>)>>().iter(&self.world).count()
    }

    fn insert_all(&mut self, ids: &[Entity]) {
        self.world.insert_batch(ids.iter().map(|&id| (id, Extra(0))));
    }

    fn checksum(&mut self) -> u64 {
        self.positions.iter(&self.world).map(bits).sum()
    }
}

impl SparseStorage for Bevy {
    fn add_sparse(&mut self, ids: &[Entity]) {
        self.add_each::<SparseExtra>(ids);
    }

    fn remove_sparse(&mut self, ids: &[Entity]) {
        self.remove_each::<SparseExtra>(ids);
    }
}

impl Queue for Bevy {
    fn queue_spawns(&mut self, sizes: Sizes, count: usize) {
        self.queued(|mut commands| {
            with_sizes!(sizes, four => (0..count).for_each(|number| _ = commands.spawn(four(number))));
        });
    }

    fn queue_add(&mut self, ids: &[Entity]) {
        self.queue_adds::<Extra>(ids);
    }

    fn queue_remove(&mut self, ids: &[Entity]) {
        self.queue_removes::<Extra>(ids);
    }
}

impl SparseQueue for Bevy {
    fn queue_add_sparse(&mut self, ids: &[Entity]) {
        self.queue_adds::<SparseExtra>(ids);
    }

    fn queue_remove_sparse(&mut self, ids: &[Entity]) {
        self.queue_removes::<SparseExtra>(ids);
    }
}

impl Tree for Bevy {
    fn spawn_child(&mut self, number: usize, parent: Entity) -> Entity {
        self.world.spawn((pair(number), ChildOf(parent))).id()
    }
}
