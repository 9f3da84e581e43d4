//! One whole rollback frame: a restore, then eight times a tick, a snapshot and a checksum. In each
//! tick every unit moves, and 1% are despawned and spawned anew.

use std::hint::black_box;

use crate::components::*;
use crate::harness::{Row, Sample, contender, contenders, time};

const TICKS: usize = 8;

pub fn rows() -> Vec<Row> {
    let row = |name, units| {
        Row::new(
            name,
            0.20,
            contenders![
                contender("clutch", move || ours::frame(units));
                contender("bevy by hand", move || theirs::frame(units))
            ],
        )
    };
    vec![row("a rollback frame, 10k, per entity", 10_000), row("a rollback frame, 100k, per entity", 100_000)]
}

fn unit(number: usize) -> (Position, Velocity, Health) {
    (pair(number).0, pair(number).1, Health(number as u32))
}

fn expires(health: &Health, tick: u64) -> bool {
    health.0 % 100 == (tick % 100) as u32
}

/// How far the positions are from where they began.
fn progress<'a>(units: usize, positions: impl Iterator<Item = &'a Position>) -> u64 {
    positions.map(bits).sum::<u64>() - (0..units).map(|number| bits(&unit(number).0)).sum::<u64>()
}

mod ours {
    use clutch::prelude::*;

    use super::*;

    #[system]
    fn step(
        commands: Commands,
        mut units: ParamSet<(Query<(&mut Position, &Velocity)>, Query<(Entity, &Health)>)>,
        tick: Tick,
    ) {
        units.p0().for_each(|(position, velocity)| advance(position, velocity));
        units.p1().iter().filter(|(_, health)| expires(health, tick.get())).for_each(|(entity, health)| {
            commands.despawn(entity);
            commands.spawn(unit(health.0 as usize));
        });
    }

    pub(super) fn frame(units: usize) -> impl FnMut() -> Sample {
        let (mut world, input) = (World::new(), TickInput::new());
        world.spawn_batch((0..units).map(unit));
        world.add_schedule(Schedule::new(Update, step)).unwrap();
        let mut ring = vec![world.snapshot().unwrap(); TICKS + 1];
        move || {
            let time = time(units, || {
                world.restore(&ring[0]).unwrap();
                for snapshot in &mut ring[1..] {
                    world.tick(&input).and_then(|()| world.snapshot_into(snapshot)).unwrap();
                    black_box(world.checksum().unwrap());
                }
            });
            ring.rotate_left(1);
            (time, progress(units, world.query::<&Position>().iter()))
        }
    }
}

/// A map for each component, keyed by an id that outlives respawning. The maps are reused and hash
/// with bevy's own entity hasher.
#[cfg(feature = "peers")]
mod theirs {
    use bevy_ecs::component::Mutable;
    use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
    use bevy_ecs::prelude::*;
    use twox_hash::XxHash3_64;

    use super::*;

    #[derive(Component, Clone, Copy)]
    struct RollbackId(Entity);

    #[derive(Resource)]
    struct Tick(u64);

    #[derive(Clone, Default)]
    struct Frame(u64, EntityHashMap<Position>, EntityHashMap<Velocity>, EntityHashMap<Health>);

    /// No two lives of any units share an id.
    fn rollback_unit(health: usize, life: u64, units: usize) -> ((Position, Velocity, Health), RollbackId) {
        (unit(health), RollbackId(Entity::from_raw_u32((life as usize * units + health) as u32).unwrap()))
    }

    fn save<C: Component + Copy>(world: &mut World, map: &mut EntityHashMap<C>) {
        map.clear();
        map.extend(world.query::<(&RollbackId, &C)>().iter(world).map(|(id, value)| (id.0, *value)));
    }

    fn save_all(world: &mut World, frame: &mut Frame) {
        frame.0 = world.resource::<Tick>().0;
        let _ = (save(world, &mut frame.1), save(world, &mut frame.2), save(world, &mut frame.3));
    }

    fn load<C: Component<Mutability = Mutable> + Copy>(world: &mut World, map: &EntityHashMap<C>) {
        world
            .query::<(&RollbackId, &mut C)>()
            .iter_mut(world)
            .for_each(|(id, mut value)| *value = map[&id.0]);
    }

    fn restore(world: &mut World, frame: &Frame, present: &mut EntityHashSet) {
        present.clear();
        let mut ids = world.query::<(Entity, &RollbackId)>();
        let newer: Vec<_> = ids
            .iter(world)
            .filter(|(_, id)| present.insert(id.0) && !frame.3.contains_key(&id.0))
            .map(|(entity, _)| entity)
            .collect();
        newer.into_iter().for_each(|entity| _ = world.despawn(entity));
        world.spawn_batch(
            frame.3.keys().filter(|&id| !present.contains(id)).map(|&id| (unit(0), RollbackId(id))),
        );
        let _ = (load(world, &frame.1), load(world, &frame.2), load(world, &frame.3));
        world.insert_resource(Tick(frame.0));
    }

    fn checksum<C: Component, const N: usize>(world: &mut World, words: impl Fn(&C) -> [u32; N]) -> u64 {
        let hash = |(id, value): (&RollbackId, &C)| {
            XxHash3_64::oneshot_with_seed(id.0.to_bits(), words(value).map(u32::to_le_bytes).as_flattened())
        };
        world.query::<(&RollbackId, &C)>().iter(world).map(hash).fold(0, u64::wrapping_add)
    }

    pub(super) fn frame(units: usize) -> impl FnMut() -> Sample {
        let (mut world, mut schedule, mut present) =
            (World::new(), Schedule::default(), EntityHashSet::default());
        world.insert_resource(Tick(0));
        world.spawn_batch((0..units).map(|health| rollback_unit(health, 0, units)));
        schedule.add_systems(
            move |mut commands: Commands,
                  mut moving: Query<(&mut Position, &Velocity)>,
                  all: Query<(Entity, &Health)>,
                  mut tick: ResMut<Tick>| {
                moving.iter_mut().for_each(|(mut position, velocity)| advance(&mut position, velocity));
                all.iter().filter(|(_, health)| expires(health, tick.0)).for_each(|(entity, health)| {
                    commands.entity(entity).despawn();
                    commands.spawn(rollback_unit(health.0 as usize, tick.0 / 100 + 1, units));
                });
                tick.0 += 1;
            },
        );
        let mut ring = vec![Frame::default(); TICKS + 1];
        save_all(&mut world, &mut ring[0]);
        move || {
            let time = time(units, || {
                restore(&mut world, &ring[0], &mut present);
                for frame in &mut ring[1..] {
                    schedule.run(&mut world);
                    save_all(&mut world, frame);
                    black_box(checksum(&mut world, |position: &Position| position.0.map(f32::to_bits)));
                    black_box(checksum(&mut world, |velocity: &Velocity| velocity.0.map(f32::to_bits)));
                    black_box(checksum(&mut world, |health: &Health| [health.0]));
                }
            });
            ring.rotate_left(1);
            (time, progress(units, world.query::<&Position>().iter(&world)))
        }
    }
}
