//! What the encoder tells about a value, and the trait of those that listen.

use std::fmt;

use super::rules::Rules;
use super::type_name::TypeName;
use crate::error::CodecError;

pub(super) type Done = Result<(), CodecError>;

/// A value whose type has been erased. Every `Serialize` type is one.
pub(crate) trait AnyValue {
    /// Tells `sink` about the whole value, as though `writer` were its type, if that is given.
    fn encode_as(&self, writer: Option<TypeName>, sink: &mut dyn Sink) -> Done;

    /// Tells `sink` about the whole value.
    fn encode(&self, sink: &mut dyn Sink) -> Done {
        self.encode_as(None, sink)
    }
}

/// Has serde go through the whole of a value, and keeps nothing.
pub(crate) fn visit_value(value: &dyn AnyValue) -> Done {
    struct Nowhere;

    impl Sink for Nowhere {
        fn put(&mut self, _: &[u8]) {}

        fn begin_entry(&mut self) -> usize {
            0
        }

        fn end_entry(&mut self, _: usize) -> u64 {
            0
        }
    }

    value.encode(&mut Nowhere)
}

/// A value, and the type that writes it if its derive has seen that to be another.
#[derive(Clone, Copy)]
pub(crate) struct WrittenAs<'a> {
    pub(crate) value: &'a dyn AnyValue,
    pub(crate) writer: Option<TypeName>,
}

impl AnyValue for WrittenAs<'_> {
    fn encode_as(&self, writer: Option<TypeName>, sink: &mut dyn Sink) -> Done {
        self.value.encode_as(writer.or(self.writer), sink)
    }
}

/// Stands in for a value whose type is not `Serialize`.
pub(crate) struct Unserializable(pub(crate) fn() -> CodecError);

impl AnyValue for Unserializable {
    fn encode_as(&self, _: Option<TypeName>, _: &mut dyn Sink) -> Done {
        Err(self.0())
    }
}

/// What a piece of a value is to serde. The numbers are the tags of the encoding by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tag {
    Bool = 1,
    U8 = 2,
    U16 = 3,
    U32 = 4,
    U64 = 5,
    U128 = 6,
    I8 = 7,
    I16 = 8,
    I32 = 9,
    I64 = 10,
    I128 = 11,
    F32 = 12,
    F64 = 13,
    Char = 14,
    String = 15,
    Bytes = 16,
    None = 17,
    Some = 18,
    Unit = 19,
    UnitVariant = 20,
    Variant = 21,
    Tuple = 22,
    Struct = 23,
    Sequence = 24,
    OrderedMap = 25,
    UnorderedSet = 26,
    UnorderedMap = 27,
    Field = 28,
    End = 29,
}

/// A piece of a value that has no parts.
#[derive(Clone, Copy)]
pub(crate) struct Scalar<'a> {
    pub(super) tag: Tag,
    /// Its canonical bytes. Those of a string or a byte string come without their length.
    pub(super) bytes: &'a [u8],
    pub(super) text: &'a dyn fmt::Debug,
}

impl Scalar<'_> {
    #[inline]
    pub(super) fn has_length(self) -> bool {
        matches!(self.tag, Tag::String | Tag::Bytes)
    }

    #[inline]
    pub(super) fn put_into(self, sink: &mut (impl Sink + ?Sized)) {
        if self.has_length() {
            sink.put(&(self.bytes.len() as u64).to_le_bytes());
        }
        sink.put(self.bytes);
    }
}

/// One step from a value down to a part of it.
#[derive(Clone, Copy)]
pub(crate) enum PathSegment<'a> {
    Field(&'static str),
    Position(usize),
    Element(usize),
    Key(&'a dyn AnyValue),
}

/// Receives a value from the encoder. With the provided methods, it gets just the canonical bytes.
pub(crate) trait Sink {
    fn put(&mut self, bytes: &[u8]);

    /// Starts an entry of an unordered collection. The result is for the matching `end_entry`.
    fn begin_entry(&mut self) -> usize;

    /// Takes back the bytes that were put since the entry began, and gives their XXH3.
    fn end_entry(&mut self, begun: usize) -> u64;

    #[inline]
    fn rules(&self) -> Rules {
        Rules::Current
    }

    /// Whether a type that has a compact and a readable form is to give the readable one.
    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }

    /// Whether the key of an unordered entry comes as a [`PathSegment`], in place of its bytes.
    #[inline]
    fn follows_paths(&self) -> bool {
        false
    }

    #[inline]
    fn scalar(&mut self, scalar: Scalar<'_>) {
        scalar.put_into(self);
    }

    /// Says that the next value is inside a `Some`.
    #[inline]
    fn some(&mut self) {
        self.put(&[1]);
    }

    /// Gives an enum's variant. Its fields follow, if it has any.
    #[inline]
    fn variant(&mut self, _tag: Tag, index: u32, _name: &'static str) {
        self.put(&index.to_le_bytes());
    }

    /// Starts a tuple, a struct or a collection.
    #[inline]
    fn open(&mut self, _tag: Tag) {}

    /// Ends what `open` started, which had `count` parts.
    #[inline]
    fn close(&mut self, _tag: Tag, _count: usize) {}

    /// Starts one part.
    #[inline]
    fn enter(&mut self, _segment: PathSegment<'_>) {}

    /// Ends what `enter` started.
    #[inline]
    fn leave(&mut self) {}
}
