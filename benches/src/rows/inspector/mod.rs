//! What the inspector costs the arena, in the arena's own ticks.

#[path = "../../../../clutch-inspector/tests/inspector/browser.rs"]
#[allow(dead_code, reason = "the inspector's tests use the rest")]
mod browser;
#[path = "../../../../examples/arena/grid.rs"]
mod grid;
#[path = "../../../../examples/arena/simulation.rs"]
#[allow(dead_code, reason = "the arena uses the rest")]
mod simulation;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::sleep;
use std::time::{Duration, Instant};

use browser::Browser;
use clutch::{Recorder, Tape, TickInput, World};
use clutch_inspector::{Inspector, Timeline};
use serde_json::{Value, json};

use crate::harness::{Contender, Row, Sample, contender, time};

const UNITS: u32 = 100_000;
const MILLION: u32 = 1_000_000;

/// What a page asks again and again, with the milliseconds between two times.
type Refreshes = fn() -> Vec<(Value, u64)>;

pub fn rows() -> Vec<Row> {
    let row = |name, target, units, clutch| Row::new(name, target, [clutch, ticks(units)]).unit("µs").apart();
    let page = |name, refreshes: Refreshes| row(name, 0.1, UNITS, polls(refreshes));
    let large = |name, target, search, measure| row(name, target, MILLION, searching(search, measure));
    vec![
        row("`poll` with no page open", 0.01, UNITS, polls(Vec::new)),
        page("`poll` with the list and an entity open", || with_entity(list(""), 250)),
        page("`poll` with a plot and an entity open", || {
            let axes = ["Position.0.0", "Position.0.1", "Team.0"];
            with_entity(json!({ "look": { "plot": { "search": "", "axes": axes } } }), 400)
        }),
        large("a page of the list, 1M", 3.0, "", |(answer, _)| answer),
        large("a search by value that finds nothing, 1M", 3.0, "Health > 1000", |(answer, _)| answer),
        large("the longest `poll` during that search", 1.0, "Health > 1000", |(_, poll)| poll),
        row("the slowest of 16 steps back after a seek", 20.0, UNITS, steps_back()),
    ]
}

fn list(search: &str) -> Value {
    json!({ "look": { "list": { "search": search, "from": 0, "roots": false } } })
}

fn with_entity(view: Value, gap: u64) -> Vec<(Value, u64)> {
    let entity = json!({ "look": { "entity": { "entity": "7v1" } } });
    vec![(view, gap), (entity, 250), (json!("status"), 200), (json!({ "look": "types" }), 1000)]
}

fn battle(units: u32) -> World {
    simulation::new_battle(units, 1).unwrap()
}

fn tick(world: &mut World) {
    world.tick(&TickInput::new()).unwrap();
}

fn micros(work: impl FnOnce()) -> f64 {
    time(1000, work)
}

fn ticks(units: u32) -> Contender {
    contender("a tick", move || {
        let mut world = battle(units);
        move || (micros(|| (0..4).for_each(|_| tick(&mut world))) / 4.0, world.current_tick())
    })
}

/// The mean over a second, at 30 ticks a second.
fn polls(refreshes: Refreshes) -> Contender {
    contender("clutch", move || {
        let (mut world, mut inspector) = (battle(UNITS), Inspector::serve("127.0.0.1:0").unwrap());
        move || -> Sample {
            let (browser, is_over) = (&Browser::of(&inspector), &AtomicBool::new(false));
            std::thread::scope(|scope| {
                let refresh = |(question, gap): (Value, u64)| {
                    let request = browser.post(&json!({ "question": question, "refresh": true }).to_string());
                    scope.spawn(move || {
                        while !is_over.load(Relaxed) {
                            assert!(browser.send(&request).contains("{\"answer\":"));
                            sleep(Duration::from_millis(gap));
                        }
                    })
                };
                let page = Vec::from_iter(refreshes().into_iter().map(refresh));
                let mut turn = || {
                    let due = Instant::now() + Duration::from_secs(1) / 30;
                    tick(&mut world);
                    let poll = micros(|| inspector.poll(&mut world));
                    sleep(due.saturating_duration_since(Instant::now()));
                    poll
                };
                let mean = (0..30).map(|_| turn()).sum::<f64>() / 30.0;
                is_over.store(true, Relaxed);
                while !page.iter().all(|thread| thread.is_finished()) {
                    turn();
                }
                (mean, world.current_tick())
            })
        }
    })
}

/// `measure` chooses between the time until the answer and the longest poll. The game ticks without a pause.
fn searching(search: &'static str, measure: fn((f64, f64)) -> f64) -> Contender {
    contender("clutch", move || {
        let (mut world, mut inspector) = (battle(MILLION), Inspector::serve("127.0.0.1:0").unwrap());
        move || {
            inspector.poll(&mut world);
            let (browser, mut longest) = (Browser::of(&inspector), 0.0_f64);
            std::thread::scope(|scope| {
                let user = scope.spawn(|| micros(|| _ = browser.ask(list(search)).unwrap()));
                while !user.is_finished() {
                    tick(&mut world);
                    longest = longest.max(micros(|| inspector.poll(&mut world)));
                }
                (measure((user.join().unwrap(), longest)), world.current_tick())
            })
        }
    })
}

fn steps_back() -> Contender {
    contender("clutch", || {
        let (mut world, mut rng) = (battle(UNITS), fastrand::Rng::with_seed(1));
        let mut recorder = Recorder::new(Vec::new(), &mut world).unwrap();
        (0..600).for_each(|_| recorder.tick(&mut world, &TickInput::new()).unwrap());
        let tape = Tape::read(&recorder.finish().unwrap()[..]).unwrap();
        let mut timeline = Timeline::new(tape, simulation::new_world).unwrap();
        move || {
            let from = timeline.seek(rng.u64(20..=600)).unwrap().current_tick();
            let steps = (from - 16..from).rev().map(|tick| micros(|| _ = timeline.seek(tick).unwrap()));
            (steps.fold(0.0, f64::max), from)
        }
    })
}
