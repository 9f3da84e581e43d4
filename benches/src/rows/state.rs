//! Snapshots and digests of 100,000 entities of 28 bytes, beside what users of the peers write by
//! hand. Digests differ by design, so the results that are compared are the worlds' positions.

use std::hint::black_box;

use clutch::prelude::{Snapshot, World, WorldHasher};

use crate::components::*;
use crate::harness::{Contender, Row, contender, contenders, time};
use crate::libraries::{Clutch, Library};

const ROWS: usize = 100_000;
const REPEATS: usize = 10;

fn units() -> impl Iterator<Item = (Position, Velocity, Health)> {
    (0..ROWS).map(|number| (pair(number).0, pair(number).1, Health(number as u32)))
}

/// Times `measured`, each time after `write`.
fn after_writes<L: Library, S: 'static>(
    name: &'static str,
    build: fn() -> (L, S),
    write: impl Fn(&mut L) + 'static,
    measured: fn(&mut L, &mut S),
) -> Contender {
    contender(name, move || {
        let (mut library, mut state) = build();
        move || {
            let mut once = || {
                write(&mut library);
                time(ROWS * REPEATS, || measured(&mut library, &mut state))
            };
            once();
            ((0..REPEATS).map(|_| once()).sum(), library.checksum())
        }
    })
}

fn ours() -> (Clutch, Snapshot) {
    let mut world = World::new();
    world.spawn_batch(units());
    let snapshot = world.snapshot().unwrap();
    (Clutch(world), snapshot)
}

/// Writes every column of the first `rows` rows, and leaves the values as they are.
fn touch(rows: usize) -> impl Fn(&mut Clutch) {
    move |clutch| {
        clutch
            .0
            .query_mut::<(&mut Position, &mut Velocity, &mut Health)>()
            .into_iter()
            .take(rows)
            .for_each(|item| _ = black_box(item))
    }
}

const SNAPSHOT: fn(&mut Clutch, &mut Snapshot) = |clutch, snapshot| clutch.0.snapshot_into(snapshot).unwrap();
const RESTORE: fn(&mut Clutch, &mut Snapshot) = |clutch, snapshot| clutch.0.restore(snapshot).unwrap();
const CHECKSUM: fn(&mut Clutch, &mut Snapshot) = |clutch, _| _ = black_box(clutch.0.checksum().unwrap());

fn hash(clutch: &mut Clutch, _: &mut Snapshot) {
    let mut hasher = WorldHasher::new();
    hasher.register::<Position>(|position, hash| position.0.into_iter().for_each(|axis| hash.f32(axis)));
    hasher.register::<Velocity>(|velocity, hash| velocity.0.into_iter().for_each(|axis| hash.f32(axis)));
    black_box(hasher.register::<Health>(|health, hash| hash.u32(health.0)).hash(&clutch.0));
}

pub fn rows() -> Vec<Row> {
    let moved = |measured| after_writes("clutch", ours, Clutch::for_each, measured);
    vec![
        Row::new(
            "`snapshot_into`, positions written",
            0.60,
            contenders![moved(SNAPSHOT); after_writes("hecs by hand", by_hand::hecs, Library::for_each, by_hand::copy_columns)],
        ),
        Row::new(
            "`restore`, the same",
            0.20,
            contenders![moved(RESTORE); after_writes("bevy by hand", by_hand::bevy, Library::for_each, by_hand::write_back)],
        ),
        Row::new(
            "`WorldHasher::hash`",
            0.15,
            contenders![moved(hash); after_writes("sort and FNV-1a", by_hand::hecs, Library::for_each, by_hand::sort_and_fnv)],
        ),
        Row::new(
            "`checksum`, every column written",
            1.50,
            contenders![
                after_writes("clutch", ours, touch(ROWS), CHECKSUM);
                after_writes("hecs by hand", by_hand::hecs, |_| (), by_hand::xxh3_by_hand)
            ],
        ),
    ]
}

