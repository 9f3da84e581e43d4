//! The game on bevy_ecs.

mod copies;

use std::hint::black_box;

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::{
    Commands, Component, Entity, IntoScheduleConfigs, Query, RelationshipTarget, Res, ResMut, Resource,
    Schedule, With, World,
};

use self::copies::Copies;
use super::kinds::{self, with_bundle};
use super::parts::*;
use super::rules::{self, systems};
use super::{Game, TICKS};

trait Stored: Part + Component<Mutability = Mutable> {}

impl<T: Part + Component<Mutability = Mutable>> Stored for T {}

#[derive(Component)]
#[relationship(relationship_target = Followers)]
struct Follows(Entity);

#[derive(Component)]
#[relationship_target(relationship = Follows)]
struct Followers(Vec<Entity>);

/// It is not rolled back.
#[derive(Component)]
struct Sprite(#[expect(dead_code)] u32);

#[derive(Resource, Clone, Copy, Default)]
struct Progress {
    tick: u32,
    score: u32,
}

fn count_down<T: Stored>(mut timers: Query<&mut T>) {
    for mut table in timers.contiguous_iter_mut().unwrap() {
        table.iter_mut().for_each(rules::count_down);
    }
}

fn follow<A: Stored, B: Stored>(mut followers: Query<(&Follows, &mut A)>, leaders: Query<&B>) {
    followers
        .iter_mut()
        .for_each(|(follows, mut part)| rules::affect(&mut *part, leaders.get(follows.0).unwrap()));
}

fn affect<A: Stored, B: Stored>(mut all: Query<(&mut A, &B)>) {
    for (mut parts, causes) in all.contiguous_iter_mut().unwrap() {
        parts.iter_mut().zip(causes).for_each(|(part, cause)| rules::affect(part, cause));
    }
}

fn drag(mut all: Query<&mut Velocity>) {
    for mut table in all.contiguous_iter_mut().unwrap() {
        table.iter_mut().for_each(rules::drag);
    }
}

fn advance(mut all: Query<(&mut Position, &Velocity)>) {
    for (mut positions, velocities) in all.contiguous_iter_mut().unwrap() {
        positions
            .iter_mut()
            .zip(velocities)
            .for_each(|(position, velocity)| rules::advance(position, velocity));
    }
}

fn bounce(mut all: Query<(&Position, &mut Velocity)>) {
    all.iter_mut().for_each(|(position, mut velocity)| {
        if let Some(back) = rules::bounce(position, &velocity) {
            *velocity = back;
        }
    });
}

fn revise<T: Stored>(mut all: Query<(&Serial, &mut T)>, progress: Res<Progress>) {
    all.iter_mut().for_each(|(&serial, mut part)| {
        if let Some(value) = rules::revision(serial, &*part, progress.tick) {
            part.write(value);
        }
    });
}

fn tally<A: Stored, B: Stored>(all: Query<(&A, &B)>, mut progress: ResMut<Progress>) {
    progress.score = all.iter().map(|(a, b)| rules::tally(a, b)).fold(progress.score, u32::wrapping_add);
}

fn respawn(all: Query<(Entity, &Serial)>, progress: Res<Progress>, mut commands: Commands) {
    all.iter().for_each(|(entity, &serial)| {
        if let Some(heir) = rules::heir(serial, progress.tick) {
            commands.queue(move |world: &mut World| replace(world, entity, heir));
        }
    });
}

/// The sprite is in the bundle, since adding it later would move the row.
fn spawn(world: &mut World, serial: Serial) -> Entity {
    with_bundle!(serial, bundle => world.spawn((bundle, Sprite(serial.place))).id())
}

fn replace(world: &mut World, old: Entity, heir: Serial) {
    let old = world.entity_mut(old);
    let leader = old.get::<Follows>().map(|follows| follows.0);
    let followers = old.get::<Followers>().map_or(Vec::new(), |followers| followers.iter().collect());
    let (old, new) = (old.id(), spawn(world, heir));
    // Each follower changes leader before the old one goes, and so stays in its table.
    followers.into_iter().for_each(|follower| _ = world.entity_mut(follower).insert(Follows(new)));
    leader.into_iter().for_each(|leader| _ = world.entity_mut(new).insert(Follows(leader)));
    world.despawn(old);
}

pub struct Bevy {
    world: World,
    schedule: Schedule,
    copies: Copies,
    /// The slot of the ring that has the oldest snapshot.
    oldest: usize,
}

impl Bevy {
    pub fn new() -> Self {
        let (mut world, mut schedule) = (World::new(), Schedule::default());
        world.init_resource::<Progress>();
        let entities = Vec::from_iter(kinds::founders().map(|serial| spawn(&mut world, serial)));
        for (follower, leader) in kinds::edges() {
            world.entity_mut(entities[follower]).insert(Follows(entities[leader]));
        }
        schedule.add_systems(systems!(into_configs).into_iter().reduce(|a, b| (a, b).chain()).unwrap());
        let mut copies = Copies::new(&mut world);
        copies.save(&world, 0);
        Self { world, schedule, copies, oldest: 0 }
    }
}

impl Game for Bevy {
    fn frame(&mut self) {
        let Self { world, schedule, copies, oldest } = self;
        copies.restore(world, *oldest);
        for age in 1..=TICKS {
            schedule.run(world);
            world.resource_mut::<Progress>().tick += 1;
            copies.save(world, (*oldest + age) % (TICKS + 1));
            black_box(copies.checksum(world));
        }
        *oldest = (*oldest + 1) % (TICKS + 1);
    }

    fn digest(&mut self) -> u64 {
        let mut drawn = self.world.query_filtered::<&Serial, With<Sprite>>();
        let sprites = drawn.iter(&self.world).map(|serial| serial.digest(()));
        sprites.fold(self.copies.checksum(&self.world), u64::wrapping_add)
    }
}
