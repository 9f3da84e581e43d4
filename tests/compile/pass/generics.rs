#![forbid(unsafe_code)]
#![deny(warnings)]

use clutch::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Resource, Event, Input, Clone, Default, Serialize, Deserialize)]
#[component(clone, serde, tracked)]
struct Boxed<T = u8, const N: usize = 0>(T)
where
    T: Default;

#[derive(Bundle)]
struct Pair<T, U: Component> {
    first: T,
    second: U,
}

#[derive(QueryData)]
struct Both<'w, T: Component, C: Component>(&'w mut T, Option<&'w C>);

#[derive(SystemParam)]
struct Group<'w, T: Component> {
    query: Query<'w, Both<'w, T, String>>,
    runs: Local<'w, u8>,
}

#[derive(Stage)]
#[stage(after = Phase::Late)]
struct For<T>(std::marker::PhantomData<T>);

#[derive(Stage)]
enum Phase {
    Late,
}

#[system]
fn step<'a, T, const N: usize>(mut group: Group<'a, T>, _: Query<'a, &'a mut Boxed<i8, N>>)
where
    T: Component + Default + 'a,
{
    *group.runs += 1;
    group.query.for_each(|both| *both.0 = T::default());
    assert!(group.query.single().unwrap().1.is_some());
}

fn main() -> Result<(), clutch::Error> {
    let mut world = World::new();
    let entity = world.spawn(Pair { first: Boxed::<u8>(7), second: String::new() });
    world.add_schedule(Schedule::new(For::<u8>(std::marker::PhantomData), step::<Boxed, 3>))?;
    world.run_stage(Phase::Late)?;
    assert_eq!(world.get::<Boxed>(entity)?.0, 0);
    world.snapshot().and_then(|_| world.checksum()).map(drop)
}
