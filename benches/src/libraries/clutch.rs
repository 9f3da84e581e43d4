use clutch::prelude::*;

use super::{Bulk, Library, Queue, SparseQueue, SparseStorage, Tree};
use crate::components::*;

#[derive(Component, Default)]
#[component(sparse)]
struct SparseExtra(#[expect(dead_code)] u32);

pub struct Clutch(pub World);

impl Clutch {
    fn toggle<C: Component + Default>(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.0.insert(id, C::default()).unwrap());
        ids.iter().for_each(|&id| _ = self.0.remove::<C>(id).unwrap());
    }

    fn queue_toggle<C: Component + Default>(&mut self, ids: &[Entity]) {
        let commands = self.0.root_scope().queue();
        ids.iter().for_each(|&id| _ = commands.insert(id, C::default()));
        ids.iter().for_each(|&id| _ = commands.remove::<C>(id));
        self.0.apply().unwrap();
    }
}

impl Library for Clutch {
    const NAME: &'static str = "clutch";
    type Id = Entity;

    fn new() -> Self {
        Self(World::new())
    }

    fn spawn_batch(&mut self, count: usize) {
        self.0.spawn_batch((0..count).map(four));
    }

    fn spawn_each(&mut self, count: usize) {
        (0..count).for_each(|number| _ = self.0.spawn(four(number)));
    }

    fn spawn_tagged(&mut self, number: usize, mask: usize) -> Entity {
        let id = self.0.spawn(pair(number));
        for_each_tag!(mask, Tag => self.0.insert(id, Tag).unwrap());
        id
    }

    fn for_each(&mut self) {
        self.0
            .query_mut::<(&mut Position, &Velocity)>()
            .for_each(|(position, velocity)| advance(position, velocity));
    }

    fn for_loop(&mut self) {
        for (position, velocity) in self.0.query_mut::<(&mut Position, &Velocity)>() {
            advance(position, velocity);
        }
    }

    fn get(&mut self, ids: &[Entity]) -> u64 {
        let query = self.0.query::<&Position>();
        ids.iter().map(|&id| bits(query.get(id).unwrap())).sum()
    }

    fn despawn(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.0.despawn(id).unwrap());
    }

    fn add_remove(&mut self, ids: &[Entity]) {
        self.toggle::<Extra>(ids);
    }

    fn checksum(&mut self) -> u64 {
        self.0.query::<&Position>().iter().map(bits).sum()
    }
}

impl SparseStorage for Clutch {
    fn add_remove_sparse(&mut self, ids: &[Entity]) {
        self.toggle::<SparseExtra>(ids);
    }
}

impl Queue for Clutch {
    fn queue_spawns(&mut self, count: usize) {
        let commands = self.0.root_scope().queue();
        (0..count).for_each(|number| _ = commands.spawn(pair(number)));
        self.0.apply().unwrap();
    }

    fn queue_add_remove(&mut self, ids: &[Entity]) {
        self.queue_toggle::<Extra>(ids);
    }
}

impl SparseQueue for Clutch {
    fn queue_add_remove_sparse(&mut self, ids: &[Entity]) {
        self.queue_toggle::<SparseExtra>(ids);
    }
}

impl Tree for Clutch {
    fn spawn_child(&mut self, number: usize, parent: Entity) -> Entity {
        self.0.scope_mut(parent).unwrap().spawn(pair(number))
    }
}

impl Bulk for Clutch {
    fn insert_all(&mut self, _: &[Entity]) {
        self.0.insert_all::<With<T0>, _>(Extra(0));
    }

    fn remove_all(&mut self, _: &[Entity]) {
        self.0.remove_all::<With<T0>, Extra>();
    }

    fn despawn_all(&mut self, _: &[Entity]) {
        self.0.despawn_all::<With<T0>>();
    }

    fn extras(&mut self) -> usize {
        self.0.query::<&Extra>().count()
    }
}
