//! A rapier world rolls back, loads and replays like any other state.

use clutch::prelude::*;
use clutch_physics::{Kick, new_world, pile_of};

const BODIES: u32 = 90;
const TICKS: u64 = 120;

/// A kick in every few ticks. Each `variant` gives other kicks.
fn input(tick: u64, variant: u64) -> TickInput {
    let (mut input, player) = (TickInput::new(), SessionId::new(0));
    let place = ((tick * 7 + variant * 13) % u64::from(BODIES)) as usize;
    input.join(player);
    match (tick + variant) % 12 {
        0 | 4 => input.push(player, Kick::Up(place)),
        8 => input.push(player, Kick::Away(place)),
        _ => {}
    }
    input
}

/// The checksum after a tick.
fn tick(world: &mut World, variant: u64) -> u64 {
    world.tick(&input(world.current_tick(), variant)).unwrap();
    world.checksum().unwrap()
}

#[test]
fn a_world_that_keeps_guessing_wrong_ends_as_one_that_never_does() {
    let (mut straight, mut guessing) = (pile_of(BODIES).unwrap(), pile_of(BODIES).unwrap());
    for round in 0..TICKS / 6 {
        let confirmed = guessing.snapshot().unwrap();
        let guessed = [(); 6].map(|()| tick(&mut guessing, 1 + round % 4));
        guessing.restore(&confirmed).unwrap();
        let expected = [(); 6].map(|()| tick(&mut straight, 0));
        assert_ne!(guessed, expected, "the guess of round {round} changed nothing");
        assert_eq!([(); 6].map(|()| tick(&mut guessing, 0)), expected, "round {round}");
    }
}

#[test]
fn it_passes_a_sync_test_through_saves() {
    let (mut world, mut sync_test) = (pile_of(BODIES).unwrap(), SyncTest::new(3).through_saves(new_world));
    for tick in 0..TICKS {
        sync_test.tick(&mut world, &input(tick, 0)).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
fn a_save_of_any_tick_goes_on_alike_in_a_fresh_world() {
    let mut world = pile_of(BODIES).unwrap();
    let (mut saves, mut checksums) = (Vec::new(), Vec::new());
    for _ in 0..TICKS {
        let mut save = Vec::new();
        world.save(&mut save).unwrap();
        saves.push(save);
        checksums.push(tick(&mut world, 0));
    }
    for (start, (save, expected)) in saves.iter().zip(checksums.windows(4)).enumerate() {
        let mut loaded = new_world().unwrap();
        assert!(loaded.load(&save[..]).unwrap().exact(), "the save of tick {start}");
        assert_eq!([(); 4].map(|()| tick(&mut loaded, 0)), expected, "from tick {start}");
    }
}

#[test]
fn its_tape_replays() {
    let mut world = pile_of(BODIES).unwrap();
    let mut recorder = Recorder::new(Vec::new(), &mut world).unwrap();
    (0..TICKS).for_each(|tick| recorder.tick(&mut world, &input(tick, 0)).unwrap());
    let (tape, mut replayed) = (Tape::read(&recorder.finish().unwrap()[..]).unwrap(), new_world().unwrap());
    tape.verify(&mut replayed).unwrap();
    assert_eq!(replayed.checksum().unwrap(), world.checksum().unwrap());
}
