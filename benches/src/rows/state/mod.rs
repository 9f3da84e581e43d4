//! Snapshots and digests of 100k entities of 28 bytes, beside what users of the peers write by hand,
//! and beside clutch's own times when more is written.

#[cfg(feature = "peers")]
mod by_hand;

use clutch::prelude::{Entity, QueryData, Snapshot, World, WorldHasher};

use crate::components::*;
use crate::harness::{Contender, Row, contender, contenders, time};
use crate::libraries::{Clutch, Library};

const ROWS: usize = 101_149;
const REPEATS: usize = 10;

pub fn rows() -> Vec<Row> {
    let moved = |step| after_writes("clutch", ours, Clutch::for_each, step);
    vec![
        Row::new(
            "`snapshot_into`, positions written",
            0.60,
            contenders![moved(SNAPSHOT); by_hand::hecs_snapshot()],
        ),
        Row::new(
            "`restore`, the same",
            0.20,
            contenders![moved(RESTORE); by_hand::hecs_restore(), by_hand::bevy_restore()],
        ),
        Row::new("`WorldHasher::hash`", 0.15, contenders![moved(HASH); by_hand::sort_and_fnv()]).apart(),
        Row::new(
            "`checksum`, every column written",
            1.50,
            contenders![after_writes("clutch", ours, write_first(ROWS), CHECKSUM); by_hand::xxh3()],
        )
        .apart(),
    ]
}

pub fn incremental_rows() -> Vec<Row> {
    let row = |name, target, step, write: Box<dyn FnMut(&mut Clutch)>| {
        let all = after_writes("all written", ours, write_first(ROWS), step);
        Row::new(name, target, [after_writes("clutch", ours, write, step), all]).apart()
    };
    let random =
        |name, target, step| row(name, target, step, Box::new(write_random::<Unit>(ROWS / 100, write)));
    let moved = |name, step| {
        let few = write_random::<&mut Position>(ROWS / 100, |position| position.0[0] += 1.0);
        let all = after_writes("all moved", ours, Clutch::for_each, step);
        Row::new(name, 0.30, [after_writes("clutch", ours, few, step), all]).apart()
    };
    let first = |name, step| row(name, 0.15, step, Box::new(write_first(ROWS / 100)));
    vec![
        moved("`snapshot_into` after a random 1% has moved", SNAPSHOT),
        moved("`restore` after a random 1% has moved", RESTORE),
        random("`snapshot_into` after a random 1% is written, all 3 components", 0.30, SNAPSHOT),
        random("`restore` after a random 1% is written, all 3 components", 0.30, RESTORE),
        random("`checksum` after a random 1% is written", 0.15, CHECKSUM),
        first("`snapshot_into` after the first 1% of rows is written", SNAPSHOT),
        first("`restore` after the first 1% of rows is written", RESTORE),
        first("`checksum` after the first 1% of rows is written", CHECKSUM),
    ]
}

/// Work on a library and on what is kept beside it.
pub struct Step<L, Kept> {
    pub run: fn(&mut L, &mut Kept),
    /// Reads what `run` changes.
    pub observe: fn(&mut L, &Kept) -> u64,
}

#[derive(Default)]
pub struct Kept {
    snapshot: Snapshot,
    digest: u64,
}

pub const SNAPSHOT: &Step<Clutch, Kept> = &Step {
    run: |clutch, kept| clutch.0.snapshot_into(&mut kept.snapshot).unwrap(),
    observe: |_, kept| {
        let mut copy = Clutch::new();
        copy.0.restore(&kept.snapshot).unwrap();
        copy.checksum()
    },
};

const RESTORE: &Step<Clutch, Kept> = &Step {
    run: |clutch, kept| clutch.0.restore(&kept.snapshot).unwrap(),
    observe: |clutch, _| clutch.checksum(),
};

pub const CHECKSUM: &Step<Clutch, Kept> =
    &Step { run: |clutch, kept| kept.digest = clutch.0.checksum().unwrap(), observe: |_, kept| kept.digest };

const HASH: &Step<Clutch, Kept> = &Step {
    run: |clutch, kept| {
        let mut hasher = WorldHasher::new();
        hasher.register::<Position>(|position, hash| position.0.into_iter().for_each(|axis| hash.f32(axis)));
        hasher.register::<Velocity>(|velocity, hash| velocity.0.into_iter().for_each(|axis| hash.f32(axis)));
        kept.digest = hasher.register::<Health>(|health, hash| hash.u32(health.0)).hash(&clutch.0);
    },
    observe: |_, kept| kept.digest,
};

fn units() -> impl Iterator<Item = (Position, Velocity, Health)> {
    (0..ROWS).map(|number| (pair(number).0, pair(number).1, Health(number as u32)))
}

fn ours() -> (Clutch, Kept) {
    let mut world = World::new();
    world.spawn_batch(units());
    let snapshot = world.snapshot().unwrap();
    (Clutch(world), Kept { snapshot, digest: 0 })
}

/// Times a step, each time after `write`. One more run, which is not timed, shows what it changes.
fn after_writes<L: Library, Kept>(
    name: &'static str,
    build: fn() -> (L, Kept),
    mut write: impl FnMut(&mut L) + 'static,
    step: &'static Step<L, Kept>,
) -> Contender {
    contender(name, move || {
        let (mut library, mut kept) = build();
        move || {
            let mut once = || {
                write(&mut library);
                time(ROWS * REPEATS, || (step.run)(&mut library, &mut kept))
            };
            once();
            let taken = (0..REPEATS).map(|_| once()).sum();
            write(&mut library);
            let before = (step.observe)(&mut library, &kept);
            (step.run)(&mut library, &mut kept);
            (taken, (step.observe)(&mut library, &kept).wrapping_sub(before))
        }
    })
}

type Unit<'a> = (&'a mut Position, &'a mut Velocity, &'a mut Health);

fn write((position, velocity, health): Unit) {
    position.0[0] += 1.0;
    velocity.0[0] += 1.0;
    health.0 += 1;
}

fn write_first(rows: usize) -> impl FnMut(&mut Clutch) {
    move |clutch| clutch.0.query_mut::<Unit>().into_iter().take(rows).for_each(write)
}

/// Writes other entities each time.
fn write_random<D: QueryData>(count: usize, write: impl Fn(D::Item<'_>)) -> impl FnMut(&mut Clutch) {
    let (mut entities, mut rng) = (None, fastrand::Rng::with_seed(1));
    move |clutch| {
        let entities = entities.get_or_insert_with(|| Vec::from_iter(clutch.0.query::<Entity>()));
        // Only the front is shuffled, so that the caches are left as the writes leave them.
        (0..count).for_each(|at| entities.swap(at, rng.usize(at..ROWS)));
        let mut units = clutch.0.query_mut::<D>();
        entities[..count].iter().for_each(|&entity| write(units.get_mut(entity).unwrap()));
    }
}
