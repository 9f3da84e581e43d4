//! A query item may be generic over another, and may hold `Has` at any depth.
#![forbid(unsafe_code)]

use std::fmt::Debug;

use clutch::prelude::*;

#[derive(Component, Debug)]
struct Health(u32);

#[derive(QueryData)]
struct Owned<D: QueryData> {
    entity: Entity,
    inner: D,
}

#[derive(QueryData)]
struct Unbounded<A, B = Entity>(A, B);

#[derive(QueryData)]
struct Nested<'a, D>(&'a String, Option<Owned<D>>)
where
    D: ReadOnlyQueryData + Debug;

#[derive(QueryData)]
struct Flags<'a, 'b: 'a>((&'a String, Has<Health>), Option<(&'b Health, Has<String>)>);

#[derive(QueryData)]
#[repr(Rust, packed)]
struct Packed<'a>(Has<Health>, &'a Health);

#[system]
fn heal(mut units: Query<Owned<&mut Health>>) {
    units.for_each(|unit| unit.inner.0 += unit.entity.index() + 1);
    assert_eq!(units.single().unwrap().inner.0, 1);
}

#[system]
fn check(nested: Query<Nested<&Health>>, pairs: Query<Unbounded<Owned<Has<Health>>>>, flags: Query<(Flags, Packed)>) {
    assert_eq!(nested.single().unwrap().1.unwrap().inner.0, 1);
    assert!(*pairs.single().unwrap().0.inner);
    let (flags, _) = flags.single().unwrap();
    assert!(*flags.0.1 && *flags.1.unwrap().1);
}

#[system]
fn count<D: QueryData>(all: Query<Owned<D>>) {
    assert_eq!(all.iter().count(), 1);
}

fn main() -> Result<(), clutch::Error> {
    let mut world = World::new();
    world.spawn((Health(0), String::new()));
    world.run_system((heal, check, count::<Mut<Health>>))
}
