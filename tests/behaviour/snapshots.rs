//! Restoring, diffs and the sync test.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::*;

#[test]
fn a_peer_that_rolls_back_across_a_spawn_issues_the_same_handles() {
    let [mut steady, mut rolling] = [World::new(), World::new()].map(|mut world| {
        world.spawn_batch([A(0); 4]).into_iter().step_by(2).for_each(|entity| world.despawn(entity).unwrap());
        world
    });
    let snapshot = rolling.snapshot().unwrap();
    rolling.spawn_batch([B(0); 5]).into_iter().take(3).for_each(|entity| rolling.despawn(entity).unwrap());
    rolling.restore(&snapshot).unwrap();
    assert_eq!(rolling.spawn_batch([A(1); 4]), steady.spawn_batch([A(1); 4]));
}

#[test]
fn transient_data_stays_where_its_entity_does() {
    let mut world = world_with([]);
    let [kept, revived] = [(); 2].map(|()| world.spawn(Sprite(1)));
    let snapshot = world.snapshot().unwrap();
    world.insert(kept, Sprite(2)).and_then(|()| world.despawn(revived)).unwrap();
    world.spawn_batch([Sprite(3); 2]);
    world.resource_mut::<Log>().unwrap().add("kept");
    world.restore(&snapshot).unwrap();
    assert!(world.contains(revived) && world.query::<(Entity, &Sprite)>().iter().eq([(kept, &Sprite(2))]));
    assert_eq!(take_log(&mut world), "kept");
}

#[test]
fn only_written_rows_and_their_neighbours_are_cloned() {
    static CLONES: AtomicU32 = AtomicU32::new(0);
    #[derive(Component)]
    struct Counted;
    impl Clone for Counted {
        fn clone(&self) -> Self {
            CLONES.fetch_add(1, Ordering::Relaxed);
            Self
        }
    }
    let mut world = World::new();
    let entities = world.spawn_batch((0..600).map(|_| Counted));
    let mut snapshot = world.snapshot().unwrap();
    world.get_mut::<Counted>(entities[300]).unwrap();
    world.restore(&snapshot).unwrap();
    world.get_mut::<Counted>(entities[599]).unwrap();
    world.snapshot_into(&mut snapshot).unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(CLONES.load(Ordering::Relaxed), 600 + 4 + 4);
}

/// Searching the free list for each entity would take minutes here.
#[test]
fn shuffled_rows_are_restored_in_linear_time() {
    let mut world = World::new();
    let mut entities = world.spawn_batch((0..many(300_000)).map(A));
    let (snapshot, checksum) = (world.snapshot().unwrap(), world.checksum().unwrap());
    fastrand::Rng::with_seed(1).shuffle(&mut entities);
    entities.iter().step_by(2).for_each(|&entity| world.despawn(entity).unwrap());
    world.restore(&snapshot).unwrap();
    assert_eq!(world.checksum().unwrap(), checksum);
    assert!(entities.iter().all(|&entity| world.get(entity) == Ok(&A(entity.index()))));
}

#[test]
fn a_snapshot_needs_the_same_set_up() {
    #[system]
    fn step<T: Default + Clone + Send + Sync + 'static>(_: Local<T>) {}
    let mut world = world_with([Schedule::new(Update, step::<u8>)]);
    let snapshot = world.snapshot().unwrap();
    world_with([Schedule::new(Update, step::<u8>), Schedule::new(Update, step::<u8>).transient()])
        .restore(&snapshot)
        .unwrap();
    assert_refused(World::new().restore(&snapshot), &["set-up", "`step` in Update"]);
    assert_refused(
        world_with([Schedule::new(Update, step::<u64>)]).restore(&snapshot),
        &["other parameters"],
    );
    assert_refused(world.restore(&Snapshot::default()), &["empty"]);
    world.add_schedule(Schedule::new(Init, step::<u8>)).unwrap();
    assert_refused(world.restore(&snapshot), &["`step` in Init"]);
}

