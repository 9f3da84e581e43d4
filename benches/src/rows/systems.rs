//! The cost of running a system, and of finding what has changed.

use crate::harness::{Row, contender, contenders, time, time_warm};

const SYSTEMS: usize = 100;
const ROWS: usize = 1_013_077;
const CHANGED: usize = 1000;

pub fn rows() -> Vec<Row> {
    vec![
        Row::new(
            "100 near-empty systems, per system",
            0.35,
            contenders![contender("clutch", || ours::systems(SYSTEMS)); contender("bevy", theirs::systems)],
        ),
        Row::new(
            "visit 1,000 changed of 1M, per pass",
            0.05,
            contenders![
                contender("clutch", ours::changed);
                contender("bevy", || theirs::changed(theirs::filter)),
                contender("bevy scanning its ticks", || theirs::changed(theirs::scan))
            ],
        ),
    ]
}

/// Other rows each time, the same for both libraries.
fn scattered(rng: &mut fastrand::Rng) -> impl Iterator<Item = usize> {
    (0..CHANGED).map(|_| rng.usize(..ROWS))
}

pub mod ours {
    use clutch::prelude::*;

    use super::*;
    use crate::harness::Sample;

    #[derive(Resource, Default)]
    struct Total(u64);

    #[derive(Component)]
    #[component(tracked)]
    struct Value(u64);

    pub fn systems(count: usize) -> impl FnMut() -> Sample {
        #[system]
        fn bump(mut total: ResMut<Total>) {
            total.0 += 1;
        }
        let mut world = World::new();
        world.insert_resource(Total(0));
        (0..count).for_each(|_| world.add_schedule(Schedule::new(Update, bump)).unwrap());
        move || (time_warm(count, || world.run_stage(Update).unwrap()), world.resource::<Total>().unwrap().0)
    }

    pub(super) fn changed() -> impl FnMut() -> Sample {
        #[system]
        fn visit(changed: Query<&Value, Changed<Value>>, mut total: ResMut<Total>) {
            total.0 += changed.iter().map(|value| value.0).sum::<u64>();
        }
        let (mut world, mut rng) = (World::new(), fastrand::Rng::with_seed(1));
        world.insert_resource(Total(0));
        let ids = world.spawn_batch((0..ROWS).map(|_| Value(0)));
        world.add_schedule(Schedule::new(Update, visit)).unwrap();
        let mut pass = move || {
            scattered(&mut rng).for_each(|row| world.get_mut::<Value>(ids[row]).unwrap().0 += 1);
            (time(1, || world.run_stage(Update).unwrap()), world.resource::<Total>().unwrap().0)
        };
        move || [pass(), pass(), pass()][2]
    }
}

#[cfg(feature = "peers")]
mod theirs {
    use bevy_ecs::change_detection::Tick;
    use bevy_ecs::prelude::*;

    use super::*;
    use crate::harness::Sample;

    #[derive(Resource)]
    pub(super) struct Total(u64);

    #[derive(Component)]
    pub(super) struct Value(u64);

    /// Its default features give it the single-threaded executor, which is its fastest here.
    pub(super) fn systems() -> impl FnMut() -> Sample {
        let (mut world, mut schedule) = (World::new(), Schedule::default());
        world.insert_resource(Total(0));
        (0..SYSTEMS).for_each(|_| _ = schedule.add_systems(|mut total: ResMut<Total>| total.0 += 1));
        move || (time_warm(SYSTEMS, || schedule.run(&mut world)), world.resource::<Total>().0)
    }

    pub(super) fn filter(changed: Query<&Value, Changed<Value>>, mut total: ResMut<Total>) {
        total.0 += changed.iter().map(|value| value.0).sum::<u64>();
    }

    /// Tests a run of ticks with no branch, which the compiler vectorises, and looks closer only on a hit.
    pub(super) fn scan(all: Query<Ref<Value>>, mut total: ResMut<Total>) {
        const RUN: usize = 64;
        for table in all.contiguous_iter().unwrap() {
            let (last, now) = (table.last_run_tick().get(), table.this_run_tick().get());
            let is_new = |tick: &Tick| now.wrapping_sub(tick.get()) < now.wrapping_sub(last);
            for (ticks, values) in table.changed_ticks_slice().chunks(RUN).zip(table.into_inner().chunks(RUN))
            {
                if ticks.iter().fold(false, |any, tick| any | is_new(tick)) {
                    let changed = ticks.iter().zip(values).filter(|(tick, _)| is_new(tick));
                    total.0 += changed.map(|(_, value)| value.0).sum::<u64>();
                }
            }
        }
    }

    pub(super) fn changed<M>(visit: impl IntoSystem<(), (), M>) -> impl FnMut() -> Sample {
        let (mut world, mut schedule, mut rng) =
            (World::new(), Schedule::default(), fastrand::Rng::with_seed(1));
        world.insert_resource(Total(0));
        let ids: Vec<_> = world.spawn_batch((0..ROWS).map(|_| Value(0))).collect();
        schedule.add_systems(visit);
        let mut pass = move || {
            scattered(&mut rng).for_each(|row| world.get_mut::<Value>(ids[row]).unwrap().0 += 1);
            (time(1, || schedule.run(&mut world)), world.resource::<Total>().0)
        };
        move || [pass(), pass(), pass()][2]
    }
}
