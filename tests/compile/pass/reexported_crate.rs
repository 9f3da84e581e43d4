#![deny(warnings)]

// Under this name `::clutch` is no longer the library.
extern crate clutch as real;
extern crate core as clutch;

mod engine {
    pub(crate) use real as ecs;
}

use engine::ecs::prelude::*;

#[derive(Component, Resource, Event, Input, Clone)]
#[component(crate = engine::ecs)]
#[resource(crate = "crate::engine::ecs")]
#[event(crate = ::real)]
#[input(crate = engine::ecs)]
struct A;

#[derive(Bundle)]
#[bundle(crate = engine::ecs)]
struct Kit(A);

#[derive(QueryData)]
#[query_data(crate = engine::ecs)]
struct Item<'a>(&'a A);

#[derive(SystemParam)]
#[system_param(crate = engine::ecs)]
struct Group<'a>(Query<'a, Item<'a>>);

#[derive(Stage)]
#[stage(crate = engine::ecs, before = Update)]
struct Early;

#[system(crate = engine::ecs)]
fn step(group: Group) {
    let Item(A) = group.0.single().unwrap();
}

fn main() {
    let mut world = World::new();
    world.spawn(bundle![Kit(A)]);
    world.add_schedule(Schedule::new(Early, step)).and_then(|()| world.run_all()).unwrap();
}
