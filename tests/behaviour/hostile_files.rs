//! Saves and tapes that are damaged, foreign, newer or made to mislead.

use cbor4ii::core::Value;
use clutch_tests::files::shape::*;
use clutch_tests::files::{TAPE_HEADER, number_bytes, save_body, seal_save, tape_of, tape_records};

use crate::*;

#[derive(Resource, Clone, Serialize, Deserialize)]
struct Tree(Vec<Tree>);

fn sample() -> World {
    #[system]
    fn read(_: EventReader<Ping>, _: Query<(), Changed<Health>>) {}
    let mut world = world_with([Schedule::new(Update, read)]);
    let entities = world.spawn_batch([(Health(1), Sparse(2)); 4]);
    world.despawn(entities[3]).and_then(|()| world.link(entities[1], entities[0])).unwrap();
    world.insert_resource(Tree(Vec::new()));
    world.send(Ping(3));
    world
}

/// The sample as version 1 saved it.
const VERSION_1: &[u8] = include_bytes!("../fixtures/small-save-v1.cbor");

/// A save with the value at each path of its body replaced, and its checksum mended.
fn edit(save: &[u8], version: u32, edits: Vec<(&str, Value)>) -> Vec<u8> {
    let mut body: Value = cbor4ii::serde::from_slice(save_body(save)).unwrap();
    for (path, value) in edits {
        *path.split('.').fold(&mut body, |value, step| match value {
            Value::Array(items) => &mut items[step.parse::<usize>().unwrap()],
            Value::Map(fields) => {
                &mut fields.iter_mut().find(|(key, _)| *key == Value::Text(step.into())).unwrap().1
            }
            _ => panic!("{path} leads nowhere"),
        }) = value;
    }
    seal_save(version, &cbor4ii::serde::to_vec(Vec::new(), &body).unwrap())
}

fn edited_v1(path: &str, value: Value) -> Vec<u8> {
    edit(VERSION_1, 1, vec![(path, value)])
}

/// The sample's save, with one value of its outline replaced.
fn edited(path: &str, value: Value) -> Vec<u8> {
    edit(&saved(&mut sample()), 2, vec![(&format!("1.{path}"), value)])
}

fn list(items: &[Value]) -> Value {
    Value::Array(items.to_vec())
}

/// A list of handles, each an index and a generation, with a run for each.
fn handles(entities: &[(u32, u32)]) -> Value {
    let (mut bytes, mut previous) = (Vec::new(), 0);
    for &(index, generation) in entities {
        let step = i64::from(index.wrapping_sub(std::mem::replace(&mut previous, index)) as i32);
        bytes.extend(
            [vec![0x40], number_bytes((step << 1 ^ step >> 63) as u64), number_bytes(generation.into())]
                .concat(),
        );
    }
    Value::Bytes(bytes)
}

fn entity(index: u64, generation: u64) -> Value {
    Value::Integer((generation << 32 | index).into())
}

#[track_caller]
fn assert_load_refused(file: &[u8], cause: &str) {
    let mut world = sample();
    world.spawn(A(0));
    let before = world.checksum().unwrap();
    assert_refused(world.load(file), &[cause]);
    assert_eq!(world.checksum().unwrap(), before);
}

#[test]
fn every_cut_and_every_damaged_byte_of_a_save_is_refused() {
    let save = saved(&mut sample());
    for at in (0..save.len()).step_by(if cfg!(miri) { 97 } else { 1 }) {
        assert_load_refused(&save[..at], "truncated");
        let mut damaged = save.clone();
        damaged[at] ^= 1 << (at % 8);
        assert_load_refused(&damaged, "");
    }
}

#[test]
fn every_damaged_byte_of_a_tape_is_refused() {
    let tape = tapes::record(Vec::new()).unwrap();
    for at in (0..tape.len()).step_by(if cfg!(miri) { 97 } else { 1 }) {
        let mut damaged = tape.clone();
        damaged[at] ^= 1 << (at % 8);
        assert!(Tape::read(&damaged[..]).is_err(), "byte {at}");
    }
}

#[test]
fn foreign_and_newer_files_are_told_apart() {
    let (save, tape) = (saved(&mut sample()), tapes::record(Vec::new()).unwrap());
    assert_load_refused(&tape, "not a clutch save");
    assert_load_refused(&seal_save(3, save_body(&save)), "version 3");
    assert_refused(sample().load(std::io::repeat(7)), &["not a clutch save"]);
    assert_refused(Tape::read(&save[..]), &["not a clutch tape"]);
    assert_refused(Tape::read(&b"clutch tape\0\x03\0\0\0"[..]), &["version 3", "upgrade"]);
    assert_refused(Tape::read(std::io::Read::chain(TAPE_HEADER, std::io::repeat(7))), &["corrupt"]);
}

