//! What earlier releases stored must keep its meaning. The fixtures are never regenerated.

use clutch::prelude::*;
use clutch_tests::{scenario, siege};

#[test]
#[cfg_attr(miri, ignore = "too slow")]
fn the_digests_of_the_scenario_are_pinned() {
    assert_eq!(scenario::play(None).unwrap().0, include_str!("../fixtures/digests-v1.txt"));
}

#[test]
fn a_version_1_save_loads_whole() {
    let mut world = scenario::new_world().unwrap();
    let loaded = world.load(&include_bytes!("../fixtures/save-v1.cbor")[..]).unwrap();
    assert!(loaded.exact() && loaded.dropped().is_empty(), "{loaded:?}");
    assert!(
        include_str!("../fixtures/digests-v1.txt")
            .contains(&format!("120 {:016x}", world.checksum().unwrap()))
    );
}

#[test]
fn a_version_1_save_is_plain_cbor() {
    use cbor4ii::core::Value::{self, Array, Bytes, Integer, Text};
    let file: Value = cbor4ii::serde::from_slice(include_bytes!("../fixtures/save-v1.cbor")).unwrap();
    assert!(
        matches!(&file, Array(parts) if matches!(&parts[..], [Text(_), Integer(1), Bytes(_), Integer(_)]))
    );
}

#[test]
#[cfg_attr(miri, ignore = "too slow")]
fn a_version_1_tape_verifies() {
    let (tape, mut world) = (
        Tape::read(&include_bytes!("../fixtures/tape-v1.tape")[..]).unwrap(),
        scenario::new_world().unwrap(),
    );
    assert_eq!((tape.ticks(), tape.is_finished()), (20..60, true));
    tape.verify(&mut world).unwrap();
    tape.seek(&mut world, 50).unwrap();
}

#[test]
#[cfg_attr(miri, ignore = "too slow")]
fn the_digests_of_the_siege_are_pinned_and_its_save_loads_exactly() {
    let pinned = include_str!("../fixtures/siege-digests-v1.txt");
    assert_eq!(siege::play(None).unwrap().0, pinned);
    let mut world = siege::new_world([0, 1, 2]).unwrap();
    world.load_exact(&include_bytes!("../fixtures/siege-save-v2.cbor")[..]).unwrap();
    assert!(pinned.ends_with(&format!("{:016x}\n", world.checksum().unwrap())));
}
