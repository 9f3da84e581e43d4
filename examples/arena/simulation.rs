//! The rules of the battle. Nothing here knows of clocks, sockets or screens.

use clutch::prelude::*;
use serde::{Deserialize, Serialize};

use super::grid::{Grid, Occupant};

pub const TEAMS: usize = 4;
/// How far a player sees.
pub const SIGHT: f32 = 20.0;
const SPEED: f32 = 0.4;
const RANGE: f32 = 3.0;
const RELOAD_TICKS: u8 = 12;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Position(pub [f32; 2]);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Velocity([f32; 2]);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Team(pub u8);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Health(pub i16);

/// The ticks until the unit can shoot.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Reload(u8);

/// Marks the unit that a client steers.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Pilot(pub SessionId);

#[derive(Bundle)]
struct Unit(Position, Velocity, Team, Health, Reload);

/// The square battlefield, and the dice. Randomness is state, so it rolls back with the rest.
#[derive(Resource, Clone, Serialize, Deserialize)]
pub struct Field {
    pub size: f32,
    random: u64,
}

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub struct Deaths(pub [u64; TEAMS]);

#[derive(Event, Clone, Serialize, Deserialize)]
struct Hit(Entity, i16);

/// A direction. Integers, so that no client can send a NaN.
#[derive(Input, Clone, Copy, Serialize, Deserialize)]
#[input(latest_per_session)]
pub struct Steer(pub [i8; 2]);

/// Hits every enemy in range, at a cost in health.
#[derive(Input, Clone, Copy, Serialize, Deserialize)]
#[input(per_tick = 8)]
pub struct Blast;

impl Field {
    /// From 0 up to 1. A generator of our own cannot change with a dependency's version.
    fn roll(&mut self) -> f32 {
        self.random =
            self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.random >> 40) as f32 / (1 << 24) as f32
    }

    /// A fresh unit in its team's quarter, bound for somewhere near the middle.
    fn recruit(&mut self, team: u8) -> Unit {
        let [x, y] = [team % 2, team / 2].map(|half| (f32::from(half) + self.roll()) * self.size / 2.0);
        let [dx, dy] = [x, y].map(|from| (0.2 + 0.6 * self.roll()) * self.size - from);
        let scale = SPEED / (dx * dx + dy * dy + 1.0).sqrt();
        let reload = Reload((self.roll() * f32::from(RELOAD_TICKS)) as u8);
        Unit(Position([x, y]), Velocity([dx * scale, dy * scale]), Team(team), Health(100), reload)
    }
}

#[system]
fn admit(sessions: Sessions, commands: Commands, pilots: Query<(Entity, &Pilot)>, field: &mut Field) {
    for session in sessions.joined() {
        commands.spawn((field.recruit((session.slot() % TEAMS as u32) as u8), Pilot(session)));
    }
    for (entity, pilot) in &pilots {
        if !sessions.contains(pilot.0) {
            commands.despawn(entity);
        }
    }
}

#[system]
fn steer(batch: CommandBatch<Steer>, mut pilots: Query<(&Pilot, &mut Velocity)>) {
    pilots.par_for_each(|(pilot, velocity)| {
        if let Some(command) = batch.latest(pilot.0) {
            velocity.0 = command.value.0.map(|axis| f32::from(axis.signum()) * SPEED);
        }
    });
}

#[system]
fn movement(mut units: Query<(&mut Position, &mut Velocity)>, field: Res<Field>) {
    let size = field.size;
    units.for_each(|(position, velocity)| {
        for (at, speed) in position.0.iter_mut().zip(&mut velocity.0) {
            *speed = if (0.0..size).contains(&(*at + *speed)) { *speed } else { -*speed };
            *at += *speed;
        }
    });
}

#[system]
fn reload(mut reloads: Query<&mut Reload>) {
    reloads.for_each(|reload| reload.0 = reload.0.saturating_sub(1));
}

#[system]
fn index(units: Query<(Entity, &Position, &Team)>, field: Res<Field>, mut grid: ResMut<Grid>) {
    grid.rebuild(
        field.size,
        units.iter().map(|(entity, position, team)| Occupant { entity, at: position.0, team: team.0 }),
    );
}

#[system]
fn blast(
    batch: CommandBatch<Blast>,
    pilots: Query<(Entity, &Pilot, &Position, &Team)>,
    grid: Res<Grid>,
    mut hits: EventWriter<Hit>,
) {
    for (entity, _, position, team) in pilots.iter().filter(|(_, pilot, ..)| batch.latest(pilot.0).is_some())
    {
        grid.near(position.0, 2.0 * RANGE, |other| other.team != team.0)
            .for_each(|enemy| hits.send(Hit(enemy.entity, 50)));
        hits.send(Hit(entity, 10));
    }
}

#[system]
fn shoot(commands: Commands, mut units: Query<(&Position, &Team, &mut Reload)>, grid: Res<Grid>) {
    units.par_for_each_with(&commands, |(position, team, reload), commands| {
        if reload.0 > 0 {
            return;
        }
        reload.0 = RELOAD_TICKS;
        let enemies = grid.near(position.0, RANGE, |other| other.team != team.0);
        if let Some(nearest) =
            enemies.min_by(|a, b| a.distance_squared(position.0).total_cmp(&b.distance_squared(position.0)))
        {
            commands.send(Hit(nearest.entity, 20));
        }
    });
}

#[system]
fn suffer(
    commands: Commands,
    mut hits: EventReader<Hit>,
    mut units: Query<(&mut Health, &Team, Option<&Pilot>)>,
    field: &mut Field,
    deaths: &mut Deaths,
) {
    for &Hit(target, damage) in hits.read() {
        let Ok((Health(health @ 1..), team, pilot)) = units.get_mut(target) else { continue };
        *health -= damage;
        if *health <= 0 {
            deaths.0[usize::from(team.0)] += 1;
            commands.despawn(target);
            let successor = commands.spawn(field.recruit(team.0));
            if let Some(&pilot) = pilot {
                commands.insert(successor, pilot);
            }
        }
    }
}

/// The set-up, with no state: ready for a tape.
pub fn new_world() -> Result<World, clutch::Error> {
    let mut world = World::new();
    world.insert_resource(Grid::default());
    world.add_schedule(Schedule::new(PreUpdate, (admit, steer)))?;
    world.add_schedule(Schedule::new(Update, (movement, reload, index, blast, shoot)))?;
    world.add_schedule(Schedule::new(PostUpdate, suffer))?;
    Ok(world)
}

pub fn new_battle(units: u32, seed: u64) -> Result<World, clutch::Error> {
    let (mut world, mut field) =
        (new_world()?, Field { size: (units.max(512) as f32 * 8.0).sqrt(), random: seed });
    world.spawn_batch((0..units).map(|number| field.recruit((number % TEAMS as u32) as u8)));
    world.insert_resource(field);
    world.insert_resource(Deaths::default());
    Ok(world)
}
