//! clutch-net: what prediction and a handover cost a client, the server and the wire.

mod game;
mod handover;
mod ours;
pub mod replication;
#[cfg(feature = "peers")]
mod theirs;

use std::hint::black_box;

use clutch::{TickInput, World};
use game::{Play, input_of, new_world};
use handover::Until;
use ours::{Match, Wires};

use super::headline;
use crate::harness::{Contender, Row, Sample, contender, contenders, time};

const PLAYERS: usize = 8;
const FRAMES: u64 = 60;
const BARE: &str = "tick + snapshot + checksum";
/// The index of each direction in a pair of byte counts.
const DOWN: usize = 0;
const UP: usize = 1;

pub fn rows() -> Vec<Row> {
    let guessing = |name, units| {
        let contenders = contenders![
            contender("clutch", move || right_guesses(units)),
            contender(BARE, move || bare(units));
            contender("ggrs", move || {
                let mut game = theirs::Match::new(PLAYERS, units, Play::Steady);
                move || {
                    let tick = game.tick();
                    ((0..FRAMES).map(|_| game.step()).sum::<f64>() / FRAMES as f64 / 1e3, game.tick() - tick)
                }
            })
        ];
        Row::new(name, 1.2, contenders).against(BARE).unit("µs").expect(FRAMES)
    };
    let traffic = |name, direction: usize, most| {
        let contenders = contenders![
            contender("clutch", move || move || bytes(direction)),
            allowed(most);
            contender("ggrs", move || move || {
                let mut game = theirs::Match::new(PLAYERS, 0, Play::Lively);
                let (tick, before) = (game.tick(), game.bytes()[direction]);
                (0..10 * FRAMES).for_each(|_| _ = game.step());
                ((game.bytes()[direction] - before) as f64 / 1e4, (game.tick() - tick) / 10)
            })
        ];
        Row::new(name, 1.0, contenders).against("allowed").once("kB/s").expect(FRAMES)
    };
    let serving = |name, wires| {
        Row::new(name, 1.0, [contender("clutch", move || server(wires)), allowed(5.0)]).unit("µs")
    };
    let joining = |name, new_world: fn() -> World| {
        let contenders = [
            contender("clutch", move || move || late_join(new_world)),
            contender("the median", move || no_join(new_world)),
        ];
        Row::new(name, 2.0, contenders).unit("µs").apart()
    };
    let moving = |name, new_world: fn() -> World, new_setup: fn() -> World| {
        let until =
            |name, until| contender(name, move || move || handover::pause(new_world, new_setup, until));
        let contenders = [
            until("clutch", Until::Playing),
            allowed(500.0),
            until("until written", Until::Written),
            until("until resumed", Until::Resumed),
        ];
        Row::new(name, 1.0, contenders).against("allowed").unit("ms").apart()
    };
    vec![
        guessing("a client's update when it guessed right, 10k", 10_000),
        guessing("a client's update when it guessed right, 1k", 1000),
        traffic("bytes down to a client, 8 players", DOWN, 4.0).note(
            "Each changes two floats five times a second. ggrs has no server, so each peer talks to seven.",
        ),
        traffic("bytes up from a client, 8 players", UP, 2.0),
        serving("the server's work for each of 64 clients", Wires::Simulated)
            .note("Its whole update, in an empty world."),
        serving("the server's work for each of 64 clients, over QUIC", Wires::Quic)
            .note("On the tick's thread. Packets are encrypted and sent on another."),
        joining("the slowest tick of a late join into the headline's game", headline::new_world),
        joining("the slowest tick of a late join into 100k that only move", || new_world(100_000)),
        moving("the pause of a handover of the headline's game", headline::new_world, headline::new_world)
            .note(
                "Until a client that predicts plays again. After half a second its held input would lapse.",
            ),
        moving("the pause of a handover of 100k that only move", || new_world(100_000), || new_world(0)),
    ]
}

