//! The game on clutch, with default settings.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use clutch::prelude::*;
use serde::{Deserialize, Serialize};

use super::kinds::{self, with_bundle};
use super::parts::*;
use super::rules::{self, systems};
use super::{Game, TICKS};
use crate::harness::time;

#[derive(Relation, Clone, Copy, Serialize, Deserialize)]
#[relation(exclusive)]
struct Follows;

#[derive(Component)]
#[component(transient)]
struct Sprite(#[expect(dead_code)] u32);

#[derive(Resource, Clone, Serialize, Deserialize)]
struct Score(u32);

#[system]
fn count_down<T: Part + Component>(mut timers: Query<&mut T>) {
    timers.for_each(rules::count_down);
}

#[system]
fn follow<A: Part + Component, B: Part + Component>(
    mut followers: Query<(Entity, &mut A)>,
    leaders: Query<&B>,
    follows: Relations<Follows>,
) {
    followers.for_each(|(follower, part)| {
        rules::affect(part, leaders.get(follows.target(follower).unwrap()).unwrap());
    });
}

#[system]
fn affect<A: Part + Component, B: Part + Component>(mut all: Query<(&mut A, &B)>) {
    all.for_each(|(part, cause)| rules::affect(part, cause));
}

#[system]
fn drag(mut all: Query<&mut Velocity>) {
    all.for_each(rules::drag);
}

#[system]
fn advance(mut all: Query<(&mut Position, &Velocity)>) {
    all.for_each(|(position, velocity)| rules::advance(position, velocity));
}

#[system]
fn bounce(mut all: Query<(&Position, Mut<Velocity>)>) {
    all.for_each(|(position, mut velocity)| {
        if let Some(back) = rules::bounce(position, &velocity) {
            *velocity = back;
        }
    });
}

#[system]
fn revise<T: Part + Component>(mut all: Query<(&Serial, Mut<T>)>, tick: Tick) {
    all.for_each(|(&serial, mut part)| {
        if let Some(value) = rules::revision(serial, &*part, tick.get() as u32) {
            part.write(value);
        }
    });
}

#[system]
fn tally<A: Part + Component, B: Part + Component>(all: Query<(&A, &B)>, mut score: ResMut<Score>) {
    score.0 = all.iter().map(|(a, b)| rules::tally(a, b)).fold(score.0, u32::wrapping_add);
}

#[system]
fn respawn(mut all: Query<(Entity, &Serial)>, tick: Tick, commands: Commands) {
    all.for_each(|(entity, &serial)| {
        if let Some(heir) = rules::heir(serial, tick.get() as u32) {
            commands.run(move |mut scope| replace(&mut scope, entity, heir));
        }
    });
}

#[system]
fn attach_sprites(bare: Query<(Entity, &Serial), Without<Sprite>>, commands: Commands) {
    bare.iter().for_each(|(entity, serial)| _ = commands.insert(entity, Sprite(serial.place)));
}

fn spawn(scope: &mut ScopeMut, serial: Serial) -> Entity {
    with_bundle!(serial, bundle => scope.spawn(bundle))
}

fn replace(scope: &mut ScopeMut, old: Entity, heir: Serial) -> Result<(), clutch::Error> {
    let follows = scope.relations::<Follows>();
    let (leader, followers) = (follows.target(old), Vec::from_iter(follows.sources(old)));
    scope.despawn(old)?;
    let new = spawn(scope, heir);
    leader.into_iter().try_for_each(|leader| scope.relate(new, Follows, leader))?;
    Ok(followers.into_iter().try_for_each(|follower| scope.relate(follower, Follows, new))?)
}

pub fn new_world() -> World {
    let mut world = World::new();
    world.insert_resource(Score(0));
    let entities = Vec::from_iter(kinds::founders().map(|serial| spawn(&mut world.root_scope_mut(), serial)));
    for (follower, leader) in kinds::edges() {
        world.relate(entities[follower], Follows, entities[leader]).unwrap();
    }
    for system in systems!(into_systems) {
        world.add_schedule(Schedule::new(Update, system)).unwrap();
    }
    world
}

pub struct Clutch {
    world: World,
    ring: Vec<Snapshot>,
    /// Those of the last frame, if there was one.
    checksums: Option<[u64; TICKS]>,
    split: Rc<RefCell<Split>>,
}

impl Clutch {
    pub fn new(split: Rc<RefCell<Split>>) -> Self {
        let mut world = new_world();
        world.add_schedule(Schedule::new("draw", attach_sprites).transient()).unwrap();
        Self { ring: vec![world.snapshot().unwrap(); TICKS + 1], checksums: None, world, split }
    }
}

impl Game for Clutch {
    fn frame(&mut self) {
        let (split, input) = (&mut *self.split.borrow_mut(), TickInput::new());
        let (oldest, later) = self.ring.split_first_mut().unwrap();
        let mut checksums = [0; TICKS];
        let run_again = |world: &mut World| {
            for (snapshot, checksum) in later.iter_mut().zip(&mut checksums) {
                split.ticks += time(1, || world.tick(&input).unwrap());
                split.snapshots += time(1, || world.snapshot_into(snapshot).unwrap());
                split.checksums += time(1, || *checksum = world.checksum().unwrap());
            }
            Ok(())
        };
        split.resimulating += time(1, || self.world.resimulate(oldest, run_again).unwrap());
        split.sprites += time(1, || self.world.run_stage("draw").unwrap());
        self.ring.rotate_left(1);
        if let Some(last) = self.checksums.replace(checksums) {
            assert_ne!(checksums, last, "the checksums miss what the ticks do");
            assert_eq!(checksums[..TICKS - 1], last[1..], "the same ticks gave other checksums");
        }
    }

    fn digest(&mut self) -> u64 {
        fn sum<T: Part + Component>(world: &World) -> u64 {
            let all = world.query::<(&Serial, &T)>();
            all.iter().map(|(serial, part)| serial.digest(part.bits())).fold(0, u64::wrapping_add)
        }
        let world = &self.world;
        let serial = |entity| *world.get::<Serial>(entity).unwrap();
        let edges = world.relations::<Follows>().iter().map(|(from, _, to)| serial(from).digest(serial(to)));
        let sprites =
            world.query::<(Entity, &Sprite)>().into_iter().map(|(entity, _)| serial(entity).digest(()));
        let score = world.resource::<Score>().unwrap().0.into();
        for_each_part!(sum(world)).into_iter().chain(edges).chain(sprites).fold(score, u64::wrapping_add)
    }
}

/// The nanoseconds that the frames have spent on each step.
#[derive(Default)]
pub struct Split {
    /// Holds the next three. The rest of it is the restore, with the care of the transient components.
    resimulating: f64,
    ticks: f64,
    snapshots: f64,
    checksums: f64,
    sprites: f64,
}

impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { resimulating, ticks, snapshots, checksums, sprites } = *self;
        let (total, restore) = (resimulating + sprites, resimulating - ticks - snapshots - checksums);
        if total == 0.0 {
            return Ok(());
        }
        let [rest, restore, ticks, snapshots, checksums, sprites] =
            [total - ticks, restore, ticks, snapshots, checksums, sprites].map(|time| 100.0 * time / total);
        write!(
            f,
            "{rest:.0}% of clutch's frame is not the ticks: restore {restore:.0}%, ticks {ticks:.0}%, \
             snapshots {snapshots:.0}%, checksums {checksums:.0}%, new sprites {sprites:.0}%. \
             By default clutch may use threads, and bevy_ecs does not."
        )
    }
}
