//! What is written can be read: a value loads as it was saved, or the write is refused by name.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde::ser::{SerializeSeq, SerializeStruct};
use serde::{Deserialize, Deserializer, Serializer};
use serde_json::json;

use crate::awkward::Layers;
use crate::*;

fn input_of<T: Data>(values: &[T]) -> TickInput {
    let mut input = TickInput::new();
    for (slot, value) in (0..).zip(values) {
        input.join(SessionId::new(slot));
        input.push(SessionId::new(slot), Holds(value.clone()));
    }
    input
}

fn commands<T: Data>(input: &TickInput) -> Vec<T> {
    input.batch::<Holds<T>>().iter().map(|command| command.value.0.clone()).collect()
}

/// The values come back equal from a save, an encoded input and a tape, together and each alone.
#[track_caller]
pub fn assert_survive<T: Data>(values: &[T]) {
    for values in values.chunks(1).chain([values]) {
        let file = try_save(&mut holding(values)).unwrap_or_else(|error| panic!("{values:?}: {error}"));
        assert_eq!(load_as(&file).unwrap(), (values.to_vec(), true));

        let (mut world, input, mut bytes) = (World::new(), input_of(values), Vec::new());
        world.register_input::<Holds<T>>();
        world.encode_input(&input, &mut bytes).unwrap();
        assert_eq!(commands::<T>(&world.decode_input(&bytes).unwrap()), values);

        let mut recorder = Recorder::new(Vec::new(), &mut world).unwrap();
        recorder.tick(&mut world, &input).unwrap();
        let tape = Tape::read(&recorder.finish().unwrap()[..]).unwrap();
        assert_eq!(commands::<T>(&tape.input(0).unwrap()), values);
    }
}

/// Every way of writing refuses the values by name, and writes nothing. serde_json loses the last too.
#[track_caller]
fn assert_not_written<T: Data>(values: &[T], cause: &str) {
    let json = serde_json::to_string(&values.last()).and_then(|text| serde_json::from_str::<T>(&text));
    assert!(json.is_err(), "serde_json can hold it");
    let (words, mut out) = (["Holds", cause], Vec::new());
    assert_refused(holding(values).save(&mut out), &words);
    assert_refused(holding(values).snapshot().unwrap().save(&mut out), &words);
    assert_refused(Recorder::new(&mut out, &mut holding(values)), &words);
    assert_refused(World::new().encode_input(&input_of(values), &mut out), &words);
    assert!(out.is_empty());
}

#[test]
fn units_and_nulls_load() {
    data! {
        #[serde(untagged)] enum Goal { Idle, Cell(u32) }
        struct Unit;
        struct Empty {}
        #[serde(tag = "kind")] enum Tagged { Bare, Unit(Unit), Empty(Empty) }
    }
    assert_survive(&[Goal::Idle, Goal::Cell(0)]);
    assert_survive(&[json!(null), json!([null, {"a": null}, [], {}]), json!(u64::MAX), json!(-0.5)]);
    assert_survive(&[Tagged::Bare, Tagged::Unit(Unit), Tagged::Empty(Empty {})]);
    assert_survive(&[vec![(); 100_000], Vec::new()]);
    assert_survive(&[vec![(Unit, Empty {}, [0_u8; 0]); 5000]]);
}