fn allowed(most: f64) -> Contender {
    contender("allowed", move || move || (most, FRAMES))
}

fn right_guesses(units: usize) -> impl FnMut() -> Sample {
    let mut game =
        Match::new(new_world(units), Wires::Simulated, Play::Steady).with_players(PLAYERS, || new_world(0));
    move || {
        let (verified, rollbacks) =
            (game.clients[0].verified().unwrap().0, game.clients[0].stats().rollbacks);
        let took = (0..FRAMES).map(|_| game.step().first_client).sum::<f64>();
        assert_eq!(game.clients[0].stats().rollbacks, rollbacks);
        (took / FRAMES as f64 / 1e3, game.clients[0].verified().unwrap().0 - verified)
    }
}

/// As many worlds take turns as in a match, so that the one that is timed finds the caches as cold.
fn bare(units: usize) -> impl FnMut() -> Sample {
    let with_ring = |mut world: World| (vec![world.snapshot().unwrap(); 8], world);
    let (mut worlds, mut input) =
        (Vec::from_iter((0..PLAYERS).map(|_| with_ring(new_world(units)))), TickInput::new());
    move || {
        let (start, mut total) = (worlds[0].1.current_tick(), 0.0);
        for tick in start..start + FRAMES {
            input_of((0..PLAYERS).map(|player| Play::Steady.stick(player, tick)), &mut input, tick == 0);
            let times = worlds.iter_mut().map(|(ring, world)| {
                time(1, || {
                    world
                        .snapshot_into(&mut ring[tick as usize % 8])
                        .and_then(|()| world.tick(&input))
                        .unwrap();
                    black_box(world.checksum().unwrap());
                })
            });
            total += times.fold(0.0, |_, last| last);
        }
        (total / FRAMES as f64 / 1e3, worlds[0].1.current_tick() - start)
    }
}

fn bytes(direction: usize) -> Sample {
    let mut game =
        Match::new(new_world(0), Wires::Simulated, Play::Lively).with_players(PLAYERS, || new_world(0));
    let counts = |game: &Match| {
        let (stats, verified) = (game.clients[0].stats(), game.clients[0].verified().unwrap().0);
        ([stats.bytes_received, stats.bytes_sent][direction], verified)
    };
    let before = counts(&game);
    (0..10 * FRAMES).for_each(|_| _ = game.step());
    let after = counts(&game);
    ((after.0 - before.0) as f64 / 1e4, (after.1 - before.1) / 10)
}

fn server(wires: Wires) -> impl FnMut() -> Sample {
    const CLIENTS: usize = 64;
    let mut game = Match::new(new_world(0), wires, Play::Lively).with_players(CLIENTS, || new_world(0));
    move || {
        let tick = game.server.world().current_tick();
        let took = (0..FRAMES).map(|_| game.step().server).sum::<f64>();
        assert!(game.all_play());
        (took / (FRAMES as usize * CLIENTS) as f64 / 1e3, game.server.world().current_tick() - tick)
    }
}

/// A server that has run for a second, so that the snapshot that it keeps for saves is stale.
fn running(new_world: fn() -> World) -> Match {
    Match::new(new_world(), Wires::Paced, Play::Steady).with_players(0, new_world)
}

fn late_join(new_world: fn() -> World) -> Sample {
    let (joiner, mut game, mut slowest) = (new_world(), running(new_world), 0.0_f64);
    game.add_client(joiner);
    while !game.all_play() {
        slowest = slowest.max(game.step().server);
    }
    (slowest / 1e3, game.clients[0].world().len() as u64)
}

fn no_join(new_world: fn() -> World) -> impl FnMut() -> Sample {
    let mut game = running(new_world);
    move || {
        let mut times = Vec::from_iter((0..21).map(|_| game.step().server));
        times.sort_by(f64::total_cmp);
        (times[10] / 1e3, game.server.world().len() as u64)
    }
}