#[test]
fn a_save_that_contradicts_itself_is_refused() {
    let (number, bytes) =
        (|number: u64| Value::Integer(number.into()), |bytes: &[u8]| Value::Bytes(bytes.into()));
    let fresh = |indices: &[u32]| handles(&Vec::from_iter(indices.iter().map(|&index| (index, 1))));
    let links = |parents: &[u32], children| {
        list(&[fresh(parents), list(&vec![number(1); parents.len()]), fresh(children)])
    };
    let cases = [
        ("tables.0.0", fresh(&[0, 0, 2]), "repeats the entity"),
        ("tables.0.0", fresh(&[0, 3_000_000_000, 2]), "3000000000"),
        ("tables.0.0", handles(&[(0, 1), (1, 0), (2, 1)]), "entity handles"),
        ("tables.0.0", bytes(&[0x02]), "entity handles"),
        ("tables.0.1", list(&[number(0), number(0)]), "columns of a table"),
        ("tables.0.1", list(&[number(7)]), "component that is not there"),
        ("tables.0.1", list(&[number(0), number(1)]), "twice"),
        ("free", handles(&[(2, 5)]), "repeats the entity"),
        ("components.0.0", number(99), "name that is not there"),
        ("components.1.0", number(0), "components are repeated"),
        ("components.0.1.0", number(0), "0 values for 3"),
        ("components.0.1.1", bytes(&[63]), "unknown or misplaced kind"),
        ("components.0.1.1", bytes(&[CHOICE, 1, CHOICE, 0]), "unknown or misplaced kind"),
        ("components.0.1.1", bytes(&[U32, U32]), "after the end of its shape"),
        ("components.0.1.1", bytes(&[U32 | NAMED, 99]), "name that is not there"),
        ("components.0.1.1", bytes(&[CHOICE, 1, U32]), "does not offer"),
        ("components.0.1.2", number(1 << 40), "outside the file"),
        ("components.0.1.3", number(6), "overlap"),
        ("components.0.1.3", number(2), "past its end"),
        ("components.0.2", bytes(&[3, 1, 99]), "change ticks"),
        ("components.0.2", bytes(&[2, 1, 1]), "change ticks"),
        ("components.0.2", bytes(&[3, 1, 1, 1]), "change ticks"),
        ("components.1.3", fresh(&[3, 1, 2]), "not alive"),
        ("components.1.3", fresh(&[1, 1, 2]), "repeats entity"),
        ("hierarchy", links(&[0, 1, 2], &[1, 2, 0]), "cycle"),
        ("hierarchy", links(&[0], &[0]), "cycle"),
        ("hierarchy", links(&[0, 1], &[2, 2]), "twice"),
        ("hierarchy.1.0", number(u32::MAX.into()), "counts of its parents and children"),
        ("resources.0.1.0", number(2), "2 values where one belongs"),
        ("resources.0.1.1", bytes(&[SEQ; 100_000]), "nested too deeply"),
        ("channels.0.3", number(9), "positions"),
        ("channels.0.6.0", number(1 << 30), "more values of `Health` than their length allows"),
        ("systems.0.5.0.2", number(9), "cursors"),
        ("names.0", Value::Text("n".repeat(1025)), "over 1024 bytes"),
        ("setup", Value::Null, "no set-up"),
    ];
    cases.into_iter().for_each(|(path, value, cause)| assert_load_refused(&edited(path, value), cause));
}

