//! A parameter group, or a system, may be generic over another parameter.
#![forbid(unsafe_code)]
#![allow(dead_code)]

use std::ops::Deref;

use clutch::prelude::*;

#[derive(Resource)]
struct Lives(u64);

#[derive(SystemParam)]
struct Timed<P: SystemParam> {
    inner: P,
    tick: Tick,
}

#[derive(SystemParam)]
struct Unbounded<A, B = Tick>((A, B));

#[derive(SystemParam)]
struct Nested<'a, P>(Timed<P>, Commands<'a>)
where
    P: SystemParam + Deref<Target = Lives>;

#[derive(SystemParam)]
struct InSet<'a, P: SystemParam>(ParamSet<'a, (P, P)>);

#[derive(SystemParam)]
struct BesideSet<'a, P: SystemParam>(P, ParamSet<'a, (P,)>);

#[derive(SystemParam)]
struct OverQuery<'w, 's, D: QueryData, F: QueryFilter = ()>(Query<'w, D, F>, Local<'s, u8>);

#[system]
fn gain(mut timed: Timed<Timed<ResMut<Lives>>>, _: Unbounded<Query<&mut String>>) {
    timed.inner.inner.0 += 1 + timed.tick.get();
}

#[system]
fn lend(mut set: InSet<ResMut<Lives>>, _: OverQuery<&String>) {
    set.0.p1().0 += 1;
}

#[system]
fn check(nested: Nested<Res<Lives>>, mut beside: BesideSet<&Lives>) {
    assert_eq!((nested.0.inner.0, beside.0.0, beside.1.p0().0), (3, 3, 3));
}

#[system]
fn check_any<P: SystemParam + Deref<Target = Lives>>(lives: P, timed: Timed<P>) {
    assert_eq!((lives.0, timed.inner.0), (3, 3));
}

fn main() -> Result<(), clutch::Error> {
    let mut world = World::new();
    world.insert_resource(Lives(1));
    world.run_system((gain, lend, check, check_any::<Res<Lives>>, check_any::<&Lives>))
}
