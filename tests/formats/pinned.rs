//! Files that hold awkward types must keep their meaning. The fixtures are never regenerated.

use clutch::prelude::*;

use crate::awkward::{self, new_world, run_to, world_at};

#[track_caller]
fn assert_same(a: &mut World, b: &mut World) {
    let diff = a.snapshot().unwrap().diff(&b.snapshot().unwrap());
    assert!(diff.is_empty(), "{diff}");
    assert_eq!(a.checksum().unwrap(), b.checksum().unwrap());
}

/// The save must hold the game at tick 27, and go on from there as the game does.
fn assert_resumes(save: &[u8]) {
    let mut world = new_world();
    let loaded = world.load(save).unwrap();
    assert!(loaded.exact() && loaded.dropped().is_empty(), "{loaded:?}");
    assert_same(&mut world, &mut world_at(27));
    run_to(&mut world, 50);
    assert_same(&mut world, &mut world_at(50));
}

/// The tape must be what `awkward::record` records, and a new one must be able to go on from it.
fn assert_replays(tape: &[u8]) {
    let (tape, mut world) = (Tape::read(tape).unwrap(), new_world());
    assert_eq!((tape.ticks(), tape.is_finished()), (10..40, true));
    tape.verify(&mut world).unwrap();
    assert_same(&mut world, &mut world_at(40));
    tape.seek(&mut world, 35).unwrap();

    let mut recorder = Recorder::new(Vec::new(), &mut world).unwrap();
    (35..40).for_each(|tick| recorder.tick(&mut world, &tape.input(tick).unwrap()).unwrap());
    (40..50).for_each(|tick| recorder.tick(&mut world, &awkward::input(tick)).unwrap());
    let (sequel, mut world) = (Tape::read(&recorder.finish().unwrap()[..]).unwrap(), new_world());
    sequel.verify(&mut world).unwrap();
    assert_same(&mut world, &mut world_at(50));
}

#[test]
fn a_version_1_save_opens_and_resumes() {
    assert_resumes(include_bytes!("../fixtures/awkward-save-v1.cbor"));
}

#[test]
fn a_version_1_tape_verifies_and_resumes() {
    assert_replays(include_bytes!("../fixtures/awkward-tape-v1.tape"));
}

#[test]
fn a_version_2_save_opens_and_resumes() {
    let save = include_bytes!("../fixtures/awkward-save-v2.cbor");
    assert_resumes(save);
    new_world().load_exact(&save[..]).unwrap();
}

#[test]
fn a_version_2_tape_verifies_and_resumes() {
    assert_replays(include_bytes!("../fixtures/awkward-tape-v2.tape"));
}

#[test]
fn a_new_tape_verifies_and_resumes() {
    assert_replays(&awkward::record());
}
