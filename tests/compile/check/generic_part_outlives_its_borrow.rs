#![forbid(unsafe_code)]
use clutch::prelude::*;

#[derive(Resource, Component)]
struct Score(u32);

#[derive(SystemParam)]
struct Group<P>(P);

#[derive(QueryData)]
struct Item<D>(D);

#[derive(SystemParam)]
struct StaticGroup<P: SystemParam + 'static>(P);

#[derive(QueryData)]
struct StaticItem<D: QueryData + 'static>(D);

#[derive(SystemParam)]
struct NestedGroup(Group<ResMut<'static, Score>>);

#[derive(QueryData)]
struct NestedItem(Item<&'static mut Score>);

#[derive(QueryData)]
struct SecondLifetime<'a, 'b: 'static>(&'a String, &'b Score);

#[system]
fn keep(_: Group<ResMut<'static, Score>>) {}

#[system]
fn keep_any<P: SystemParam + 'static>(_: P) {}

fn escape(world: &mut World) -> &'static mut Score {
    world.query_mut::<Item<&'static mut Score>>().into_iter().next().unwrap().0
}

fn main() {}
