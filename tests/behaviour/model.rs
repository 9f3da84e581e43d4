//! Random operations, checked against the reference model.

use std::sync::mpsc::{Receiver, sync_channel};

use clutch::prelude::*;
use clutch_tests::for_each_seed;
use clutch_tests::model::{Change, Checkpoint, Dice, Driver, Op, Sprite, new_world};
use clutch_tests::token::{self, catch_fault, set_fuse};

fn run(seed: u64, steps: usize, batch: usize) {
    let (mut driver, mut dice) = (Driver::default(), Dice::seeded(seed));
    for step in 0..steps {
        driver.step(Op::draw(&mut dice, &driver.model, batch));
        driver.compare();
        driver.compare_drops(0);
        if step % 16 == 0 {
            driver.compare_hashes();
        }
    }
    drop(driver);
    assert_eq!(token::alive(), 0);
}

#[test]
fn small_worlds_behave_as_the_model() {
    for_each_seed(25, |seed| run(seed, 400, 8));
}

#[test]
fn worlds_of_several_blocks_behave_as_the_model() {
    for_each_seed(2, |seed| run(seed, 300, if cfg!(miri) { 8 } else { 500 }));
}

/// One tick's worth of operations, which depends only on `seed` and the state.
fn play_tick(driver: &mut Driver, seed: u64, batch: usize) {
    let mut dice = Dice::seeded(seed);
    for _ in 0..dice.below(12) {
        match Op::draw(&mut dice, &driver.model, batch) {
            Op::Snapshot(_) | Op::Restore(_) | Op::SaveAndLoad | Op::Draw => {}
            op => driver.step(op),
        }
    }
    driver.step(Op::Tick(dice.below(4) as u32, dice.below(4) as u32));
}

#[test]
fn a_world_that_mispredicts_and_rolls_back_keeps_up_with_one_that_does_not() {
    const RING: usize = 4;
    for_each_seed(8, |seed| {
        let (mut steady, mut rolling, mut dice) = (Driver::default(), Driver::default(), Dice::seeded(!seed));
        let mut ring: [Checkpoint; RING] = Default::default();
        let (mut branch, batch) = (Checkpoint::default(), if seed % 4 == 0 { 400 } else { 10 });
        let input = |tick: usize| seed << 32 | tick as u64;
        for tick in 0..50 {
            rolling.save_to(&mut ring[tick % RING]);
            if dice.below(4) == 0 && !branch.model.records.is_empty() {
                rolling.return_to(&branch);
            }
            for _ in 0..dice.below(3) {
                play_tick(&mut rolling, dice.below(1 << 30) as u64, batch);
                rolling.step(Op::Draw);
                rolling.save_to(&mut branch);
            }
            let from = tick - dice.below(RING.min(tick + 1));
            rolling.return_to(&ring[from % RING]);
            for again in from..=tick {
                rolling.save_to(&mut ring[again % RING]);
                let first = rolling.world.query::<Entity>().iter().next().filter(|_| dice.below(2) == 0);
                first.into_iter().for_each(|entity| rolling.world.insert(entity, Sprite(1)).unwrap());
                play_tick(&mut rolling, input(again), batch);
                (0..dice.below(2)).for_each(|_| rolling.step(Op::Draw));
            }
            play_tick(&mut steady, input(tick), batch);

            // Each agrees with its own model on order and events, and each step checks the handles.
            steady.compare();
            rolling.compare();
            assert_eq!(steady.model.next_handle(), rolling.model.next_handle());
            let (checksum, snapshot, mut afresh) =
                (rolling.world.checksum().unwrap(), rolling.world.snapshot().unwrap(), new_world());
            afresh.restore(&snapshot).unwrap();
            assert_eq!([steady.world.checksum().unwrap(), afresh.checksum().unwrap()], [checksum; 2]);
            if tick % 10 == 9 {
                let diff = snapshot.diff(&steady.world.snapshot().unwrap());
                assert!(diff.is_empty(), "{diff}");
                let saves = [&mut steady, &mut rolling].map(|driver| crate::saved(&mut driver.world));
                assert!(saves[0] == saves[1], "equal states save as equal bytes");
            }
        }
    });
}

