//! What snapshots, restores, checksums and diffs cost in large worlds where little is written.

use std::hint::black_box;

use clutch::prelude::*;
use clutch_tests::counting::measure;
use clutch_tests::idle::{Bystander, spawn_in_tables};
use serde::Serialize;

use crate::harness::{Contender, Row, Sample, contender, time};

const MILLION: u32 = 1_000_000;

#[derive(Component, Clone, Copy, Serialize)]
#[component(tracked)]
struct Health(u32);

#[derive(Component, Clone, Copy, Serialize)]
struct Body([f32; 6]);

#[derive(Event, Clone, Serialize)]
struct Chat(String);

#[derive(Resource, Clone, Serialize)]
struct Grid(Vec<u8>);

pub fn rows() -> Vec<Row> {
    let mut rows = vec![
        Row::new("a ring of 64 snapshots of 1M", 1.20, [ring("clutch", 64), ring("one snapshot", 1)])
            .once("MB"),
        Row::new("5,000 idle tables", 0.02, [tables("clutch", false), tables("all written", true)]),
        Row::new("`diff` of 10 MB, one byte apart", 3.00, [diff(), contender("the value", || || (10.0, 1))])
            .once("MB"),
    ];
    let name = |bystander| match bystander {
        Bystander::TransientRemovedReader => "1M idle, with a transient `Removed` reader",
        Bystander::ChangedSystemThatSitsOut => "1M idle, with a `Changed` system that sits out",
        Bystander::TransientComponents => "1M idle, each with a transient component",
        Bystander::ReservedHandle => "1M idle, with a reserved handle",
        Bystander::IdleEventReader => "1M idle, with an event reader that sits out",
    };
    let row = |with| Row::new(name(with), 2.00, [beside("clutch", Some(with)), beside("without", None)]);
    rows.extend(Bystander::ALL.map(row));
    rows
}

fn one_thread() -> World {
    let mut world = World::new();
    world.set_parallel(false);
    world
}

/// The time of a snapshot, a restore and a checksum together, each after `change`.
fn frame(world: &mut World, snapshot: &mut Snapshot, change: impl Fn(&mut World)) -> Sample {
    const REPEATS: usize = 10;
    let mut once = || {
        change(world);
        let taking = time(REPEATS, || world.snapshot_into(snapshot).unwrap());
        change(world);
        let restoring = time(REPEATS, || world.restore(snapshot).unwrap());
        change(world);
        taking + restoring + time(REPEATS, || _ = black_box(world.checksum().unwrap()))
    };
    once();
    ((0..REPEATS).map(|_| once()).sum(), rolls_back(world, snapshot).into())
}

/// Whether the checksum sees one write, and a restore undoes it.
fn rolls_back(world: &mut World, snapshot: &mut Snapshot) -> bool {
    let entity = world.query::<(Entity, &Health)>().iter().next().unwrap().0;
    world.snapshot_into(snapshot).unwrap();
    let before = world.checksum().unwrap();
    world.get_mut::<Health>(entity).unwrap().0 += 1;
    let written = world.checksum().unwrap();
    world.restore(snapshot).unwrap();
    written != before && world.checksum().unwrap() == before
}

fn total_health(world: &World) -> u64 {
    world.query::<&Health>().iter().map(|health| u64::from(health.0)).sum()
}

fn ring(name: &'static str, slots: usize) -> Contender {
    contender(name, move || {
        move || {
            let mut world = one_thread();
            let entities = world.spawn_batch((0..MILLION).map(|number| (Health(number), Body([0.0; 6]))));
            let (mut ring, mut rng) = (vec![Snapshot::default(); slots], fastrand::Rng::with_seed(1));
            let ((), usage) = measure(|| {
                for tick in 0..256 {
                    for _ in 0..10 {
                        world.get_mut::<Health>(entities[rng.usize(..entities.len())]).unwrap().0 += 1;
                    }
                    world.snapshot_into(&mut ring[tick % slots]).unwrap();
                }
            });
            world.query_mut::<&mut Health>().for_each(|health| health.0 = 0);
            world.restore(&ring[255 % slots]).unwrap();
            (usage.held as f64 / 1e6, total_health(&world))
        }
    })
}

fn tables(name: &'static str, written: bool) -> Contender {
    contender(name, move || {
        let (mut world, mut snapshot) = (one_thread(), Snapshot::default());
        spawn_in_tables(&mut world, 5000, Health);
        let change = move |world: &mut World| {
            if written {
                world.query_mut::<&mut Health>().for_each(|health| _ = black_box(health));
            }
        };
        move || frame(&mut world, &mut snapshot, change)
    })
}

/// One value is written and ten events are sent in each tick.
fn beside(name: &'static str, bystander: Option<Bystander>) -> Contender {
    #[system]
    fn listen(mut chat: EventReader<Chat>) {
        black_box(chat.read().count());
    }
    contender(name, move || {
        let (mut world, mut snapshot) = (one_thread(), Snapshot::default());
        let written = world.spawn_batch((0..MILLION).map(Health))[5];
        world.add_schedule(Schedule::new(Update, listen)).unwrap();
        bystander.into_iter().for_each(|bystander| bystander.join::<Health, Chat>(&mut world));
        let change = move |world: &mut World| {
            world.get_mut::<Health>(written).unwrap().0 += 1;
            (0..10).for_each(|_| world.send(Chat("hello there".into())));
            world.tick(&TickInput::new()).unwrap();
        };
        // This fills the backlog of a reader that sits out.
        (0..7000).for_each(|_| change(&mut world));
        move || frame(&mut world, &mut snapshot, change)
    })
}

fn diff() -> Contender {
    contender("clutch", || {
        || {
            let mut world = one_thread();
            world.insert_resource(Grid(vec![7; 10 * MILLION as usize]));
            let before = world.snapshot().unwrap();
            world.resource_mut::<Grid>().unwrap().0[MILLION as usize] = 6;
            let after = world.snapshot().unwrap();
            let (diff, usage) = measure(|| before.diff(&after));
            (usage.peak as f64 / 1e6, diff.len() as u64)
        }
    })
}
