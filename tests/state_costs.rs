//! Snapshots, restores and checksums cost what was written, as counted in bytes, clones and encodings.
//! It is a binary of its own because it replaces the allocator.

use clutch::prelude::*;
use clutch_tests::counting::{Counting, measure};
use clutch_tests::idle::{Bystander, Counted, Visits, spawn_in_tables, visits};

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const BLOCK: usize = 256;
const GRAIN: usize = 4;
const NONE: Visits = Visits { cloned: 0, encoded: 0 };

#[derive(Component, Clone, Copy, serde::Serialize)]
struct Position([f32; 6]);

fn one_thread() -> World {
    let mut world = World::new();
    world.set_parallel(false);
    world
}

/// What a snapshot, a restore and a checksum visit together, each after `change`.
fn frame(world: &mut World, snapshot: &mut Snapshot, mut change: impl FnMut(&mut World)) -> Visits {
    visits(|| {
        change(world);
        world.snapshot_into(snapshot).unwrap();
        change(world);
        world.restore(snapshot).unwrap();
        change(world);
        world.checksum().unwrap();
    })
}

#[test]
fn a_ring_holds_one_copy_and_what_changed() {
    let mut world = one_thread();
    let entities = world.spawn_batch(vec![Position([0.0; 6]); 200_000]);
    let one = measure(|| world.snapshot().unwrap()).1.held;
    let mut ring = vec![Snapshot::default(); 64];
    let mut laps = |laps: usize| {
        let fill = || {
            for tick in 0..64 * laps {
                world.get_mut::<Position>(entities[tick * 1009 % entities.len()]).unwrap().0[0] += 1.0;
                world.snapshot_into(&mut ring[tick % 64]).unwrap();
            }
        };
        measure(fill).1
    };
    let warming = laps(3);
    assert!(warming.held as f64 <= 1.2 * one as f64, "{warming:?} against {one} bytes for one");
    assert_eq!(laps(3).calls, 0);
}

#[test]
fn a_value_is_cloned_for_one_snapshot_however_many_hold_it() {
    let mut world = one_thread();
    let entities = world.spawn_batch((0..4 * BLOCK as u32).map(Counted));
    world.insert_resource(Counted(0));
    let mut ring = vec![Snapshot::default(); 16];
    let mut lap = |world: &mut World| {
        visits(|| ring.iter_mut().for_each(|snapshot| world.snapshot_into(snapshot).unwrap())).cloned
    };
    assert_eq!(lap(&mut world), 4 * BLOCK + 1);
    assert_eq!(lap(&mut world), 0);
    world.get_mut::<Counted>(entities[BLOCK]).unwrap().0 = 0;
    assert_eq!(lap(&mut world), GRAIN);
    assert_eq!(visits(|| drop(ring.clone())), NONE);
}

#[test]
fn scattered_writes_do_not_cost_their_blocks() {
    const ROWS: usize = 40 * BLOCK;
    for slots in [1, 8] {
        let (mut world, mut rng) = (one_thread(), fastrand::Rng::with_seed(1));
        let entities = world.spawn_batch((0..ROWS as u32).map(Counted));
        let mut ring = vec![world.snapshot().unwrap(); slots];
        let mut scatter = |world: &mut World| {
            (0..ROWS / 100)
                .for_each(|_| world.get_mut::<Counted>(entities[rng.usize(..ROWS)]).unwrap().0 += 1);
        };
        let taking = visits(|| {
            for tick in 0..64 {
                scatter(&mut world);
                world.snapshot_into(&mut ring[tick % slots]).unwrap();
            }
        });
        assert!(taking.cloned < 64 * ROWS / 8, "{taking:?} with {slots} slots");
        scatter(&mut world);
        assert!(visits(|| world.restore(&ring[63 % slots]).unwrap()).cloned <= GRAIN * ROWS / 100);
    }
}

#[test]
fn a_snapshot_after_a_restore_shares_with_the_restored_one() {
    let mut world = one_thread();
    let entities = world.spawn_batch((0..4 * BLOCK as u32).map(Counted));
    let early = world.snapshot().unwrap();
    entities.iter().for_each(|&entity| world.get_mut::<Counted>(entity).unwrap().0 = 0);
    let mut late = world.snapshot().unwrap();
    world.restore(&early).unwrap();
    assert_eq!(visits(|| world.snapshot_into(&mut late).unwrap()), NONE);
}

#[test]
fn only_the_written_table_is_visited() {
    let mut world = one_thread();
    let (entities, mut snapshot) = (spawn_in_tables(&mut world, 500, Counted), Snapshot::default());
    // The first value of a block is encoded up to twice more, to learn its width.
    let first = frame(&mut world, &mut snapshot, |_| ());
    assert!(first.cloned == 500 && (500..=1500).contains(&first.encoded), "{first:?}");
    assert_eq!(frame(&mut world, &mut snapshot, |_| ()), NONE);
    let visited =
        frame(&mut world, &mut snapshot, |world| world.get_mut::<Counted>(entities[7]).unwrap().0 += 1);
    assert!(visited.cloned == 2 && (1..=3).contains(&visited.encoded), "{visited:?}");
}

