//! Replicas whose views take more than they may be sent.

use std::time::Duration;

use clutch::prelude::*;
use clutch_net::sim::Conditions;
use clutch_net::{CloseReason, Server, ServerConfig};
use clutch_tests::net::raw::{self, Raw, to_server};
use clutch_tests::net::replication::realm::Likes;
use clutch_tests::net::replication::rig::Rig;
use clutch_tests::net::rig::distant;
use serde::{Deserialize, Serialize};

/// Both hold the `current_tick()` that they are of.
#[derive(Component, Clone, Serialize, Deserialize)]
struct Left(u64);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Right(u64);

#[derive(Resource, Clone, Serialize, Deserialize)]
struct Paused;

#[derive(Input, Clone, Serialize, Deserialize)]
struct Nudge;

#[system]
fn count(tick: Tick, mut pairs: Query<(&mut Left, &mut Right)>, paused: Option<Res<Paused>>) {
    if paused.is_none() {
        pairs.for_each(|(left, right)| (left.0, right.0) = (tick.get() + 1, tick.get() + 1));
    }
}

/// Each pair takes about 300 bytes a second.
fn pairs(number: usize, config: ServerConfig) -> (Rig, Vec<Entity>) {
    let mut world = World::new();
    world.add_schedule(Schedule::new(Update, count)).unwrap();
    let entities = world.spawn_batch((0..number).map(|_| (Left(0), Right(0))));
    let mut rig = Rig::new(world, config, Server::replicate::<Left>);
    rig.server.replicate::<Right>();
    rig.server.accept::<Nudge>();
    rig.view().show_all();
    (rig, entities)
}

/// How many ticks behind the server each is. None may be half-updated.
fn ages(rig: &Rig, entities: &[Entity]) -> Vec<u64> {
    let age = |&entity: &Entity| {
        let (left, right) =
            (rig.replica.world().get::<Left>(entity).unwrap(), rig.replica.world().get::<Right>(entity));
        assert_eq!(left.0, right.unwrap().0);
        rig.server.world().current_tick() - left.0
    };
    entities.iter().map(age).collect()
}

#[test]
fn within_the_budget_every_update_is_whole_even_where_copies_would_not_fit() {
    let (mut rig, entities) = pairs(40, ServerConfig::default().budget(16_000));
    rig.set_conditions(distant());
    rig.run(30);
    let mut bytes = 0;
    for _ in 0..180 {
        bytes += rig.run(1);
        assert!(rig.replica.is_current());
        let behind = rig.server.world().current_tick() - rig.replica.tick();
        assert!(behind <= 4 && ages(&rig, &entities).iter().all(|&age| age == behind));
    }
    assert!(bytes <= 3 * 16_000 + 4000, "{bytes}");
}

#[test]
fn past_the_budget_entities_take_turns_by_their_weights_and_the_tick_waits() {
    let (mut rig, entities) = pairs(200, ServerConfig::default().budget(6000));
    rig.view().priority(entities[199], 100).priority(entities[198], 4.0);
    rig.run(3);
    let tick = rig.replica.tick();
    rig.replica.send(Nudge).unwrap();
    rig.run(60);
    let (mut bytes, mut oldest) = (0, vec![0; 200]);
    for _ in 0..120 {
        bytes += rig.run(1);
        oldest.iter_mut().zip(ages(&rig, &entities)).for_each(|(oldest, age)| *oldest = age.max(*oldest));
        assert_eq!(
            (rig.replica.is_current(), rig.replica.tick(), rig.replica.applied_seq()),
            (false, tick, None)
        );
    }
    assert!((11_000..12_600).contains(&bytes), "{bytes}");
    assert!(
        oldest[..198].iter().all(|age| (8..20).contains(age)) && oldest[198] < 5 && oldest[199] == 0,
        "{oldest:?}"
    );

    rig.world().insert_resource(Paused);
    rig.run_until(30, |rig| rig.replica.is_current());
    assert_eq!((rig.replica.tick(), rig.replica.applied_seq()), (rig.server.world().current_tick(), Some(0)));
}

#[test]
fn removals_go_first() {
    let (mut rig, entities) = pairs(200, ServerConfig::default().budget(6000));
    rig.run(60);
    rig.world().despawn(entities[3]).unwrap();
    rig.view().hide(entities[150]).priority(entities[150], 0);
    rig.run(2);
    assert_eq!((rig.replica.world().len(), rig.replica.is_current()), (198, false));
}

#[test]
fn a_value_larger_than_the_whole_budget_arrives_and_is_paid_for() {
    let mut rig = Rig::new(World::new(), ServerConfig::default().budget(2000), Server::replicate::<String>);
    let scroll = rig.world().spawn("x".repeat(5000));
    rig.view().show_all();
    rig.step();
    let tick = rig.replica.tick();
    assert_eq!(rig.replica.world().get::<String>(scroll).unwrap().len(), 5000);
    rig.run(120);
    assert_eq!(rig.replica.tick(), tick);
    rig.run_until(30, |rig| rig.replica.tick() > tick);
}

#[test]
fn a_replica_that_never_acknowledges_is_sent_one_window_and_is_then_closed() {
    let config =
        ServerConfig::default().grace(Duration::from_secs(1)).history(Duration::from_secs(1)).tick_rate(20);
    let (mut rig, _) = pairs(50, config);
    rig.replica.close();
    let mut raw = Raw::new(rig.network.connect(Conditions::default()));
    raw.send(&raw::replica_hello());
    raw.send(&[to_server::LOADED]);
    let mut run = |rig: &mut Rig, frames| {
        let before = rig.server.stats().bytes_sent;
        for _ in 0..frames {
            rig.server.sessions().for_each(|session| _ = rig.server.view(session).show_all());
            raw.link.send_datagram(&raw::client_datagram(0, 0, &[]));
            raw.receive();
            rig.step();
        }
        (rig.server.stats().bytes_sent - before, raw.close_reason())
    };
    let [window, after] = [90, 480].map(|frames| run(&mut rig, frames));
    assert!(matches!((&window, &after), ((4000..20_000, None), (..1000, None))), "{window:?} {after:?}");
    assert_eq!(run(&mut rig, 120).1, Some(CloseReason::TimedOut));
}

#[test]
fn edges_wait_their_turn_too() {
    let (mut rig, entities) = pairs(1000, ServerConfig::default().budget(6000));
    rig.server.replicate_relation::<Likes>();
    rig.world().insert_resource(Paused);
    rig.run(2);
    rig.run_until(200, |rig| rig.replica.is_current());
    entities.windows(2).for_each(|pair| rig.world().relate(pair[0], Likes(1), pair[1]).unwrap());
    assert!(rig.run(3) < 2500 && !rig.replica.is_current());
    rig.run_until(200, |rig| rig.replica.is_current());
    assert!(rig.replica.world().relations::<Likes>().targets(entities[998]).eq([entities[999]]));
}
