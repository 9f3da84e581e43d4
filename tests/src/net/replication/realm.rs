//! A world that changes at random, in every way that a replica must follow.

use std::collections::BTreeMap;

use clutch::prelude::*;
use clutch_net::Server;
use fastrand::Rng;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(tracked, requires(Private))]
pub struct Spot(pub [f32; 2]);

/// It is not replicated, so a replica must never have one.
#[derive(Component, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Private;

/// Its values have many shapes.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mood {
    Calm,
    Hunting { prey: Entity, since: Option<u32> },
    Torn(Box<Mood>, Box<Mood>),
    Saying(Words),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Words {
    Number(i32),
    Text(String),
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(sparse)]
pub struct Bag(pub Vec<u16>);

/// Bytes that occur nowhere else. Each differs from the one that it replaces, so a delta has them all in a row.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Secret(pub [u8; 8]);

#[derive(Relation, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Likes(pub u32);

#[derive(Relation, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[relation(exclusive, acyclic, cascade)]
pub struct Serves(pub u32);

#[derive(Relation, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[relation(symmetric)]
pub struct Friends(pub u32);

#[derive(Relation, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[relation(symmetric, exclusive)]
pub struct Married(pub u32);

/// It comes and goes.
#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Weather(pub Option<u8>);

/// How many orders of each session have run.
#[derive(Resource, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger(pub BTreeMap<SessionId, u64>);

/// They are numbered from 0.
#[derive(Event, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bell(pub u64);

#[derive(Input, Clone, Serialize, Deserialize)]
#[input(per_tick = 3)]
pub struct Order;

#[derive(Resource, Clone, Serialize, Deserialize)]
struct Fate {
    seed: u64,
    bells: u64,
    /// The most changes in a tick, and how many more ticks have any.
    pace: u32,
    end: u64,
}

const POPULATION: usize = 40;

#[system]
fn obey(orders: CommandBatch<Order>, ledger: &mut Ledger) {
    for order in orders {
        let count = ledger.0.entry(order.session).or_default();
        assert_eq!(order.seq, *count, "a command did not run once");
        *count += 1;
    }
}

#[system]
fn churn(mut scope: ScopeMut) -> Result<(), clutch::Error> {
    let mut fate = scope.resource::<Fate>()?.clone();
    let mut rng = Rng::with_seed(fate.seed);
    fate.end = fate.end.saturating_sub(1);
    for _ in 0..if fate.end > 0 { rng.u32(..=fate.pace) } else { 0 } {
        change(&mut scope, &mut rng);
        if rng.u8(..8) == 0 {
            scope.send(Bell(fate.bells));
            fate.bells += 1;
        }
    }
    scope.insert_resource(Fate { seed: rng.u64(..), ..fate });
    Ok(())
}

/// A change that is refused, such as a cycle, is simply not made.
fn change(scope: &mut ScopeMut<'_>, rng: &mut Rng) {
    let all = Vec::from_iter(scope.query::<Entity>().iter());
    if all.len() < 3 || rng.u32(..POPULATION as u32 * 3) as usize + all.len() * 3 < POPULATION * 3 {
        let born = scope.spawn((Spot([rng.f32(); 2]), Secret(rng.u64(..).to_le_bytes())));
        return pick(&all, rng)
            .filter(|_| rng.bool())
            .into_iter()
            .for_each(|parent| _ = scope.link(born, parent));
    }
    let [a, b] = [(); 2].map(|()| pick(&all, rng).expect("there are some"));
    // These few come up often, so that their lists are long and their order shows.
    let hub = all[rng.u32(..3) as usize];
    match rng.u8(..26) {
        0 => _ = scope.despawn(a),
        1 => _ = scope.link(a, b),
        2 => _ = scope.link(a, hub),
        3 => _ = scope.unlink(a),
        4..=7 => _ = scope.get_mut::<Spot>(a).map(|spot| spot.0[rng.u32(..2) as usize] += rng.f32()),
        8 => _ = scope.remove::<Spot>(a),
        9 => _ = scope.insert(a, Spot([1.0, rng.f32()])),
        10 | 11 => _ = scope.insert(a, mood(b, rng)),
        12 => _ = scope.remove_bundle::<(Mood, Bag)>(a),
        13 => _ = scope.insert(a, Bag((0..rng.u32(..60)).map(|_| rng.u16(..200)).collect())),
        14 => _ = scope.get_mut::<Bag>(a).map(|bag| bag.0.insert(bag.0.len() / 2, rng.u16(..))),
        15 | 16 => {
            _ = scope.get_mut::<Secret>(a).map(|secret| secret.0 = secret.0.map(|byte| byte ^ rng.u8(1..)))
        }
        17 | 18 => rewire(scope, Likes(rng.u32(..300)), if rng.bool() { [a, hub] } else { [hub, a] }, rng),
        19 => rewire(scope, Serves(rng.u32(..3)), [a, b], rng),
        20 | 21 => rewire(scope, Friends(rng.u32(..3)), [a, hub], rng),
        22 => rewire(scope, Married(rng.u32(..3)), [a, b], rng),
        23 => scope.relations_mut::<Likes>().for_each(|(_, likes, _)| likes.0 += u32::from(rng.u8(..4) == 0)),
        24 => _ = scope.insert_resource(Weather(rng.bool().then(|| rng.u8(..)))),
        _ => _ = scope.remove_resource::<Weather>(),
    }
}