#[test]
fn nested_options_load_even_through_a_buffer() {
    data! { #[serde(tag = "kind")] enum Tagged { Has { a: Option<Option<u8>>, b: Option<Option<()>> } } }
    assert_survive(&[None, Some(None), Some(Some(None)), Some(Some(Some(())))]);
    assert_survive(
        &[(None, None), (Some(None), Some(None)), (Some(Some(1)), Some(Some(())))]
            .map(|(a, b)| Tagged::Has { a, b }),
    );
}

#[test]
fn types_with_two_forms_load_inside_every_container() {
    data! {
        struct Both { layers: Layers, hosts: BTreeMap<Ipv4Addr, Option<Layers>> }
        #[serde(tag = "kind")] enum Internal { Fields { both: Both }, Newtype(Both) }
        #[serde(tag = "t", content = "c")] enum Adjacent { Fields { both: Both }, Newtype(Layers) }
        #[serde(untagged)] enum Untagged { Flags(Layers), Number(u8), Both(Both) }
        struct Flat { own: Layers, #[serde(flatten)] both: Both }
    }
    let both = || Both { layers: Layers::all(), hosts: [(Ipv4Addr::LOCALHOST, Some(Layers::AIR))].into() };
    assert_survive(&[Internal::Fields { both: both() }, Internal::Newtype(both())]);
    assert_survive(&[Adjacent::Fields { both: both() }, Adjacent::Newtype(Layers::AIR)]);
    // In their compact forms the first two would be the same number.
    assert_survive(&[Untagged::Flags(Layers::AIR), Untagged::Number(2), Untagged::Both(both())]);
    assert_survive(&[Flat { own: Layers::WATER, both: both() }]);
    assert_survive(&[[(); 20].map(|()| Internal::Newtype(both()))]);
}

/// A number whose readable form keeps only its whole part.
#[derive(Clone, Debug, PartialEq)]
struct Rounded(f32);

impl Serialize for Rounded {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let number = if serializer.is_human_readable() { self.0.trunc() } else { self.0 };
        number.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Rounded {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        f32::deserialize(deserializer).map(Self)
    }
}

#[test]
fn the_readable_form_is_used_only_where_it_is_needed() {
    data! { #[serde(tag = "kind")] enum Shape { Ball { layers: Layers } } }
    assert_survive(&[(Rounded(0.5), Shape::Ball { layers: Layers::AIR })]);
}

#[test]
fn a_compact_form_that_is_exact_is_kept_inside_a_buffer() {
    data! { #[serde(tag = "kind")] enum Shape { Ball { radius: Rounded } } }
    assert_survive(&[Shape::Ball { radius: Rounded(0.5) }]);
}

#[test]
fn wide_integers_and_keys_of_any_kind_load() {
    data! {
        #[serde(tag = "t", content = "c")] enum Adjacent { Wide(u128, i128) }
        #[serde(tag = "kind")] enum Internal { Table { cells: BTreeMap<i64, u8> } }
        #[serde(untagged)] enum Untagged { Numbers(BTreeMap<u32, u8>), Texts(BTreeMap<String, u8>) }
        struct Inner { cells: BTreeMap<u16, u8> }
        struct Flat { wide: u128, #[serde(flatten)] inner: Inner }
        struct FlatKeys { #[serde(flatten)] cells: BTreeMap<u32, u8> }
    }
    assert_survive(&[Adjacent::Wide(u128::MAX, i128::MIN), Adjacent::Wide(1, -1)]);
    assert_survive(&[Internal::Table { cells: [(i64::MIN, 1), (5, 2)].into() }]);
    assert_survive(&[Untagged::Numbers([(1, 1)].into()), Untagged::Texts([("1".into(), 1)].into())]);
    assert_survive(&[Flat { wide: u128::MAX, inner: Inner { cells: [(9, 9)].into() } }]);
    assert_survive(&[FlatKeys { cells: [(7, 7)].into() }]);
    assert_survive(&[BTreeMap::from([((u128::MAX, Some('x')), ()), ((0, None), ())])]);
}

#[test]
fn a_wide_integer_that_serde_cannot_buffer_is_refused() {
    data! { #[serde(tag = "kind")] enum Internal { Narrow, Wide { amount: u128 } } }
    assert_not_written(&[Internal::Narrow, Internal::Wide { amount: u128::MAX }], "u128");
}

#[test]
fn a_value_that_its_own_type_refuses_is_not_written() {
    data! { #[serde(try_from = "u8")] struct Percent(u8); }
    impl TryFrom<u8> for Percent {
        type Error = &'static str;
        fn try_from(number: u8) -> Result<Self, Self::Error> {
            if number <= 100 { Ok(Self(number)) } else { Err("over a hundred") }
        }
    }
    assert_not_written(
        &Vec::from_iter((0..1000).map(|row| Percent(100 + u8::from(row == 999)))),
        "over a hundred",
    );
}

#[test]
fn deep_values_load_up_to_the_limit() {
    data! {
        struct Chain { next: Option<Box<Chain>> }
        #[serde(tag = "kind")] enum Tagged { End, Link { next: Box<Tagged> } }
    }
    let chain = |links| (1..links).fold(Chain { next: None }, |rest, _| Chain { next: Some(Box::new(rest)) });
    assert_survive(&[chain(100), chain(192)]);
    assert_not_written(&[chain(193)], "nested too deeply");
    assert_survive(&[(0..127).fold(Tagged::End, |rest, _| Tagged::Link { next: Box::new(rest) })]);
    assert_survive(&[(0..300).fold(json!(1), |rest, _| json!([rest]))]);
}

/// Is written as `W` and read as `R`, which must convert to each other.
macro_rules! lopsided {
    ($name:ident($read:ty), |$value:ident, $serializer:ident| $write:expr) => {
        #[derive(Clone, Debug, PartialEq, Deserialize)]
        struct $name($read);

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, $serializer: S) -> Result<S::Ok, S::Error> {
                let $value = &self.0;
                $write
            }
        }
    };
}

#[test]
fn a_type_may_read_otherwise_than_it_writes_as_far_as_json_allows() {
    data! { enum Side { Left, Step(u8) } struct Point { x: u8 } }
    lopsided!(VariantAsText(String), |_text, out| out.serialize_unit_variant("", 0, "Left"));
    lopsided!(TextAsVariant(Side), |_side, out| out.serialize_str("Left"));
    lopsided!(MapAsVariant(Side), |_side, out| out.collect_map([("Step", 1)]));
    lopsided!(MapAsStruct(Point), |point, out| out.collect_map([("x", point.x)]));
    lopsided!(BytesAsList(Vec<u8>), |bytes, out| out.serialize_bytes(bytes));
    lopsided!(PlainAsOption(Option<u8>), |option, out| out.serialize_u8(option.unwrap()));
    lopsided!(OptionAsPlain(Side), |side, out| out.serialize_some(side));
    lopsided!(NumbersAsTexts(BTreeMap<String, u8>), |_map, out| out.collect_map([(-5, 1)]));
    lopsided!(TextsAsNumbers(BTreeMap<i8, u8>), |_map, out| out.collect_map([("-5", 1)]));
    assert_survive(&[VariantAsText("Left".into())]);
    assert_survive(&[TextAsVariant(Side::Left)]);
    assert_survive(&[MapAsVariant(Side::Step(1))]);
    assert_survive(&[MapAsStruct(Point { x: 3 })]);
    assert_survive(&[BytesAsList(vec![1, 2])]);
    assert_survive(&[PlainAsOption(Some(1))]);
    assert_survive(&[OptionAsPlain(Side::Step(2))]);
    assert_survive(&[NumbersAsTexts([("-5".into(), 1)].into())]);
    assert_survive(&[TextsAsNumbers([(-5, 1)].into())]);
}

#[test]
fn lengths_that_are_unknown_or_wrong_and_fields_that_vary_are_written_as_they_are() {
    lopsided!(Unknown(Vec<u16>), |list, out| out.collect_seq(list.iter().filter(|_| true)));
    lopsided!(Wrong(Vec<u16>), |list, out| {
        let mut seq = out.serialize_seq(Some(200))?;
        list.iter().try_for_each(|item| seq.serialize_element(item))?;
        seq.end()
    });
    lopsided!(Varying(BTreeMap<String, u8>), |map, out| {
        let mut fields = out.serialize_struct("", map.len())?;
        for name in ["a", "b", "c"].into_iter().filter(|&name| map.contains_key(name)) {
            fields.serialize_field(name, &map[name])?;
        }
        fields.end()
    });
    assert_survive(&[0, 1, 300].map(|len| Unknown((0..len).collect())));
    assert_survive(&[0, 1, 300].map(|len| Wrong((0..len).collect())));
    assert_survive(
        &["b", "", "abc", "ac"].map(|names| Varying(names.chars().map(|name| (name.into(), 1)).collect())),
    );
}

#[test]
fn raw_json_loads() {
    #[derive(Resource, Serialize, Deserialize)]
    struct Raw(Box<serde_json::value::RawValue>);
    let mut world = World::new();
    world.insert_resource(Raw(serde_json::from_str("[1, {}]").unwrap()));
    let file = saved(&mut world);
    assert!(world.load(&file[..]).unwrap().exact());
    assert_eq!(world.resource::<Raw>().unwrap().0.get(), "[1, {}]");
}

#[test]
fn a_serialize_that_never_gives_the_same_is_refused() {
    static CALLS: AtomicUsize = AtomicUsize::new(1);
    lopsided!(Growing(()), |_unit, out| {
        let mut fields = out.serialize_struct("", 0)?;
        (0..CALLS.fetch_add(1, Relaxed)).try_for_each(|_| fields.serialize_field("a", &0))?;
        fields.end()
    });
    assert_refused(try_save(&mut holding(&[Growing(()), Growing(())])), &["Growing", "each time"]);
}
