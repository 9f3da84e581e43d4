//! A tree as serde_json would have it, except that what JavaScript cannot hold as a number is a string.

use clutch::dynamic::Group;
use serde_json::{Value, json};

use super::node::{Label, Node};

const EXACT: u128 = 1 << 53;

impl Node {
    pub(crate) fn to_json(&self) -> Value {
        match *self {
            Self::Unit | Self::None => Value::Null,
            Self::Bool(value) => value.into(),
            Self::Unsigned(number) if number <= EXACT => (number as u64).into(),
            Self::Signed(number) if number.unsigned_abs() <= EXACT => (number as i64).into(),
            Self::Unsigned(number) => number.to_string().into(),
            Self::Signed(number) => number.to_string().into(),
            Self::F32(bits) => float(f32::from_bits(bits).into()),
            Self::F64(bits) => float(f64::from_bits(bits)),
            Self::Char(symbol) => symbol.to_string().into(),
            Self::Text(ref text, _) => text.as_str().into(),
            Self::Bytes(ref bytes, _) => bytes.as_slice().into(),
            Self::Entity(entity) => Self::Unsigned(entity.to_bits().into()).to_json(),
            Self::UnitVariant(name) => name.into(),
            Self::Some(ref inner) | Self::Newtype(ref inner) => inner.to_json(),
            Self::Variant(name, ref inner) => json!({ name: inner.to_json() }),
            Self::Group(Group::Struct | Group::Map | Group::HashMap, ref parts, _) => {
                parts.iter().map(entry).collect()
            }
            Self::Group(_, ref parts, _) => parts.iter().map(|part| item(part).to_json()).collect(),
            Self::Typed(ref value) => value.clone(),
        }
    }
}

fn float(number: f64) -> Value {
    if number.is_finite() { number.into() } else { number.to_string().into() }
}

fn entry(part: &(Label, Node)) -> (String, Value) {
    if let (Label::Field(name), value) = part {
        return ((*name).into(), value.to_json());
    }
    let (key, value) = key_and_value(part);
    let key = key.to_json();
    (key.as_str().map_or_else(|| key.to_string(), str::to_owned), value.to_json())
}

/// Those of a part of a map.
pub(super) fn key_and_value(part: &(Label, Node)) -> (&Node, &Node) {
    match part {
        (Label::Key(_, key), value) => (key, value),
        (_, Node::Group(_, pair, 2)) => (&pair[0].1, &pair[1].1),
        (_, other) => (&Node::Unit, other),
    }
}

/// What a part of a tuple, a list or a set holds.
pub(super) fn item(part: &(Label, Node)) -> &Node {
    match part {
        (Label::Key(_, item), _) => item,
        (_, item) => item,
    }
}
