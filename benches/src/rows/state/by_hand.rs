//! What users of the peers write for themselves. Each runs after the positions have moved.

use super::{Step, after_writes, units};
use crate::components::*;
use crate::harness::Contender;
use crate::libraries::{Bevy, Hecs, Library};

type Columns = (Vec<u32>, Vec<Position>, Vec<Velocity>, Vec<Health>);
type Values<Entity> = Vec<(Entity, (Position, Velocity, Health))>;
/// A buffer that is reused, and the last digest.
type Digest<Row> = (Vec<Row>, u64);

fn on_hecs<Kept: Default>(name: &'static str, step: &'static Step<Hecs, Kept>) -> Contender {
    let build = || {
        let mut hecs = Hecs::new();
        hecs.world.spawn_batch(units());
        (hecs, Kept::default())
    };
    after_writes(name, build, Hecs::for_each, step)
}

pub fn hecs_snapshot() -> Contender {
    fn run(hecs: &mut Hecs, copy: &mut Columns) {
        let _ = (copy.0.clear(), copy.1.clear(), copy.2.clear(), copy.3.clear());
        for table in hecs.world.archetypes().filter(|table| !table.is_empty()) {
            copy.0.extend_from_slice(table.ids());
            copy.1.extend_from_slice(&table.get::<&Position>().unwrap());
            copy.2.extend_from_slice(&table.get::<&Velocity>().unwrap());
            copy.3.extend_from_slice(&table.get::<&Health>().unwrap());
        }
    }
    on_hecs("hecs by hand", &Step { run, observe: |_, copy| copy.1.iter().map(bits).sum() })
}

pub fn hecs_restore() -> Contender {
    fn build() -> (Hecs, Values<hecs::Entity>) {
        let mut hecs = Hecs::new();
        let values = hecs.world.spawn_batch(units()).zip(units()).collect();
        (hecs, values)
    }
    let step = &Step {
        run: |hecs: &mut Hecs, values: &mut Values<_>| {
            let mut view = hecs.world.view_mut::<super::Unit>();
            for &(entity, values) in &*values {
                let (position, velocity, health) = view.get_mut(entity).unwrap();
                (*position, *velocity, *health) = values;
            }
        },
        observe: |hecs, _| hecs.checksum(),
    };
    after_writes("hecs by hand", build, Hecs::for_each, step)
}

pub fn bevy_restore() -> Contender {
    fn build() -> (Bevy, Values<bevy_ecs::entity::Entity>) {
        let mut bevy = Bevy::new();
        let values = bevy.world.spawn_batch(units()).zip(units()).collect();
        (bevy, values)
    }
    let step = &Step {
        run: |bevy: &mut Bevy, values: &mut Values<_>| {
            let mut state = bevy.world.query::<super::Unit>();
            let mut query = state.query_mut(&mut bevy.world);
            for &(entity, values) in &*values {
                let (mut position, mut velocity, mut health) = query.get_mut(entity).unwrap();
                (*position, *velocity, *health) = values;
            }
        },
        observe: |bevy, _| bevy.checksum(),
    };
    after_writes("bevy by hand", build, Bevy::for_each, step)
}

fn words(position: &Position, velocity: &Velocity, health: &Health) -> [u32; 7] {
    let ([a, b, c], [d, e, f]) = (position.0.map(f32::to_bits), velocity.0.map(f32::to_bits));
    [a, b, c, d, e, f, health.0]
}

pub fn sort_and_fnv() -> Contender {
    fn run(hecs: &mut Hecs, (rows, digest): &mut Digest<(u64, [u32; 7])>) {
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
        *digest = rows.iter().fold(0xcbf2_9ce4_8422_2325, row);
    }
    on_hecs("sort and FNV-1a", &Step { run, observe: |_, kept| kept.1 })
}

pub fn xxh3() -> Contender {
    fn run(hecs: &mut Hecs, (bytes, digest): &mut Digest<[[u8; 4]; 7]>) {
        let query = hecs.world.query_mut::<(&Position, &Velocity, &Health)>();
        bytes.clear();
        bytes.extend(
            query
                .into_iter()
                .map(|(position, velocity, health)| words(position, velocity, health).map(u32::to_le_bytes)),
        );
        *digest = twox_hash::XxHash3_64::oneshot(bytes.as_flattened().as_flattened());
    }
    on_hecs("hecs by hand", &Step { run, observe: |_, kept| kept.1 })
}
