//! Few bytes that stand for much are refused, or read in memory that their length bounds.

use clutch_tests::counting::measure;
use clutch_tests::files::shape::*;
use clutch_tests::files::{input_with_value, number_bytes, save_body, seal_save};
use serde_json::Value;

use crate::*;

/// Decodes one command as a `T`, and gives the outcome and the memory used for each byte of input.
fn decode<T: Data>(names: &[&str], shape: &[u8], value: &[u8]) -> (Result<(), clutch::Error>, usize) {
    let (mut world, input) = (World::new(), input_with_value("Holds", names, shape, value));
    world.register_input::<Holds<T>>();
    let (outcome, usage) = measure(|| world.decode_input(&input).map(drop));
    (outcome, usage.peak as usize / input.len())
}

#[track_caller]
fn assert_too_much<T: Data>(names: &[&str], shape: &[u8], value: &[u8]) {
    let (outcome, memory) = decode::<T>(names, shape, value);
    assert_refused(outcome, &["Holds", "more than its length allows"]);
    assert!(memory < 1000, "{memory} bytes for each byte");
}

#[test]
fn values_that_take_no_bytes_are_paid_for() {
    assert_too_much::<Vec<()>>(&[], &[SEQ, UNIT], &number_bytes(u64::MAX));
    assert_too_much::<Value>(&[], &[SEQ, UNIT], &number_bytes(1000));
    let many = [vec![100], vec![100; 100]].concat();
    assert_too_much::<Value>(&[], &[SEQ, SEQ, UNIT], &many);
    let wide = [&[SEQ, TUPLE], &number_bytes(10_000)[..], &[UNIT; 10_000]].concat();
    assert_too_much::<Value>(&[], &wide, &[&number_bytes(10_000)[..], &[0; 10_000]].concat());
}

#[test]
fn a_long_name_is_paid_for_each_time_that_it_is_used() {
    let (name, values) = ("n".repeat(100_000), [&number_bytes(10_000)[..], &[0; 10_000]].concat());
    assert_too_much::<Value>(&[&name], &[SEQ, STRUCT, 1, U8 | NAMED, 0], &values);
    assert_too_much::<Value>(&[&name], &[SEQ, ENUM, CHOICE, 1, ABSENT | NAMED, 0], &values);
}

#[test]
fn a_type_that_is_an_option_of_itself_stops() {
    data! { struct Endless(Option<Box<Endless>>); }
    assert_refused(decode::<Endless>(&[], &[U8], &[1]).0, &["nested too deeply"]);
    assert_refused(
        decode::<Endless>(&[], &[[SOME; 384].as_slice(), &[U8]].concat(), &[1; 32]).0,
        &["nested too deeply"],
    );
}

#[test]
fn scalars_that_are_out_of_range_are_refused() {
    assert_refused(decode::<bool>(&[], &[BOOL], &[2]).0, &["out of range"]);
    assert_refused(decode::<char>(&[], &[CHAR], &number_bytes(0xd800)).0, &["out of range"]);
    assert_refused(decode::<u64>(&[], &[U32], &number_bytes(1 << 32)).0, &["out of range"]);
    assert_refused(decode::<String>(&[], &[STR], &[1, 0xff]).0, &["UTF-8"]);
    assert_refused(decode::<()>(&[], &[UNIT], &[0]).0, &["followed by bytes"]);
}

#[test]
fn the_longest_runs_of_handles_load_in_memory_that_their_length_bounds() {
    use cbor4ii::core::Value::{Array, Bytes, Map, Text};
    let mut body = cbor4ii::serde::from_slice(save_body(&saved(&mut World::new()))).unwrap();
    let Array(parts) = &mut body else { panic!("the body is an array") };
    let Map(fields) = &mut parts[1] else { panic!("the outline is a map") };
    let (_, free) = fields.iter_mut().find(|(key, _)| *key == Text("free".into())).unwrap();
    *free = Bytes([vec![31, 0], [31, 2].repeat(9999)].concat());
    let file = seal_save(2, &cbor4ii::serde::to_vec(Vec::new(), &body).unwrap());

    let mut world = World::new();
    let (loaded, usage) = measure(|| world.load(&file[..]));
    assert!(loaded.is_ok() && usage.peak < 600 * file.len() as isize, "{loaded:?} {usage:?}");
    assert_eq!(world.spawn(()).index(), 319_999);
}
