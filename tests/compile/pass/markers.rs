//! Every derived struct may have marker fields, however their type is written.
#![forbid(unsafe_code)]
#![deny(warnings)]

use std::marker::PhantomData;

use clutch::prelude::*;

type Tag<T> = PhantomData<fn() -> T>;

#[derive(Component, Resource, Event, Input, Clone)]
struct Team<T>(Tag<T>);

#[derive(Bundle)]
struct Kit<T: ?Sized> {
    name: String,
    kind: PhantomData<T>,
    tag: Tag<u8>,
}

#[derive(QueryData)]
struct Named<'a, T: ?Sized> {
    name: &'a mut String,
    kind: PhantomData<&'a mut T>,
    tag: Tag<u8>,
}

#[derive(QueryData)]
struct OnlyMarked<'a>(PhantomData<&'a ()>);

#[derive(SystemParam)]
struct Spawner<'a, T> {
    commands: Commands<'a>,
    kind: PhantomData<T>,
}

#[derive(SystemParam)]
struct Unused<'a, 'b, T: ?Sized>(PhantomData<&'a mut &'b T>, Tag<*const u8>);

#[derive(Stage)]
struct Plain(PhantomData<u8>, ());

#[derive(Stage)]
enum Phase<T> {
    Early,
    Late(Tag<T>),
}

#[system]
fn spawn(spawner: Spawner<u8>, _: Unused<str>) {
    spawner.commands.spawn(Kit::<str> { name: "a".into(), kind: PhantomData, tag: PhantomData });
}

#[system]
fn rename(mut named: Query<(Named<str>, OnlyMarked)>) {
    named.for_each(|(named, _)| named.name.push('b'));
    assert_eq!(named.single().unwrap().0.name, "ab");
}

fn main() -> Result<(), clutch::Error> {
    let mut world = World::new();
    world.spawn(Team::<u8>(PhantomData));
    world.add_schedule(Schedule::new(Plain(PhantomData, ()), spawn))?;
    world.add_schedule(Schedule::new(Phase::<u8>::Late(PhantomData), rename))?;
    world.run_stage(Plain(PhantomData, ()))?;
    world.run_stage(Phase::<u8>::Early)?;
    world.run_stage(Phase::<u8>::Late(PhantomData))
}
