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

#[test]
fn a_save_with_relations_loads_exactly_and_their_digests_are_pinned() {
    #[derive(Relation, Clone, Debug, PartialEq, Hash, serde::Serialize, serde::Deserialize)]
    struct Owes(u32);
    #[derive(Relation, Clone, Hash, serde::Serialize, serde::Deserialize)]
    #[relation(symmetric)]
    struct Allied;
    #[derive(Relation, Clone, Hash, serde::Serialize, serde::Deserialize)]
    #[relation(exclusive, acyclic, cascade)]
    struct Serves;
    let mut built = World::new();
    let all = built.spawn_batch([(); 12]);
    for at in (1..12).rev() {
        built.relate(all[at], Owes(at as u32), all[at % 2]).unwrap();
        built.relate(all[at * 5 % 12], Allied, all[at]).unwrap();
        built.relate(all[at], Serves, all[at / 3]).unwrap();
    }
    built.despawn(all[2]).unwrap();
    let mut loaded = World::new();
    loaded.register_relation::<Owes>();
    loaded.register_relation::<Allied>();
    loaded.register_relation::<Serves>();
    assert!(loaded.load(&include_bytes!("../fixtures/relations-save-v2.cbor")[..]).unwrap().exact());
    let mut hasher = WorldHasher::new();
    hasher.register_hashed_relation::<Owes>().register_hashed_relation::<Allied>();
    hasher.register_hashed_relation::<Serves>();
    for world in [&mut built, &mut loaded] {
        assert!(world.relations::<Owes>().sources(all[1]).eq([11, 9, 5, 3, 1].map(|at| all[at])));
        assert_eq!(
            (world.checksum().unwrap(), hasher.hash(world)),
            (0x5f3b_28cf_12d5_5566, 0x37cb_4fee_c5ce_17f9)
        );
    }
}