pub fn pick(entities: &[Entity], rng: &mut Rng) -> Option<Entity> {
    (!entities.is_empty()).then(|| entities[rng.u32(..entities.len() as u32) as usize])
}

/// Removes an edge, makes it, or does both, which moves it to the end of its lists.
fn rewire<R: Relation>(scope: &mut ScopeMut<'_>, value: R, [source, target]: [Entity; 2], rng: &mut Rng) {
    let choice = rng.u8(..4);
    if choice < 2 {
        let _ = scope.unrelate::<R>(source, target);
    }
    if choice > 0 {
        let _ = scope.relate(source, value, target);
    }
}

fn mood(prey: Entity, rng: &mut Rng) -> Mood {
    match rng.u8(..5) {
        0 => Mood::Calm,
        1 => Mood::Hunting { prey, since: rng.bool().then(|| rng.u32(..1000)) },
        2 => Mood::Torn(Box::new(mood(prey, rng)), Box::new(mood(prey, rng))),
        3 => Mood::Saying(Words::Number(rng.i32(-5..5))),
        _ => Mood::Saying(Words::Text("ha".repeat(rng.u32(..20) as usize))),
    }
}

/// The rules, with no state.
pub fn new_setup() -> World {
    let mut world = World::new();
    world.add_schedule(Schedule::new(Update, (obey, churn))).expect("a valid schedule");
    world
}

/// A world that makes up to `pace` changes in each tick before `end`.
pub fn new_game(seed: u64, pace: u32, end: u64) -> World {
    let mut world = new_setup();
    world.insert_resource(Fate { seed, bells: 0, pace, end });
    world.insert_resource(Ledger::default());
    world
}

/// A world for a replica. Some test programs have other types of the same names, so it is told which are meant.
pub fn new_mirror() -> World {
    let mut world = new_setup();
    world.register_component::<Spot>();
    world.register_component::<Mood>();
    world.register_component::<Bag>();
    world.register_component::<Secret>();
    world.register_relation::<Likes>();
    world.register_relation::<Serves>();
    world.register_relation::<Friends>();
    world.register_relation::<Married>();
    world.register_resource::<Weather>();
    world.register_event::<Bell>();
    world
}

/// How many bells have rung.
pub fn bells(world: &World) -> u64 {
    world.resource::<Fate>().map_or(0, |fate| fate.bells)
}

pub fn replicate(server: &mut Server) {
    server.accept::<Order>();
    server.replicate::<Spot>();
    server.replicate::<Mood>();
    server.replicate::<Bag>();
    server.replicate::<Secret>();
    server.replicate_relation::<Likes>();
    server.replicate_relation::<Serves>();
    server.replicate_relation::<Friends>();
    server.replicate_relation::<Married>();
    server.replicate_resource::<Weather>();
    server.replicate_resource::<Ledger>();
    server.replicate_event::<Bell>();
}
