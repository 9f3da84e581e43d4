//! Saving and loading a million entities, beside postcard on the same handles and values.

use clutch::prelude::*;
use clutch_tests::counting::measure;

use crate::components::*;
use crate::harness::{Contender, Row, contender, time};

const ROWS: usize = 1_000_000;

type Columns = (Vec<Entity>, Vec<Position>, Vec<Velocity>);

pub fn rows() -> Vec<Row> {
    let size = |name, file: fn() -> Vec<u8>, check: fn(Vec<u8>) -> u64| {
        contender(name, move || {
            move || {
                let file = file();
                (megabytes(file.len()), check(file))
            }
        })
    };
    let ours = |name| size(name, || saved(&mut bodies(ROWS).0), sum_of_save);
    let allowed = contender("allowed", || || (1.0, sum_of_columns(&bodies(1000).1)));
    vec![
        Row::new("`save` of 1M, per entity", 3.00, [save(), encode()]),
        Row::new("`load` of 1M, per entity", 3.00, [load(), decode()]),
        Row::new(
            "the size of that save",
            1.30,
            [ours("clutch"), size("postcard", || encoded(&bodies(ROWS).1), sum_of_encoded)],
        )
        .once("MB"),
        Row::new("memory to write that save", 1.20, [memory(), ours("the file")]).once("MB"),
        Row::new(
            "a save of 1,000 after a spike of 5M",
            1.00,
            [size("clutch", after_spike, sum_of_save), allowed],
        )
        .once("MB"),
    ]
}

fn megabytes(bytes: usize) -> f64 {
    bytes as f64 / 1e6
}

/// A world on one thread, and its handles and values in plain vectors.
fn bodies(count: usize) -> (World, Columns) {
    let mut world = World::new();
    world.set_parallel(false);
    let entities = world.spawn_batch((0..count).map(pair));
    let (positions, velocities) = (0..count).map(pair).unzip();
    (world, (entities, positions, velocities))
}

fn saved(world: &mut World) -> Vec<u8> {
    let mut file = Vec::new();
    world.save(&mut file).unwrap();
    file
}

fn encoded(columns: &Columns) -> Vec<u8> {
    postcard::to_stdvec(columns).unwrap()
}

fn loaded(file: &[u8]) -> World {
    let mut world = bodies(0).0;
    world.register_component::<Position>();
    world.register_component::<Velocity>();
    assert!(world.load(file).unwrap().exact());
    world
}

fn sum_of_world(world: &World) -> u64 {
    world.query::<&Position>().iter().map(bits).sum()
}

fn sum_of_columns(columns: &Columns) -> u64 {
    columns.1.iter().map(bits).sum()
}

fn sum_of_save(file: Vec<u8>) -> u64 {
    sum_of_world(&loaded(&file))
}

fn sum_of_encoded(file: Vec<u8>) -> u64 {
    sum_of_columns(&postcard::from_bytes(&file).unwrap())
}

/// Times `work` on what `build` gives, and then checks what it made.
fn timed<S: 'static, T: 'static>(
    name: &'static str,
    build: fn() -> S,
    work: fn(&mut S) -> T,
    check: fn(T) -> u64,
) -> Contender {
    contender(name, move || {
        let mut state = build();
        move || {
            let mut made = None;
            (time(ROWS, || made = Some(work(&mut state))), check(made.unwrap()))
        }
    })
}

/// The positions are written first, since a save takes the checksum, which skips what is unchanged.
fn save() -> Contender {
    let work = |world: &mut World| {
        world.query_mut::<&mut Position>().for_each(|_| ());
        saved(world)
    };
    timed("clutch", || bodies(ROWS).0, work, sum_of_save)
}

fn encode() -> Contender {
    timed("postcard", || bodies(ROWS).1, |columns| encoded(columns), sum_of_encoded)
}

fn load() -> Contender {
    timed("clutch", || saved(&mut bodies(ROWS).0), |file| loaded(file), |world| sum_of_world(&world))
}

fn decode() -> Contender {
    let work = |file: &mut Vec<u8>| postcard::from_bytes(file).unwrap();
    timed("postcard", || encoded(&bodies(ROWS).1), work, |columns| sum_of_columns(&columns))
}

fn memory() -> Contender {
    contender("clutch", || {
        let mut world = bodies(ROWS).0;
        move || {
            // The room for the file is not counted.
            let mut file = Vec::with_capacity(64 * ROWS);
            let ((), usage) = measure(|| world.save(&mut file).unwrap());
            (megabytes(usage.peak as usize), sum_of_save(file))
        }
    })
}

fn after_spike() -> Vec<u8> {
    let mut world = bodies(1000).0;
    for entity in world.spawn_batch((0..5 * ROWS).map(pair)) {
        world.despawn(entity).unwrap();
    }
    saved(&mut world)
}
