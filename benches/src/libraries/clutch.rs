use clutch::prelude::*;

use super::{Library, Queue, SparseQueue, SparseStorage, Tree};
use crate::components::*;

#[derive(Component, Default)]
#[component(sparse)]
struct SparseExtra(#[expect(dead_code)] u32);

pub struct Clutch(pub World);

impl Clutch {
    fn add_each<C: Component + Default>(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.0.insert(id, C::default()).unwrap());
    }

    fn remove_each<C: Component>(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| _ = self.0.remove::<C>(id).unwrap());
    }

    fn queue_adds<C: Component + Default>(&mut self, ids: &[Entity]) {
        let commands = self.0.root_scope().queue();
        ids.iter().for_each(|&id| _ = commands.insert(id, C::default()));
        self.0.apply().unwrap();
    }

    fn queue_removes<C: Component>(&mut self, ids: &[Entity]) {
        let commands = self.0.root_scope().queue();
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

    fn spawn_batch(&mut self, sizes: Sizes, count: usize) {
        with_sizes!(sizes, four => self.0.spawn_batch((0..count).map(four)));
    }

    fn spawn_each(&mut self, sizes: Sizes, count: usize) {
        with_sizes!(sizes, four => (0..count).for_each(|number| _ = self.0.spawn(four(number))));
    }

    fn spawn_four(&mut self, sizes: Sizes, number: usize) -> Entity {
        with_sizes!(sizes, four => self.0.spawn(four(number)))
    }

    fn spawn_pair(&mut self, number: usize) -> Entity {
        self.0.spawn(pair(number))
    }

    fn tag(&mut self, id: Entity, mask: usize) {
        for_each_tag!(mask, Tag => self.0.insert(id, Tag).unwrap());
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

    fn world_get(&mut self, ids: &[Entity]) -> u64 {
        ids.iter().map(|&id| bits(self.0.get(id).unwrap())).sum()
    }

    fn despawn(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.0.despawn(id).unwrap());
    }

    fn add(&mut self, ids: &[Entity]) {
        self.add_each::<Extra>(ids);
    }

    fn remove(&mut self, ids: &[Entity]) {
        self.remove_each::<Extra>(ids);
    }

    fn extras(&mut self) -> usize {
        self.0.query::<&Extra>().count() + self.0.query::<&SparseExtra>().count()
    }

    fn insert_all(&mut self, _: &[Entity]) {
        self.0.insert_all::<With<T0>, _>(Extra(0));
    }

    fn remove_all(&mut self, _: &[Entity]) {
        self.0.remove_all::<With<T0>, Extra>();
    }

    fn despawn_all(&mut self, _: &[Entity]) {
        self.0.despawn_all::<With<T0>>();
    }

    fn checksum(&mut self) -> u64 {
        self.0.query::<&Position>().iter().map(bits).sum()
    }
}

impl SparseStorage for Clutch {
    fn add_sparse(&mut self, ids: &[Entity]) {
        self.add_each::<SparseExtra>(ids);
    }

    fn remove_sparse(&mut self, ids: &[Entity]) {
        self.remove_each::<SparseExtra>(ids);
    }
}

impl Queue for Clutch {
    fn queue_spawns(&mut self, sizes: Sizes, count: usize) {
        let commands = self.0.root_scope().queue();
        with_sizes!(sizes, four => (0..count).for_each(|number| _ = commands.spawn(four(number))));
        self.0.apply().unwrap();
    }

    fn queue_add(&mut self, ids: &[Entity]) {
        self.queue_adds::<Extra>(ids);
    }

    fn queue_remove(&mut self, ids: &[Entity]) {
        self.queue_removes::<Extra>(ids);
    }
}

impl SparseQueue for Clutch {
    fn queue_add_sparse(&mut self, ids: &[Entity]) {
        self.queue_adds::<SparseExtra>(ids);
    }

    fn queue_remove_sparse(&mut self, ids: &[Entity]) {
        self.queue_removes::<SparseExtra>(ids);
    }
}

impl Tree for Clutch {
    fn spawn_child(&mut self, number: usize, parent: Entity) -> Entity {
        self.0.scope_mut(parent).unwrap().spawn(pair(number))
    }
}