/// Two threads restore, compare and drop clones of a ring's snapshots, while the ring is refilled.
#[test]
fn snapshots_are_read_and_dropped_on_other_threads_while_their_world_goes_on() {
    fn check(checkpoints: Receiver<Checkpoint>, mut dice: Dice<'_>) {
        let (mut driver, mut kept) = (Driver::default(), Vec::<Checkpoint>::new());
        for checkpoint in checkpoints {
            driver.return_to(&checkpoint);
            driver.compare();
            assert!(checkpoint.snapshot.diff(&driver.world.snapshot().unwrap()).is_empty());
            kept.push(checkpoint);
            kept.retain(|_| dice.below(3) > 0);
        }
    }
    for_each_seed(3, |seed| {
        std::thread::scope(|threads| {
            let checkers = [1, 2].map(|number| {
                let (sender, receiver) = sync_channel(2);
                threads.spawn(move || check(receiver, Dice::seeded(seed + number)));
                sender
            });
            let (mut driver, mut dice) = (Driver::default(), Dice::seeded(seed));
            let mut ring: [Checkpoint; 5] = Default::default();
            ring.iter_mut().for_each(|checkpoint| driver.save_to(checkpoint));
            for tick in 0..60 {
                play_tick(&mut driver, seed << 32 | tick, 300);
                driver.save_to(&mut ring[dice.below(5)]);
                checkers[dice.below(2)].send(ring[dice.below(5)].clone()).unwrap();
                if dice.below(4) == 0 {
                    driver.return_to(&ring[dice.below(5)]);
                    driver.compare();
                }
            }
        });
        assert_eq!(token::alive(), 0);
    });
}

/// Runs until the `fault`th `Drop`, `Clone`, required value, hook, observer, command or system panics, restores, and goes on.
/// Says whether there was such a point.
fn run_with_fault(seed: u64, fault: u64) -> bool {
    let (mut driver, mut dice, mut checkpoint) =
        (Driver::default(), Dice::seeded(seed), Checkpoint::default());
    (0..30).for_each(|_| driver.step(Op::draw(&mut dice, &driver.model, 6)));
    driver.step(Op::Snapshot(0));
    driver.save_to(&mut checkpoint);
    set_fuse(Some(fault));
    let mut waiting = false;
    let survived = catch_fault(|| {
        for _ in 0..60 {
            // A removed value or a template is dropped by the caller, once the change has queued what it does.
            let op = Op::draw(&mut dice, &driver.model, 6);
            waiting = !driver.model.queue.is_empty()
                || matches!(
                    op,
                    Op::Direct(_, Change::Remove(..) | Change::Unrelate(..) | Change::Family(..))
                        | Op::Duplicate(..)
                );
            driver.step(op);
        }
    });
    set_fuse(None);
    if survived.is_none() {
        // Commands that were waiting before the operation may still be, as they would after any other.
        if waiting {
            let _ = driver.world.apply();
        }
        driver.return_to(&checkpoint);
        driver.compare();
        driver.compare_drops(checkpoint.model.tokens());
        (0..10).for_each(|_| driver.step(Op::draw(&mut dice, &driver.model, 6)));
        driver.compare();
    }
    drop((driver, checkpoint));
    assert_eq!(token::alive(), 0, "leaked after fault {fault}");
    survived.is_none()
}

#[test]
fn restore_mends_a_panic_at_every_point() {
    let mut faults = 0;
    for_each_seed(8, |seed| faults += (0..).take_while(|&fault| run_with_fault(seed, fault)).count());
    println!("{faults} faults injected");
    assert!(faults > 0);
}