pub fn incremental_rows() -> Vec<Row> {
    let rows = [
        ("`snapshot_into` after 1% is written", SNAPSHOT),
        ("`restore` after 1% is written", RESTORE),
        ("`checksum` after 1% is written", CHECKSUM),
    ];
    let row = |(name, measured)| {
        Row::new(
            name,
            0.15,
            [
                after_writes("clutch", ours, touch(ROWS / 100), measured),
                after_writes("all written", ours, touch(ROWS), measured),
            ],
        )
    };
    rows.map(row).into()
}

#[cfg(feature = "peers")]
mod by_hand {
    use super::*;
    use crate::libraries::{Bevy, Hecs};

    pub fn hecs<S: Default>() -> (Hecs, S) {
        let mut hecs = Hecs::new();
        hecs.world.spawn_batch(units());
        (hecs, S::default())
    }

    type Columns = (Vec<u32>, Vec<Position>, Vec<Velocity>, Vec<Health>);

    pub fn copy_columns(hecs: &mut Hecs, copy: &mut Columns) {
        let _ = (copy.0.clear(), copy.1.clear(), copy.2.clear(), copy.3.clear());
        for table in hecs.world.archetypes().filter(|table| !table.is_empty()) {
            copy.0.extend_from_slice(table.ids());
            copy.1.extend_from_slice(&table.get::<&Position>().unwrap());
            copy.2.extend_from_slice(&table.get::<&Velocity>().unwrap());
            copy.3.extend_from_slice(&table.get::<&Health>().unwrap());
        }
    }

    type Values = Vec<(bevy_ecs::entity::Entity, (Position, Velocity, Health))>;

    pub fn bevy() -> (Bevy, Values) {
        let mut bevy = Bevy::new();
        let values = bevy.world.spawn_batch(units()).zip(units()).collect();
        (bevy, values)
    }

    pub fn write_back(bevy: &mut Bevy, values: &mut Values) {
        let mut state = bevy.world.query::<(&mut Position, &mut Velocity, &mut Health)>();
        let mut query = state.query_mut(&mut bevy.world);
        for &(entity, values) in &*values {
            let (mut position, mut velocity, mut health) = query.get_mut(entity).unwrap();
            (*position, *velocity, *health) = values;
        }
    }

    fn words(position: &Position, velocity: &Velocity, health: &Health) -> [u32; 7] {
        let ([a, b, c], [d, e, f]) = (position.0.map(f32::to_bits), velocity.0.map(f32::to_bits));
        [a, b, c, d, e, f, health.0]
    }

    pub fn sort_and_fnv(hecs: &mut Hecs, rows: &mut Vec<(u64, [u32; 7])>) {
        let query = hecs.world.query_mut::<(hecs::Entity, &Position, &Velocity, &Health)>();
        rows.clear();
        rows.extend(query.into_iter().map(|(entity, position, velocity, health)| {
            (entity.to_bits().get(), words(position, velocity, health))
        }));
        rows.sort_unstable_by_key(|row| row.0);
        let fold = |hash, bytes: &[u8]| {
            bytes.iter().fold(hash, |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
        };
        let row = |hash, (id, words): &(u64, [u32; 7])| {
            words.iter().fold(fold(hash, &id.to_le_bytes()), |hash, word| fold(hash, &word.to_le_bytes()))
        };
        black_box(rows.iter().fold(0xcbf2_9ce4_8422_2325, row));
    }

    pub fn xxh3_by_hand(hecs: &mut Hecs, bytes: &mut Vec<[[u8; 4]; 7]>) {
        let query = hecs.world.query_mut::<(&Position, &Velocity, &Health)>();
        bytes.clear();
        bytes.extend(
            query
                .into_iter()
                .map(|(position, velocity, health)| words(position, velocity, health).map(u32::to_le_bytes)),
        );
        black_box(twox_hash::XxHash3_64::oneshot(bytes.as_flattened().as_flattened()));
    }
}
