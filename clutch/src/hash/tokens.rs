//! A value as a stream of tokens, for tools that show values of any type.

use std::cell::Cell;
use std::fmt;

use super::compare::summary;
use super::sink::{AnyValue, PathSegment, Scalar, Sink, Tag, WrittenAs};
use crate::entity::Entity;
use crate::error::{Error, StateError};
use crate::handle_hook;

/// A borrowed value of any type. It prints as a [`Diff`](crate::Diff) would have it, on one short line.
#[derive(Clone, Copy)]
pub struct ValueRef<'a>(pub(crate) WrittenAs<'a>);

/// One piece of what a value's `Serialize` gives. A value is one of these:
///
/// - a token that stands alone, from `Unit` to `UnitVariant`;
/// - `Some` or `Variant`, and then a value;
/// - `Open`, any number of parts, and `Close`;
/// - one part alone, which is a newtype.
///
/// A part is `Enter`, a value, and `Leave`. Each element of a [`Group::Map`] has two parts: its key and its value.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Token<'a> {
    Unit,
    Bool(bool),
    Unsigned(u128),
    Signed(i128),
    F32(f32),
    F64(f64),
    Char(char),
    Text(&'a str),
    Bytes(&'a [u8]),
    Entity(Entity),
    None,
    UnitVariant(&'static str),
    Some,
    Variant(&'static str),
    Open(Group),
    /// With the number of parts.
    Close(usize),
    Enter(Part<'a>),
    Leave,
}

/// What has several parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Group {
    /// A tuple, a tuple struct or an array.
    Tuple,
    /// A struct with named fields.
    Struct,
    /// A sequence.
    List,
    /// A map whose order counts.
    Map,
    /// A set whose order does not. Each item is the key of a part whose value is `Unit`.
    HashSet,
    /// A map whose order does not.
    HashMap,
}

/// Which part of a value is meant. It prints as a step of a path in a [`Diff`](crate::Diff).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Part<'a> {
    /// `.name`
    Field(&'static str),
    /// `.0`
    Position(usize),
    /// `[3]`
    Element(usize),
    /// `["key"]`
    Key(ValueRef<'a>),
}

thread_local! {
    /// The handle that is about to be serialized. To serde it is only a number.
    static HANDLE: Cell<Option<u64>> = const { Cell::new(None) };
}

impl ValueRef<'_> {
    /// Shows `visit` the whole value. It is an error if its type lacks `Serialize`, or if that fails.
    pub fn walk(self, visit: &mut dyn FnMut(Token<'_>)) -> Result<(), Error> {
        let note = |bits| {
            HANDLE.set(Some(bits));
            bits
        };
        handle_hook::with(note, || self.0.encode(&mut Tokens(visit))).map_err(|error| {
            StateError::Serde { subject: "a value".into(), message: error.to_string() }.into()
        })
    }
}

struct Tokens<'v>(&'v mut dyn FnMut(Token<'_>));

/// The number in little-endian `bytes`, whose higher bytes are all `fill`.
fn widen(bytes: &[u8], fill: u8) -> u128 {
    bytes.iter().rfold(u128::from_le_bytes([fill; 16]), |number, &byte| number << 8 | u128::from(byte))
}

impl Sink for Tokens<'_> {
    fn put(&mut self, _: &[u8]) {}

    fn begin_entry(&mut self) -> usize {
        0
    }

    fn end_entry(&mut self, _: usize) -> u64 {
        0
    }

    fn follows_paths(&self) -> bool {
        true
    }

    fn scalar(&mut self, Scalar { tag, bytes, .. }: Scalar<'_>) {
        let number = || widen(bytes, 0);
        (self.0)(match tag {
            Tag::Bool => Token::Bool(number() == 1),
            Tag::U64 => {
                let handle =
                    HANDLE.take().filter(|&bits| number() == bits.into()).and_then(Entity::from_bits);
                handle.map_or(Token::Unsigned(number()), Token::Entity)
            }
            Tag::U8 | Tag::U16 | Tag::U32 | Tag::U128 => Token::Unsigned(number()),
            Tag::I8 | Tag::I16 | Tag::I32 | Tag::I64 | Tag::I128 => {
                let is_negative = bytes.last().is_some_and(|high| high.cast_signed() < 0);
                Token::Signed(widen(bytes, if is_negative { 0xff } else { 0 }).cast_signed())
            }
            Tag::F32 => Token::F32(f32::from_bits(number() as u32)),
            Tag::F64 => Token::F64(f64::from_bits(number() as u64)),
            Tag::Char => Token::Char(char::from_u32(number() as u32).expect("it was a `char`")),
            Tag::String => Token::Text(str::from_utf8(bytes).expect("it was a `str`")),
            Tag::Bytes => Token::Bytes(bytes),
            Tag::None => Token::None,
            _ => Token::Unit,
        });
    }

    fn some(&mut self) {
        (self.0)(Token::Some);
    }

    fn variant(&mut self, tag: Tag, _: u32, name: &'static str) {
        (self.0)(if tag == Tag::UnitVariant { Token::UnitVariant(name) } else { Token::Variant(name) });
    }

    fn open(&mut self, tag: Tag) {
        (self.0)(Token::Open(match tag {
            Tag::Tuple => Group::Tuple,
            Tag::Struct => Group::Struct,
            Tag::OrderedMap => Group::Map,
            Tag::UnorderedSet => Group::HashSet,
            Tag::UnorderedMap => Group::HashMap,
            _ => Group::List,
        }));
    }

    fn close(&mut self, _: Tag, count: usize) {
        (self.0)(Token::Close(count));
    }

    fn enter(&mut self, segment: PathSegment<'_>) {
        (self.0)(Token::Enter(match segment {
            PathSegment::Field(name) => Part::Field(name),
            PathSegment::Position(index) => Part::Position(index),
            PathSegment::Element(index) => Part::Element(index),
            PathSegment::Key(value) => Part::Key(ValueRef(WrittenAs { value, writer: None })),
        }));
        HANDLE.set(None);
    }

    fn leave(&mut self) {
        (self.0)(Token::Leave);
    }
}

impl fmt::Display for ValueRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&summary(&self.0))
    }
}

impl fmt::Debug for ValueRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Part<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(name) => write!(f, ".{name}"),
            Self::Position(index) => write!(f, ".{index}"),
            Self::Element(index) => write!(f, "[{index}]"),
            Self::Key(key) => write!(f, "[{key}]"),
        }
    }
}