#[test]
fn a_diff_gives_entity_type_path_and_both_values() {
    #[derive(Component, Resource, Clone, Serialize)]
    struct Bag {
        items: Vec<Option<(u8, String)>>,
        prices: HashMap<&'static str, f32>,
    }
    let mut world = World::new();
    let bag = |name: &str, price| Bag {
        items: vec![None, Some((1, name.into()))],
        prices: HashMap::from([("axe", price), ("bow", f32::NAN)]),
    };
    let entity = world.spawn(bag("old", 1.0));
    let before = world.snapshot().unwrap();
    world.insert(entity, (bag("new", 1.5), Sparse(4))).unwrap();
    world.insert_resource(Score(3));
    let _ = world.reserve_entity();
    let expected = [
        r#"entity 0v1, Bag.items[1].1: "old" != "new""#,
        r#"entity 0v1, Bag.prices["axe"]: 1.0 != 1.5"#,
        "entity 0v1, Sparse: absent != { .0 = 4 }",
        "resource Score: absent != { .0 = 3 }",
        "the order of the sparse set (Sparse), at position 0: nothing != 0v1",
        "the allocator's slots: 1 != 2",
        "the allocator's reserved handles, at position 0: nothing != 1v1",
    ];
    assert_eq!(before.diff(&world.snapshot().unwrap()).to_string(), expected.join("\n"));
}

#[derive(Component, Clone, Serialize)]
struct Unit {
    sound: u32,
    luck: u32,
}

#[test]
fn a_diff_tells_apart_fields_that_share_a_name() {
    #[derive(Clone, Serialize)]
    struct Inner {
        id: u32,
    }
    #[derive(Component, Clone, Serialize)]
    struct Outer {
        id: u32,
        #[serde(flatten)]
        inner: Inner,
    }
    let mut world = World::new();
    let entity = world.spawn(Outer { id: 1, inner: Inner { id: 2 } });
    let before = world.snapshot().unwrap();
    world.get_mut::<Outer>(entity).unwrap().id = 7;
    let diff = before.diff(&world.snapshot().unwrap());
    assert!(diff.len() == 1 && diff.to_string().ends_with("1 != 7"), "{diff}");
}

#[test]
fn a_list_that_only_shrinks_or_regrows_at_its_end_is_copied_again() {
    for rows in [1, 255, 256, 257, 600] {
        let mut world = World::new();
        let last = *world.spawn_batch((0..rows).map(|number| number.to_string())).last().unwrap();
        let (whole, checksum) = (world.snapshot().unwrap(), world.checksum().unwrap());
        for regrow in [false, true] {
            world.despawn(last).unwrap();
            world.spawn_batch(regrow.then(String::new));
            let mut fresh = World::new();
            fresh.restore(&world.snapshot().unwrap()).unwrap();
            assert_eq!(world.checksum().unwrap(), fresh.checksum().unwrap());
            world.restore(&whole).unwrap();
            assert_eq!(world.get::<String>(last).unwrap(), &(rows - 1).to_string());
            assert_eq!(world.checksum().unwrap(), checksum);
        }
    }
}

fn sync_test(systems: impl IntoSystems) -> Result<(), clutch::Error> {
    let (mut world, mut test) = (world_with([Schedule::new(Update, systems)]), SyncTest::new(3));
    world.spawn(());
    world.spawn(Unit { sound: 0, luck: 0 });
    (0..20).try_for_each(|number| {
        // A change from outside is not a desync.
        (number == 10).then(|| world.spawn(()));
        test.tick(&mut world, &TickInput::new())
    })
}

#[system]
fn sound(mut units: Query<&mut Unit>, mut runs: Local<u32>) {
    *runs += 1;
    units.for_each(|unit| unit.sound += *runs);
}

#[system]
fn from_tick_five(tick: Tick) -> bool {
    tick.get() >= 5
}

#[test]
fn the_sync_test_passes_a_sound_game_and_traces_planted_faults() {
    #[system]
    fn static_counter(mut units: Query<&mut Unit>) {
        static COUNTER: AtomicU32 = AtomicU32::new(1);
        units.for_each(|unit| unit.luck = COUNTER.fetch_add(1, Ordering::Relaxed));
    }
    #[system]
    fn hash_order(mut units: Query<&mut Unit>) {
        let map: HashMap<u32, ()> = (0..40).map(|key| (key, ())).collect();
        units.for_each(|unit| {
            unit.luck = map.keys().fold(0, |luck, key| luck.wrapping_mul(31).wrapping_add(*key))
        });
    }
    #[system]
    fn stale_transient(mut units: Query<&mut Unit>, log: &mut Log) {
        log.add(0);
        units.for_each(|unit| unit.luck = log.0.len() as u32);
    }
    sync_test(sound).unwrap();
    let faults = [
        (static_counter.into_systems(), "static_counter"),
        (hash_order.into_systems(), "hash_order"),
        (stale_transient.into_systems(), "stale_transient"),
    ];
    for (fault, name) in faults {
        assert_refused(
            sync_test((sound, fault.run_if(from_tick_five))),
            &["tick 5", "entity 1v1, Unit.luck", name],
        );
    }
}
