//! A trait's name says nothing about a type parameter, and what matters may be in a supertrait.
#![forbid(unsafe_code)]
#![allow(dead_code)]
use clutch::prelude::*;

#[derive(Component, Resource)]
struct Smoke;

trait SpatialQueryData: Component {}
impl SpatialQueryData for Smoke {}

#[derive(QueryData)]
struct Shape<'w, T: SpatialQueryData>(&'w T);

trait ParticleSystemParam: Resource {}
impl ParticleSystemParam for Smoke {}

#[system]
fn emit<T: ParticleSystemParam>(_: Res<T>) {}

trait Kind: 'static {
    type Data: for<'w> QueryData<Item<'w> = Self::Data>;
}

impl Kind for () {
    type Data = Entity;
}

#[derive(QueryData)]
struct OfKind<'w, K: Kind>(K::Data, Option<(K::Data, &'w Smoke)>, (Has<Smoke>,));

trait Plain: for<'w> QueryData<Item<'w> = Self> + 'static {}
impl Plain for Entity {}

#[derive(QueryData)]
struct Wrapped<D: Plain>(D);

fn count<D: Plain>(world: &mut World) -> usize {
    world.query_mut::<Wrapped<D>>().count()
}

trait Owned: for<'w> SystemParam<Item<'w> = Self> {}
impl Owned for Tick {}

#[system]
fn take<P: Owned>(_: P) {}

type Either<'w, A, B> = ParamSet<'w, (A, B)>;

#[system]
fn either<A: SystemParam, B: SystemParam>(_: Either<A, B>) {}

fn run_either<P: SystemParam + 'static>(world: &mut World) -> Result<(), clutch::Error> {
    world.run_system(either::<P, P>)
}

fn main() -> Result<(), clutch::Error> {
    let mut world = World::new();
    world.spawn(Smoke);
    world.insert_resource(Smoke);
    assert_eq!(world.query_mut::<(Shape<Smoke>, OfKind<()>)>().count(), count::<Entity>(&mut world));
    run_either::<ResMut<Smoke>>(&mut world)?;
    world.run_system((emit::<Smoke>, take::<Tick>))
}