#[test]
fn no_bystander_makes_idle_state_cost_anything() {
    let cost = |bystander: Option<Bystander>, backlog: u64| {
        let (mut world, mut snapshot) = (one_thread(), Snapshot::default());
        let entities = world.spawn_batch((0..40 * BLOCK as u32).map(Counted));
        world.set_event_backlog(backlog);
        bystander.into_iter().for_each(|bystander| bystander.join::<Counted, Counted>(&mut world));
        let change = |world: &mut World| {
            world.get_mut::<Counted>(entities[5]).unwrap().0 += 1;
            (0..10).for_each(|number| world.send(Counted(number)));
            world.tick(&TickInput::new()).unwrap();
        };
        (0..800).for_each(|_| change(&mut world));
        let frames = Vec::from_iter((0..40).map(|_| frame(&mut world, &mut snapshot, change)));
        frames[3..].iter().map(|visits| visits.cloned + visits.encoded).sum::<usize>()
    };
    // The idle reader is more than the smaller backlog behind.
    for backlog in [5000, 50_000] {
        let alone = cost(None, backlog);
        for bystander in Bystander::ALL {
            let with = cost(Some(bystander), backlog);
            // Now and then a full backlog is moved up, which counts as writing it.
            let moving = if backlog == 5000 { 5 * 5000 } else { 0 };
            assert!(
                with <= 2 * alone + moving,
                "{bystander:?}, backlog {backlog}: {with} visits against {alone}"
            );
        }
    }
}

#[test]
fn a_diff_encodes_only_the_blocks_that_are_not_shared() {
    let mut world = one_thread();
    let entities = world.spawn_batch((0..40 * BLOCK as u32).map(Counted));
    let before = world.snapshot().unwrap();
    world.get_mut::<Counted>(entities[1000]).unwrap().0 = 0;
    let after = world.snapshot().unwrap();
    let visited = visits(|| assert_eq!(before.diff(&after).len(), 1));
    // On each side, the one block is encoded whole and then value by value.
    assert!(visited.cloned == 0 && visited.encoded < 5 * BLOCK, "{visited:?}");
}

#[derive(Relation, Clone, serde::Serialize)]
struct Weighed(Counted);

#[test]
fn one_edge_costs_its_blocks_and_not_the_relation() {
    let mut world = one_thread();
    let entities = world.spawn_batch([(); 100 * BLOCK]);
    entities.iter().for_each(|&entity| world.relate(entity, Weighed(Counted(0)), entities[0]).unwrap());
    let mut snapshot = world.snapshot().unwrap();
    world.checksum().unwrap();
    let mut next = entities[1000..].iter();
    let mut change = |world: &mut World| {
        let source = *next.next().unwrap();
        let value = world.unrelate::<Weighed>(source, entities[0]).unwrap().unwrap();
        world.relate(source, value, entities[1]).unwrap();
    };
    let (visited, memory) = measure(|| frame(&mut world, &mut snapshot, &mut change));
    // The last edge moves into the row of the one that goes, so two blocks are written. Each value is
    // digested alone, and so is encoded twice more to learn its width.
    assert!(visited.cloned <= 4 * BLOCK && visited.encoded <= 6 * BLOCK, "{visited:?}");
    assert!(memory.held < 200_000, "{memory:?}");
}

#[test]
fn the_memory_of_a_relation_does_not_go_with_the_highest_handle() {
    let cost = |entities: usize| {
        let mut world = one_thread();
        let entities = world.spawn_batch(vec![(); entities]);
        let relate = |ends: &[Entity]| world.relate(ends[0], Weighed(Counted(0)), ends[1]).unwrap();
        measure(|| entities.rchunks(entities.len() / 10).for_each(relate)).1.held
    };
    assert!(cost(1_000_000) <= cost(100));
}

#[test]
fn an_index_looks_only_at_the_blocks_that_were_written() {
    thread_local!(static COMPARISONS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });
    #[derive(Component, Clone, PartialEq, Eq)]
    #[component(indexed)]
    struct Key(u32);
    impl Ord for Key {
        fn cmp(&self, other: &Self) -> std::cmp::Ordering {
            COMPARISONS.set(COMPARISONS.get() + 1);
            self.0.cmp(&other.0)
        }
    }
    impl PartialOrd for Key {
        fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
            Some(self.cmp(other))
        }
    }
    let mut world = one_thread();
    let entities = world.spawn_batch((0..100 * BLOCK as u32).map(Key));
    let comparisons = |world: &mut World| {
        COMPARISONS.set(0);
        (world.lookup::<Key>().first(&Key(u32::MAX)), COMPARISONS.get())
    };
    comparisons(&mut world);
    assert!(matches!(comparisons(&mut world), (None, ..=100)));
    world.get_mut::<Key>(entities[1000]).unwrap().0 = u32::MAX;
    let (found, count) = comparisons(&mut world);
    assert!(found == Some(entities[1000]) && (1..=2 * BLOCK).contains(&count), "{count}");
}
