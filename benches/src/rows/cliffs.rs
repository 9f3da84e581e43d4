//! Large and untidy worlds, in which a time or a size could grow out of proportion.

use std::cell::{LazyCell, RefCell};
use std::hint::black_box;
use std::rc::Rc;

use clutch::prelude::*;
use clutch_tests::counting::measure;

use super::inbox::Fire;
use super::scaling::tenfold;
use crate::components::*;
use crate::harness::{Contender, Row, Sample, contender, time};
use crate::libraries::{Clutch, Library};

pub fn rows() -> Vec<Row> {
    vec![
        Row::new(
            "a tick of 200 systems as tables of 16 tag types come and go",
            3.0,
            [churn("clutch", 16), churn("4 tag types", 4)],
        ),
        Row::new("a tick of 2,000 tiny systems, threads on", 1.1, tiny()),
        Row::new(
            "64 sparse tags on entity 999,999",
            1.0,
            [sparse_tags(), contender("allowed", || || (4.0, 64))],
        )
        .once("MB"),
        Row::new(
            "bytes per entity after a `spawn_batch` of 2.2M",
            1.1,
            [batch("clutch", 2_200_000), batch("2^21", 1 << 21)],
        )
        .once("B")
        .apart(),
        tenfold("65,000 shuffled joins with a command each", 6500, joins),
        tenfold("adding 20,000 systems, and their first 3 ticks", 2000, new_systems),
    ]
}

/// Adds `count` systems, of which one in ten writes the health that the others read.
fn add_systems(world: &mut World, count: usize) {
    #[system]
    fn heal(mut all: Query<&mut Health>) {
        all.for_each(|health| health.0 += 1);
    }
    #[system]
    fn look(all: Query<&Health>) {
        black_box(all.iter().fold(0, |most, health| health.0.max(most)));
    }
    for number in 0..count {
        let system = if number % 10 == 0 { heal.into_systems() } else { look.into_systems() };
        world.add_schedule(Schedule::new(Update, system)).unwrap();
    }
}

fn patients(count: usize) -> World {
    let mut world = World::new();
    world.spawn_batch((0..count).map(|_| Health(0)));
    world
}

fn healed(world: &World) -> u64 {
    world.query::<&Health>().iter().map(|health| u64::from(health.0)).sum()
}

fn tick(world: &mut World, times: usize) {
    (0..times).for_each(|_| world.tick(&TickInput::new()).unwrap());
}

/// Before each tick, 20 of 10k units come back with other tags. No system matches any of them.
fn churn(name: &'static str, tags: u32) -> Contender {
    const TICKS: usize = 10;
    contender(name, move || {
        let (mut clutch, mut rng) = (Clutch(patients(1)), fastrand::Rng::with_seed(1));
        clutch.0.set_parallel(false);
        add_systems(&mut clutch.0, 200);
        let mut units =
            Vec::from_iter((0..10_357).map(|number| clutch.spawn_tagged(number, rng.usize(..1 << tags))));
        tick(&mut clutch.0, 1);
        move || {
            let (untouched, mut taken) = (healed(&clutch.0), 0.0);
            for _ in 0..TICKS {
                for _ in 0..20 {
                    let number = rng.usize(..units.len());
                    clutch.0.despawn(units[number]).unwrap();
                    units[number] = clutch.spawn_tagged(number, rng.usize(..1 << tags));
                }
                taken += time(TICKS, || tick(&mut clutch.0, 1));
            }
            (taken, healed(&clutch.0) - untouched)
        }
    })
}

/// Both run one world, since two of the same making differ by a tenth in how they lie in memory.
fn tiny() -> [Contender; 2] {
    const TICKS: usize = 70;
    let shared = Rc::new(LazyCell::new(|| {
        let mut world = patients(100);
        add_systems(&mut world, 2000);
        RefCell::new(world)
    }));
    [("clutch", true), ("threads off", false)].map(|(name, parallel)| {
        let shared = shared.clone();
        contender(name, move || {
            move || {
                let world = &mut *shared.borrow_mut();
                world.set_parallel(parallel);
                let untouched = healed(world);
                (time(TICKS, || tick(world, TICKS)), healed(world) - untouched)
            }
        })
    })
}

fn new_systems(count: usize) -> impl FnMut() -> Sample {
    move || {
        let mut world = patients(100);
        let taken = time(count, || {
            add_systems(&mut world, count);
            tick(&mut world, 3);
        });
        (taken, healed(&world))
    }
}

fn joins(count: usize) -> impl FnMut() -> Sample {
    #[system]
    fn admit(sessions: Sessions, batch: CommandBatch<Fire>, commands: Commands) {
        commands.spawn(Health(sessions.iter().len().min(batch.len()) as u32));
    }
    let (mut sessions, mut rng) =
        (Vec::from_iter((0..count as u32).map(SessionId::new)), fastrand::Rng::with_seed(1));
    move || {
        let (mut world, mut input) = (World::new(), TickInput::new());
        world.add_schedule(Schedule::new(Update, admit)).unwrap();
        rng.shuffle(&mut sessions);
        let taken = time(count, || {
            for &session in &sessions {
                input.join(session);
                input.push(session, Fire(1));
            }
            world.tick(&input).unwrap();
        });
        assert_eq!(healed(&world), count as u64, "a session or its command was lost");
        (taken, healed(&world))
    }
}

fn sparse_tags() -> Contender {
    #[derive(Component)]
    #[component(sparse)]
    struct Tag<const NUMBER: u8>;

    fn tag<const NUMBER: u8>(world: &mut World, entity: Entity) -> u64 {
        world.insert(entity, Tag::<NUMBER>).unwrap();
        world.get::<Tag<NUMBER>>(entity).is_ok().into()
    }
    macro_rules! eight_each {
        ($($high:literal)*) => { [$(eight_each!($high: 0 1 2 3 4 5 6 7)),*] };
        ($high:literal: $($low:literal)*) => {
            [$(tag::<{ 8 * $high + $low }> as fn(&mut World, Entity) -> u64),*]
        };
    }
    contender("clutch", || {
        || {
            let mut world = World::new();
            let last = world.spawn_batch((0..1_000_000).map(Health))[999_999];
            let tags = eight_each!(0 1 2 3 4 5 6 7);
            let (found, usage) =
                measure(|| tags.as_flattened().iter().map(|tag| tag(&mut world, last)).sum());
            (usage.held as f64 / 1e6, found)
        }
    })
}

fn batch(name: &'static str, count: usize) -> Contender {
    contender(name, move || {
        move || {
            let mut clutch = Clutch::new();
            let ((), usage) = measure(|| _ = clutch.0.spawn_batch((0..count).map(pair)));
            (usage.held as f64 / count as f64, clutch.checksum())
        }
    })
}
