//! A small game with one of each thing that netcode must get right.

use clutch::prelude::*;
use clutch_net::Server;
use serde::{Deserialize, Serialize};

#[derive(Input, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[input(latest_per_session)]
pub struct Steer(pub i8);

/// The server accepts weapons below [`WEAPONS`].
#[derive(Input, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[input(per_tick = 2)]
pub struct Fire {
    pub weapon: u8,
}

pub const WEAPONS: u8 = 4;

/// It can be of any size and depth, and has many shapes.
#[derive(Input, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Say {
    Text(String),
    Number(u32),
    All(Vec<Say>),
}

/// The server does not accept it from clients. It fails the tick if it asks to.
#[derive(Input, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decree {
    pub fails: bool,
}

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Pilot(pub SessionId);

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub x: i32,
}

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Bullet {
    pub fuse: u8,
}

/// Sums up all that was said and decreed, in order.
#[derive(Resource, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Minutes(pub u64);

#[derive(Event, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Sound {
    /// It depends on one command alone, so a rollback can only move it.
    Shot { by: SessionId, seq: u64 },
    /// It depends on everyone's steering, so a rollback often cancels it.
    Hit { victim: SessionId },
}

#[system]
fn admit(sessions: Sessions, pilots: Query<(Entity, &Pilot)>, commands: Commands) {
    for (entity, _) in pilots.iter().filter(|(_, pilot)| !sessions.contains(pilot.0)) {
        commands.despawn(entity);
    }
    commands.spawn_batch(sessions.joined().map(|session| (Pilot(session), Position { x: 0 })));
}

#[system]
fn steer(steering: CommandBatch<Steer>, mut pilots: Query<(&Pilot, &mut Position)>) {
    pilots.for_each(|(pilot, position)| {
        position.x += steering.latest(pilot.0).map_or(0, |steer| i32::from(steer.value.0));
    });
}

#[system]
fn fire(
    orders: CommandBatch<Fire>,
    pilots: Query<(&Pilot, &Position)>,
    mut sounds: EventWriter<Sound>,
    commands: Commands,
) {
    for (pilot, position) in &pilots {
        for order in orders.for_session(pilot.0) {
            sounds.send(Sound::Shot { by: pilot.0, seq: order.seq });
            commands.spawn((Bullet { fuse: order.value.weapon.wrapping_mul(5) }, *position));
        }
    }
}

#[system]
fn explode(
    mut bullets: Query<(Entity, &mut Bullet, &Position)>,
    pilots: Query<(&Pilot, &Position)>,
    mut sounds: EventWriter<Sound>,
    commands: Commands,
) {
    for (entity, bullet, at) in bullets.iter_mut() {
        match bullet.fuse.checked_sub(1) {
            Some(fuse) => bullet.fuse = fuse,
            None => {
                let victims = pilots.iter().filter(|(_, position)| (position.x - at.x).rem_euclid(32) < 8);
                victims.for_each(|(pilot, _)| sounds.send(Sound::Hit { victim: pilot.0 }));
                commands.despawn(entity);
            }
        }
    }
}

#[system]
fn take_minutes(
    said: CommandBatch<Say>,
    decrees: CommandBatch<Decree>,
    minutes: &mut Minutes,
) -> Result<(), clutch::Error> {
    let length = |say: &Say| if let Say::Text(text) = say { text.len() as u64 } else { 1 };
    let said = said.iter().map(|say| say.seq + say.client_tick.unwrap_or(0) + length(&say.value));
    for number in said.chain(decrees.iter().map(|decree| decree.seq + 1)) {
        minutes.0 = minutes.0.wrapping_mul(31).wrapping_add(number);
    }
    if decrees.iter().any(|decree| decree.value.fails) {
        Err(clutch::Error::other("as decreed"))
    } else {
        Ok(())
    }
}

/// The rules, with no state.
pub fn new_setup() -> World {
    let mut world = World::new();
    world
        .add_schedule(Schedule::new(Update, (admit, steer, fire, explode, take_minutes)))
        .expect("a valid schedule");
    world
}

pub fn new_game() -> World {
    let mut world = new_setup();
    world.insert_resource(Minutes::default());
    world
}

pub fn accept_commands(server: &mut Server) {
    server.accept::<Steer>();
    server.accept::<Say>();
    server.accept_if::<Fire>(|fire| fire.weapon < WEAPONS);
}

/// The entity of a session's pilot.
pub fn pilot(world: &World, session: SessionId) -> Option<Entity> {
    world.query::<(Entity, &Pilot)>().iter().find(|(_, pilot)| pilot.0 == session).map(|(entity, _)| entity)
}
