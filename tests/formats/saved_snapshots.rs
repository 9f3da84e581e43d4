//! A snapshot saves the bytes that its world would have.

use clutch_tests::model::{Dice, Driver, Op};
use clutch_tests::{for_each_seed, scenario};

use crate::*;

fn saved_snapshot(snapshot: &Snapshot) -> Vec<u8> {
    let mut file = Vec::new();
    snapshot.save(&mut file).unwrap();
    file
}

/// Takes a snapshot and a save before each step. The snapshots are saved last, once the world is gone.
fn assert_saved_alike(mut world: World, steps: u64, step: impl Fn(&mut World, u64)) {
    let pairs = Vec::from_iter((0..steps).map(|number| {
        let pair = (world.snapshot().unwrap(), saved(&mut world));
        step(&mut world, number);
        pair
    }));
    drop(world);
    let compare =
        |(snapshot, file): &(Snapshot, Vec<u8>)| assert!(saved_snapshot(snapshot) == *file, "{snapshot:?}");
    std::thread::spawn(move || pairs.iter().for_each(compare)).join().unwrap();
}

#[test]
fn it_does_in_games_with_renames_hooks_backlogs_and_transient_readers() {
    assert_saved_alike(awkward::new_world(), 40, |world, tick| awkward::run_to(world, tick + 1));
    let mut world = scenario::new_world().unwrap();
    world.rename::<String>("Zebra");
    assert_saved_alike(world, 30, |world, tick| {
        world.tick(&scenario::input(tick)).unwrap();
        (tick % 4 == 0).then(|| world.run_stage("draw").unwrap());
    });
}

#[test]
fn it_does_after_any_operations() {
    for_each_seed(20, |seed| {
        let (mut driver, mut dice) = (Driver::default(), Dice::seeded(seed));
        for round in 0..30 {
            (0..8).for_each(|_| driver.step(Op::draw(&mut dice, &driver.model, 6)));
            driver.apply();
            let snapshot = driver.world.snapshot().unwrap();
            assert!(saved_snapshot(&snapshot) == saved(&mut driver.world), "round {round}");
        }
    });
}

#[test]
fn one_that_cannot_be_saved_says_why_and_writes_nothing() {
    #[derive(Resource, Clone)]
    struct Opaque;
    let (mut world, mut file) = (World::new(), Vec::new());
    world.insert_resource(Opaque);
    assert_refused(world.snapshot().unwrap().save(&mut file), &["Opaque", "`Serialize`"]);
    assert_refused(Snapshot::default().save(&mut file), &["empty"]);
    assert!(file.is_empty());
}