#[test]
fn a_version_1_save_that_contradicts_itself_is_refused() {
    assert!(sample().load(VERSION_1).unwrap().exact());
    let family = |parent, child| list(&[entity(parent, 1), list(&[entity(child, 1)])]);
    let cases = [
        ("tables.0.entities.1", entity(0, 1), "repeats the entity"),
        ("tables.0.entities.1", entity(3_000_000_000, 1), "3000000000"),
        ("tables.0.entities.1", entity(1, 0), "entity handle"),
        ("free.0", entity(2, 5), "repeats the entity"),
        ("tables.0.columns.0.values", list(&[]), "0 values for 3"),
        ("tables.0.columns.0.ticks.0.1", Value::Integer(9999), "change ticks"),
        ("sparse.0.entities.0", entity(3, 1), "not alive"),
        ("sparse.0.entities.0", entity(1, 1), "repeats entity"),
        ("sparse.0.columns.0.name", Value::Text("Health".into()), "twice"),
        ("children", list(&[family(0, 1), family(1, 2), family(2, 0)]), "cycle"),
        ("children", list(&[family(0, 0)]), "cycle"),
        ("children", list(&[family(0, 2), family(1, 2)]), "twice"),
        ("channels.0.window", Value::Integer(9), "positions"),
        ("systems.0.cursors.0.2", Value::Integer(9), "cursors"),
        ("tick", Value::Integer(u64::MAX.into()), "tick"),
        ("sessions", list(&[Value::Integer(5)]), "generations"),
        ("resources.0.1", Value::Bytes(vec![0x81; 100_000]), "nested too deeply"),
        ("resources.0.1", Value::Bytes([0x9b].into_iter().chain([0x7f; 8]).collect()), "Tree"),
    ];
    cases.into_iter().for_each(|(path, value, cause)| assert_load_refused(&edited_v1(path, value), cause));
    assert_load_refused(&seal_save(1, b"\xa1\x64free\x9b\x00\xff\xff\xff\xff\xff\xff\xff"), "corrupt");
    assert_load_refused(&[&seal_save(1, b"")[..19], &[0x7f; 8]].concat(), "truncated");
}

#[test]
fn a_tape_that_contradicts_itself_is_refused() {
    let bytes = tapes::record(Vec::new()).unwrap();
    let records = tape_records(&bytes);
    let without = |at: usize| Tape::read(&tape_of([&records[..at], &records[at + 1..]].concat())[..]);
    assert_refused(without(0), &["starting state"]);
    let places = |kind| Vec::from_iter((0..records.len()).filter(|&at| records[at].0 == kind));
    assert_refused(without(places(2)[1]), &["tick 4 where tick 3 belongs"]);
    assert_refused(without(*places(5).last().unwrap()), &["has not stored"]);
    assert_refused(Tape::read(&tape_of([records[0], (5, &[b'n'; 1025])])[..]), &["over 1024 bytes"]);
    assert_refused(without(records.len() - 2), &["tick 12 where tick 11 belongs"]);
    assert_refused(Tape::read(&[&bytes[..], &[0, 1]].concat()[..]), &["after the end"]);
    assert_refused(Tape::read(&tape_of([(1, &edited("free", handles(&[(0, 1)]))[..])])[..]), &["repeats"]);
}

#[test]
fn a_slot_whose_generations_run_out_is_retired() {
    let mut world = sample();
    assert!(!world.load(&edited("free", handles(&[(3, u32::MAX)]))[..]).unwrap().exact());
    let (start, last) = (world.snapshot().unwrap(), world.spawn(()));
    world.despawn(last).unwrap();
    let save = saved(&mut world);
    assert!(world.load(&save[..]).unwrap().exact());
    assert_eq!(
        (last.generation(), world.spawn(()).index(), world.contains(last), world.len()),
        (u32::MAX, 4, false, 4)
    );
    world.restore(&start).unwrap();
    assert_eq!(world.spawn(()), last);
}

#[test]
fn a_save_whose_edges_dangle_or_break_their_options_is_refused() {
    #[derive(Relation, Clone, Serialize, Deserialize)]
    #[relation(exclusive, acyclic)]
    struct Serves;
    #[derive(Relation, Clone, Serialize, Deserialize)]
    #[relation(symmetric)]
    struct Trades;

    let mut world = World::new();
    let [a, b, c] = [0, 1, 2].map(|number| world.spawn(A(number)));
    for (source, target) in [(a, b), (b, c)] {
        world.relate(source, Serves, target).and_then(|()| world.relate(source, Trades, target)).unwrap();
    }
    let (save, before) = (saved(&mut world), world.checksum().unwrap());
    for (path, ends, cause) in [
        ("0.3", &[(1, 1), (9, 1)][..], "9v1"),
        ("0.3", &[(1, 1), (2, 2)], "2v2"),
        ("0.2", &[(0, 1)], "disagree"),
        ("0.2", &[(0, 1), (0, 1)], "is `exclusive`, but has the edges 0v1 to 1v1 and 0v1 to 2v1"),
        ("0.3", &[(1, 1), (0, 1)], "is `acyclic`"),
        ("0.3", &[(1, 1), (1, 1)], "is `acyclic`"),
        ("1.3", &[(1, 1), (0, 1)], "between 1v1 and 0v1 twice"),
    ] {
        let file = edit(&save, 2, vec![(&format!("1.relations.{path}"), handles(ends))]);
        assert_refused(world.load(&file[..]), &[cause]);
        assert_eq!(world.checksum().unwrap(), before);
    }
}
