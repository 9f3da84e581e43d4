//! Changing one part of a value. The whole is written again with the new part, and its type decides whether that fits.

use clutch::dynamic::{Contents, Group, ValueEncoder};
use clutch::{Error, World};
use serde::de::IgnoredAny;
use serde::ser::{SerializeStruct, SerializeTuple};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::field::{Field, Owner, parse_entity};
use super::json::{item, key_and_value};
use super::node::{Label, Node, Window};
use super::path::Step;

/// Sets a field to what the user has typed. After an error nothing has changed.
pub(crate) fn edit(world: &mut World, field: &Field, text: &str) -> Result<(), Error> {
    let is_gone = || Error::other(format!("`{}` is no longer there", field.path.text));
    let old = field.whole(Contents::of(world)).ok_or_else(is_gone)?;
    field.path.walk(old, &mut |_| {})?;
    let mut whole = Edited(Node::of(old, Window::WHOLE)?);
    let part = find(&mut whole.0, &field.path.steps).ok_or_else(is_gone)?;
    let (was_empty, typed) = (*part == Node::None, parse_like(part, text));
    let mut rewrite = |part: Node| {
        *find(&mut whole.0, &field.path.steps).ok_or_else(is_gone)? = part;
        let mut encoder = ValueEncoder::new();
        let (shape, bytes) = encoder.encode(&whole, None)?;
        field.path.ty.decode(shape, bytes)
    };
    let value = match typed.and_then(&mut rewrite) {
        // An empty option does not tell what it could hold, so `123` may be meant as text.
        Err(error) if was_empty => rewrite(Node::Text(text.into(), text.len())).map_err(|_| error)?,
        outcome => outcome?,
    };
    match field.owner {
        Owner::Entity(entity) => value.write_component(world, entity),
        Owner::World => value.write_resource(world),
        Owner::Edge(source, target) => value.write_edge(world, source, target),
    }
}

fn find<'n>(node: &'n mut Node, steps: &[Step]) -> Option<&'n mut Node> {
    let Some((step, rest)) = steps.split_first() else { return Some(node) };
    match node {
        Node::Some(inner) | Node::Variant(_, inner) => find(inner, steps),
        Node::Newtype(inner) if step.text == ".0" => find(inner, rest),
        Node::Group(_, parts, _) => {
            find(&mut parts.iter_mut().find(|(label, _)| label.step() == step.text)?.1, rest)
        }
        _ => None,
    }
}

/// Reads text as the same sort of thing as `old`, or else as JSON or the name of a variant.
fn parse_like(old: &Node, text: &str) -> Result<Node, Error> {
    let word = text.trim();
    let is_not = |what| Error::other(format!("`{word}` is not {what}"));
    // A number that is too large is read as infinity.
    let is_meant = |number: f64| number.is_finite() || !word.contains(|symbol: char| symbol.is_ascii_digit());
    match old {
        Node::Some(_) if word == "None" => Ok(Node::None),
        Node::Some(inner) => Ok(Node::Some(Box::new(parse_like(inner, text)?))),
        Node::Text(..) | Node::Char(_) => Ok(Node::Text(text.into(), text.len())),
        Node::Unsigned(_) | Node::Signed(_) => word
            .parse()
            .map(Node::Unsigned)
            .or(word.parse().map(Node::Signed))
            .map_err(|_| is_not("a whole number")),
        Node::F32(_) => (word.parse::<f32>().ok().filter(|&number| is_meant(number.into())))
            .map(|number| Node::F32(number.to_bits()))
            .ok_or_else(|| is_not("a number that an `f32` can hold")),
        Node::F64(_) => (word.parse::<f64>().ok().filter(|&number| is_meant(number)))
            .map(|number| Node::F64(number.to_bits()))
            .ok_or_else(|| is_not("a number that an `f64` can hold")),
        Node::Entity(_) => parse_entity(word).map(Node::Entity),
        Node::Unit => {
            Err(Error::other("that part holds nothing; to change an item of a set, edit the whole set"))
        }
        Node::None if word == "None" => Ok(Node::None),
        Node::None if word.parse::<f32>().is_ok_and(|number| !is_meant(number.into())) => {
            Err(is_not("a number that every float can hold; set the option to 0 first"))
        }
        _ => Ok(parse_entity(word).map_or_else(
            |_| Node::Typed(serde_json::from_str(word).unwrap_or_else(|_| word.into())),
            Node::Entity,
        )),
    }
}

/// The encoder reads each value back. Here the real type does that afterwards, so anything passes.
struct Edited(Node);

impl<'de> Deserialize<'de> for Edited {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        IgnoredAny::deserialize(deserializer).map(|_| Self(Node::Unit))
    }
}

impl Serialize for Edited {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

/// clutch's encoding goes by the names of fields and variants, and not by those of types or the widths of integers.
impl Serialize for Node {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Unit => to.serialize_unit(),
            Self::Bool(value) => to.serialize_bool(value),
            Self::Unsigned(number) => match u64::try_from(number) {
                Ok(number) => to.serialize_u64(number),
                Err(_) => to.serialize_u128(number),
            },
            Self::Signed(number) => match i64::try_from(number) {
                Ok(number) => to.serialize_i64(number),
                Err(_) => to.serialize_i128(number),
            },
            Self::F32(bits) => to.serialize_f32(f32::from_bits(bits)),
            Self::F64(bits) => to.serialize_f64(f64::from_bits(bits)),
            Self::Char(symbol) => to.serialize_char(symbol),
            Self::Text(ref text, _) => to.serialize_str(text),
            Self::Bytes(ref bytes, _) => to.serialize_bytes(bytes),
            Self::Entity(entity) => entity.serialize(to),
            Self::None => to.serialize_none(),
            Self::UnitVariant(name) => to.serialize_unit_variant("", 0, name),
            Self::Some(ref inner) => to.serialize_some(inner),
            Self::Variant(name, ref inner) => match &**inner {
                Self::Newtype(contents) => to.serialize_newtype_variant("", 0, name, contents),
                contents => to.serialize_newtype_variant("", 0, name, contents),
            },
            Self::Newtype(ref inner) => to.serialize_newtype_struct("", inner),
            Self::Group(Group::Struct, ref parts, len) => {
                let mut fields = to.serialize_struct("", len)?;
                for (label, value) in parts {
                    if let Label::Field(name) = label {
                        fields.serialize_field(name, value)?;
                    }
                }
                fields.end()
            }
            Self::Group(Group::Tuple, ref parts, len) => {
                let mut tuple = to.serialize_tuple(len)?;
                parts
                    .iter()
                    .try_for_each(|(_, value)| tuple.serialize_element(value))
                    .and_then(|()| tuple.end())
            }
            Self::Group(Group::Map | Group::HashMap, ref parts, _) => {
                to.collect_map(parts.iter().map(key_and_value))
            }
            Self::Group(_, ref parts, _) => to.collect_seq(parts.iter().map(item)),
            Self::Typed(ref value) => value.serialize(to),
        }
    }
}
