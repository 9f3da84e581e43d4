//! A type may be a macro, even one that takes only a single word.
#![forbid(unsafe_code)]
use clutch::prelude::*;

#[derive(Component, Resource)]
struct Number(usize);

macro_rules! of {
    (Self) => { Number };
}

#[derive(Bundle)]
struct Kit(of!(Self));

#[derive(QueryData)]
struct Item<'a>(&'a mut of!(Self));

#[derive(SystemParam)]
struct Group<'a>(Res<'a, of!(Self)>, Query<'a, Item<'a>>);

macro_rules! set {
    ($member:ident) => { ParamSet<($member,)> };
}

#[system]
fn ordinary<'a, P: SystemParam>(group: Group<'a>, mut set: set!(P), _: Query<'a, &'a String>) {
    set.p0();
    assert_eq!((group.0.0, group.1.single().unwrap().0.0), (1, 3));
}

fn main() -> Result<(), clutch::Error> {
    let mut world = World::new();
    world.spawn(Kit(Number(3)));
    world.insert_resource(Number(1));
    world.run_system(ordinary::<Tick>)
}
