use flecs_ecs::prelude::*;

use crate::components::*;
use crate::libraries::{Library, Queue, Tree};

pub struct Flecs {
    // The queries must go before their world.
    moving: Query<(&'static mut Position, &'static Velocity)>,
    positions: Query<&'static Position>,
    world: World,
}

impl Library for Flecs {
    const NAME: &'static str = "flecs";
    type Id = Entity;

    fn new() -> Self {
        let world = World::new();
        Self { moving: world.query().set_cached().build(), positions: world.new_query(), world }
    }

    /// Its batches come only from ready-made columns, so making them is part of the work.
    fn spawn_batch(&mut self, sizes: Sizes, count: usize) {
        with_sizes!(sizes, four => {
            let (a, b, c, d): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = (0..count).map(four).collect();
            self.world.entity_bulk(count as u32).set(&a).set(&b).set(&c).set(&d).build();
        });
    }

    fn spawn_each(&mut self, sizes: Sizes, count: usize) {
        (0..count).for_each(|number| _ = self.spawn_four(sizes, number));
    }

    fn spawn_four(&mut self, sizes: Sizes, number: usize) -> Entity {
        with_sizes!(sizes, four => {
            let (a, b, c, d) = four(number);
            self.world.entity().set(a).set(b).set(c).set(d).id()
        })
    }

    fn spawn_pair(&mut self, number: usize) -> Entity {
        let (position, velocity) = pair(number);
        self.world.entity().set(position).set(velocity).id()
    }

    fn tag(&mut self, id: Entity, mask: usize) {
        for_each_tag!(mask, Tag => self.world.entity_from_id(id).add(Tag::id()));
    }

    fn for_each(&mut self) {
        self.moving.each(|(position, velocity)| advance(position, velocity));
    }

    fn get(&mut self, ids: &[Entity]) -> u64 {
        ids.iter().map(|&id| self.world.entity_from_id(id).get::<&Position>(bits)).sum()
    }

    fn despawn(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.world.entity_from_id(id).destruct());
    }

    fn add(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| _ = self.world.entity_from_id(id).set(Extra(0)));
    }

    fn remove(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| _ = self.world.entity_from_id(id).remove(Extra::id()));
    }

    fn extras(&mut self) -> usize {
        self.world.count(Extra::id()) as usize
    }

    fn remove_all(&mut self, _: &[Entity]) {
        self.world.remove_all(Extra::id());
    }

    fn despawn_all(&mut self, _: &[Entity]) {
        self.world.delete_entities_with(T0::id());
    }

    fn checksum(&mut self) -> u64 {
        let mut sum = 0;
        self.positions.each(|position| sum += bits(position));
        sum
    }
}

impl Queue for Flecs {
    fn queue_spawns(&mut self, sizes: Sizes, count: usize) {
        self.world.defer_begin();
        self.spawn_each(sizes, count);
        self.world.defer_end();
    }

    fn queue_add(&mut self, ids: &[Entity]) {
        self.world.defer_begin();
        self.add(ids);
        self.world.defer_end();
    }

    fn queue_remove(&mut self, ids: &[Entity]) {
        self.world.defer_begin();
        self.remove(ids);
        self.world.defer_end();
    }
}

impl Tree for Flecs {
    fn spawn_child(&mut self, number: usize, parent: Entity) -> Entity {
        let (position, velocity) = pair(number);
        self.world.entity().child_of(parent).set(position).set(velocity).id()
    }
}
