//! How clutch's own times grow: with threads, with what a query does not visit, and with size.

use std::hint::black_box;

use clutch::prelude::*;
use clutch_tests::counting::measure;

use super::inbox::{Fire, sessions};
use super::state::{CHECKSUM, Kept, SNAPSHOT, Step};
use super::systems::ours::systems;
use crate::components::*;
use crate::harness::{Contender, Row, Sample, contender, time, time_warm};
use crate::libraries::{Clutch, Library};

pub fn rows() -> Vec<Row> {
    let threads = |name, systems: fn() -> Systems| {
        Row::new(name, 0.60, [heavy("clutch", true, systems), heavy("one thread", false, systems)])
    };
    vec![
        threads("heavy `par_for_each`", || spin_positions::<true>.into_systems()),
        threads("two heavy independent systems", || {
            (spin_positions::<false>, spin_velocities).into_systems()
        }),
        pooled("`checksum` of 1M, on the pool", CHECKSUM),
        pooled("`snapshot_into` of 1M, on the pool", SNAPSHOT),
        Row::new(
            "a 100-entity scope in a world of 1M",
            2.0,
            [scoped("clutch", 1_000_000), scoped("world of 1k", 1000)],
        ),
        Row::new(
            "a query beside 10,000 emptied tables",
            1.2,
            [emptied("clutch", 10_000), emptied("none", 0)],
        ),
        tenfold("ten times the entities", 2000, entities),
        tenfold("ten times the sessions", 100, |count| sessions(count, 1)),
        tenfold("ten times the systems", 100, systems),
        tenfold("ten times the tape", 200, tape),
        Row::new("allocations in a warm tick", 0.0, [allocations("clutch", 4), allocations("first tick", 0)])
            .once("calls"),
    ]
}

/// Compares total times, from a sampler that gives the time for each of `size` things.
pub fn tenfold<S: FnMut() -> Sample + 'static>(
    name: &'static str,
    size: usize,
    build: fn(usize) -> S,
) -> Row {
    let total = |name, size: usize| {
        contender(name, move || {
            let mut sample = build(size);
            move || {
                let (each, result) = sample();
                (each * size as f64, result)
            }
        })
    };
    Row::new(name, 15.0, [total("clutch", 10 * size), total("a tenth", size)]).apart()
}

fn spin(value: &mut f32) {
    *value = (0..40).fold(*value, |value, _| black_box(value + 2.0).sqrt());
}

#[system]
fn spin_positions<const SHARED: bool>(mut positions: Query<&mut Position>) {
    match SHARED {
        true => positions.par_for_each(|position| spin(&mut position.0[0])),
        false => positions.for_each(|position| spin(&mut position.0[0])),
    }
}

#[system]
fn spin_velocities(mut velocities: Query<&mut Velocity>) {
    velocities.for_each(|velocity| spin(&mut velocity.0[0]));
}

fn heavy(name: &'static str, parallel: bool, systems: fn() -> Systems) -> Contender {
    const ROWS: usize = 50_000;
    contender(name, move || {
        let mut clutch = Clutch::new();
        clutch.0.set_parallel(parallel);
        clutch.0.spawn_batch((0..ROWS).map(pair));
        clutch.0.add_schedule(Schedule::new(Update, systems())).unwrap();
        let untouched = clutch.checksum();
        move || {
            (time(ROWS, || clutch.0.run_stage(Update).unwrap()), clutch.checksum().wrapping_sub(untouched))
        }
    })
}

fn pooled(name: &'static str, step: &'static Step<Clutch, Kept>) -> Row {
    const ROWS: usize = 1_000_000;
    let on = |name, parallel| {
        contender(name, move || {
            let (mut clutch, mut kept, mut last) = (Clutch::new(), Kept::default(), 0);
            clutch.0.set_parallel(parallel);
            clutch.0.spawn_batch((0..ROWS).map(pair));
            move || {
                clutch.for_each();
                let taken = time(ROWS, || (step.run)(&mut clutch, &mut kept));
                let seen = (step.observe)(&mut clutch, &kept);
                (taken, seen.wrapping_sub(std::mem::replace(&mut last, seen)))
            }
        })
    };
    Row::new(name, 1.0, [on("clutch", true), on("one thread", false)])
}

fn scoped(name: &'static str, size: usize) -> Contender {
    contender(name, move || {
        let (mut world, mut sum) = (World::new(), 0);
        let members: Vec<_> =
            world.spawn_batch((0..size).map(|_| pair(1))).into_iter().step_by(size / 100).collect();
        members[1..].iter().for_each(|&child| world.link(child, members[0]).unwrap());
        move || {
            (
                time_warm(100, || {
                    sum = world.scope(members[0]).unwrap().query::<&Position>().iter().map(bits).sum()
                }),
                sum,
            )
        }
    })
}

fn emptied(name: &'static str, tables: usize) -> Contender {
    const ROWS: usize = 1000;
    contender(name, move || {
        let mut clutch = Clutch::new();
        clutch.0.spawn_batch((0..ROWS).map(pair));
        let passing: Vec<_> = (1..=tables).map(|mask| clutch.spawn_tagged(0, mask)).collect();
        clutch.for_each();
        clutch.despawn(&passing);
        let untouched = clutch.checksum();
        move || (time_warm(ROWS, || clutch.for_each()), clutch.checksum() - untouched)
    })
}

/// Spawns, links, rolls back and despawns.
fn entities(count: usize) -> impl FnMut() -> Sample {
    let cycle = move || {
        let mut world = World::new();
        let ids = world.spawn_batch((0..count).map(pair));
        ids.windows(2).for_each(|pair| world.link(pair[1], pair[0]).unwrap());
        let snapshot = world.snapshot().unwrap();
        world.despawn(ids[0]).unwrap();
        let left = world.len();
        black_box(world.restore(&snapshot).and_then(|()| world.checksum()).unwrap());
        (world.len() - left) as u64
    };
    let mut restored = 0;
    move || (time_warm(count, || restored = cycle()), restored)
}

/// Records, reads and verifies.
fn tape(ticks: usize) -> impl FnMut() -> Sample {
    let cycle = move || {
        let (mut world, mut input) = (World::new(), TickInput::new());
        input.join(SessionId::new(0));
        input.push(SessionId::new(0), Fire(1));
        let mut recorder = Recorder::new(Vec::new(), &mut world).unwrap();
        (0..ticks).for_each(|_| recorder.tick(&mut world, &input).unwrap());
        Tape::read(&recorder.finish().unwrap()[..]).unwrap().verify(&mut world).unwrap();
        world.current_tick()
    };
    let mut reached = 0;
    move || (time(ticks, || reached = cycle()), reached)
}

fn allocations(name: &'static str, warm_up: usize) -> Contender {
    #[system]
    fn fire(commands: Commands, batch: CommandBatch<Fire>, mut events: EventWriter<Fire>) {
        for command in batch {
            commands.despawn(commands.spawn(pair(1)));
            events.send(command.value);
        }
    }
    contender(name, move || {
        let (mut world, inbox, mut input) = (World::new(), Inbox::new(), TickInput::new());
        world.add_schedule(Schedule::new(Update, fire)).unwrap();
        let mut session = inbox.connect().unwrap();
        let mut tick = move || {
            session.send(Fire(1)).unwrap();
            inbox.drain(&mut input);
            world.tick(&input).unwrap();
            world.events::<Fire>().count() as u64
        };
        (0..warm_up).for_each(|_| _ = tick());
        move || {
            let (fired, usage) = measure(&mut tick);
            (usage.calls as f64, fired)
        }
    })
}
