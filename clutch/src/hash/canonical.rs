//! The canonical encoding of a value: what `Serialize` emits, without names, alike everywhere.

use std::any::type_name;
use std::fmt;

use serde::Serialize;
use serde::ser::{self, SerializeMap, SerializeSeq, Serializer};

use super::key_order::KeyOrder;
use super::order::{self, MapOrder};
use super::sink::{AnyValue, Done, PathSegment, Scalar, Sink, Tag};
use super::type_name::TypeName;
use crate::error::CodecError;

/// Stands for the length of a sequence that does not know its own.
const UNKNOWN_LENGTH: u64 = u64::MAX;
const SKIPPED_FIELD: u8 = 0xff;

/// Tells `sink` about the whole of `value`.
#[inline]
pub(super) fn encode<T: Serialize + ?Sized, S: Sink + ?Sized>(value: &T, sink: &mut S) -> Done {
    value.serialize(Encoder { sink, writer: type_name::<T> })
}

/// Does the same, as though `writer` were the value's type, if that is given.
#[inline]
pub(super) fn encode_as<T: Serialize, S: Sink + ?Sized>(
    value: &T,
    writer: Option<TypeName>,
    sink: &mut S,
) -> Done {
    value.serialize(Encoder { sink, writer: writer.unwrap_or(type_name::<T>) })
}

impl<T: Serialize> AnyValue for T {
    fn encode_as(&self, writer: Option<TypeName>, sink: &mut dyn Sink) -> Done {
        encode_as(self, writer, sink)
    }
}

struct Encoder<'a, S: ?Sized> {
    sink: &'a mut S,
    /// The type of the value, which says whether its order counts if it turns out to be a collection.
    writer: TypeName,
}

impl<'a, S: Sink + ?Sized> Encoder<'a, S> {
    #[inline]
    fn scalar(self, tag: Tag, bytes: &[u8], text: impl fmt::Debug) -> Done {
        self.sink.scalar(Scalar { tag, bytes, text: &text });
        Ok(())
    }

    #[inline]
    fn variant(self, index: u32, name: &'static str) -> Self {
        self.sink.variant(Tag::Variant, index, name);
        self
    }

    #[inline]
    fn newtype<T: Serialize + ?Sized>(self, value: &T) -> Done {
        self.sink.enter(PathSegment::Position(0));
        encode(value, self.sink)?;
        self.sink.leave();
        Ok(())
    }

    #[inline]
    fn parts(self, tag: Tag) -> Parts<'a, S> {
        self.sink.open(tag);
        Parts { sink: self.sink, tag, count: 0, framing: Framing::InOrder }
    }

    #[inline]
    fn ordered(self, tag: Tag, len: Option<usize>) -> Parts<'a, S> {
        let parts = self.parts(tag);
        parts.sink.put(&len.map_or(UNKNOWN_LENGTH, |len| len as u64).to_le_bytes());
        Parts { framing: if len.is_some() { Framing::InOrder } else { Framing::Marked }, ..parts }
    }

    fn unordered(self, tag: Tag) -> Parts<'a, S> {
        Parts { framing: Framing::Summed { sum: 0, begun: 0 }, ..self.parts(tag) }
    }
}

#[inline]
fn exact_len(items: &impl Iterator) -> Option<usize> {
    let (least, most) = items.size_hint();
    most.filter(|&most| most == least)
}

macro_rules! integers {
    ($($method:ident $ty:ident $tag:ident),*) => {$(
        #[inline]
        fn $method(self, value: $ty) -> Done {
            self.scalar(Tag::$tag, &value.to_le_bytes(), value)
        }
    )*};
}

impl<'a, S: Sink + ?Sized> Serializer for Encoder<'a, S> {
    type Ok = ();
    type Error = CodecError;
    type SerializeSeq = Parts<'a, S>;
    type SerializeTuple = Parts<'a, S>;
    type SerializeTupleStruct = Parts<'a, S>;
    type SerializeTupleVariant = Parts<'a, S>;
    type SerializeStruct = Parts<'a, S>;
    type SerializeStructVariant = Parts<'a, S>;
    type SerializeMap = Entries<'a, S>;

    integers!(serialize_u8 u8 U8, serialize_u16 u16 U16, serialize_u32 u32 U32, serialize_u64 u64 U64);
    integers!(serialize_i8 i8 I8, serialize_i16 i16 I16, serialize_i32 i32 I32, serialize_i64 i64 I64);
    integers!(serialize_u128 u128 U128, serialize_i128 i128 I128);

    #[inline]
    fn serialize_bool(self, value: bool) -> Done {
        self.scalar(Tag::Bool, &[value.into()], value)
    }

    #[inline]
    fn serialize_f32(self, value: f32) -> Done {
        let bits = if value.is_nan() { u32::MAX } else { value.to_bits() };
        self.scalar(Tag::F32, &bits.to_le_bytes(), value)
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Done {
        let bits = if value.is_nan() { u64::MAX } else { value.to_bits() };
        self.scalar(Tag::F64, &bits.to_le_bytes(), value)
    }

    #[inline]
    fn serialize_char(self, value: char) -> Done {
        self.scalar(Tag::Char, &u32::from(value).to_le_bytes(), value)
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Done {
        self.scalar(Tag::String, value.as_bytes(), value)
    }

    #[inline]
    fn serialize_bytes(self, value: &[u8]) -> Done {
        self.scalar(Tag::Bytes, value, value)
    }

    #[inline]
    fn serialize_none(self) -> Done {
        self.scalar(Tag::None, &[0], None::<()>)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        self.sink.some();
        encode(value, self.sink)
    }

    #[inline]
    fn serialize_unit(self) -> Done {
        self.scalar(Tag::Unit, &[], ())
    }

    #[inline]
    fn serialize_unit_struct(self, _: &'static str) -> Done {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, index: u32, name: &'static str) -> Done {
        self.sink.variant(Tag::UnitVariant, index, name);
        Ok(())
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Done {
        self.newtype(value)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        value: &T,
    ) -> Done {
        self.variant(index, name).newtype(value)
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<Parts<'a, S>, CodecError> {
        Ok(match order::writes_in_hash_order(self.writer, self.sink.rules()) {
            true => self.unordered(Tag::UnorderedSet),
            false => self.ordered(Tag::Sequence, len),
        })
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Parts<'a, S>, CodecError> {
        Ok(self.parts(Tag::Tuple))
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Parts<'a, S>, CodecError> {
        Ok(self.parts(Tag::Tuple))
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Parts<'a, S>, CodecError> {
        Ok(self.variant(index, name).parts(Tag::Tuple))
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Parts<'a, S>, CodecError> {
        Ok(self.parts(Tag::Struct))
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Parts<'a, S>, CodecError> {
        Ok(self.variant(index, name).parts(Tag::Struct))
    }

    fn serialize_map(self, len: Option<usize>) -> Result<Entries<'a, S>, CodecError> {
        let order = order::of_written_map(self.writer, len, self.sink.rules());
        let parts = match order {
            MapOrder::Counts => self.ordered(Tag::OrderedMap, len),
            MapOrder::Ignored | MapOrder::CountsUnlessSorted => self.unordered(Tag::UnorderedMap),
        };
        Ok(Entries { parts, keys: (order == MapOrder::CountsUnlessSorted).then(KeyOrder::default) })
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Done {
        let mut items = items.into_iter();
        let mut parts = match order::iterates_in_hash_order::<I>(self.sink.rules()) {
            true => self.unordered(Tag::UnorderedSet),
            false => self.ordered(Tag::Sequence, exact_len(&items)),
        };
        items.try_for_each(|item| parts.serialize_element(&item))?;
        parts.finish()
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(self, entries: I) -> Done {
        let mut entries = entries.into_iter();
        let mut parts = match order::iterates_in_hash_order::<I>(self.sink.rules()) {
            true => self.unordered(Tag::UnorderedMap),
            false => self.ordered(Tag::OrderedMap, exact_len(&entries)),
        };
        entries.try_for_each(|(key, value)| parts.serialize_entry(&key, &value))?;
        parts.finish()
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.sink.is_human_readable()
    }
}

/// How the parts of a value are put together.
#[derive(Clone, Copy)]
enum Framing {
    InOrder,
    /// The length was unknown, so a byte before each part says that one follows.
    Marked,
    /// The order means nothing, so only the count and the sum of the entries' digests are put.
    Summed {
        sum: u64,
        begun: usize,
    },
}

/// The parts of a tuple, a struct or a collection.
struct Parts<'a, S: ?Sized> {
    sink: &'a mut S,
    tag: Tag,
    count: usize,
    framing: Framing,
}

impl<S: Sink + ?Sized> Parts<'_, S> {
    #[inline]
    fn part<T: Serialize + ?Sized>(&mut self, segment: PathSegment<'_>, value: &T) -> Done {
        self.sink.enter(segment);
        encode(value, self.sink)?;
        self.sink.leave();
        Ok(())
    }

    /// Counts a part that has a place, and gives that place.
    #[inline]
    fn next_place(&mut self) -> usize {
        if let Framing::Marked = self.framing {
            self.sink.put(&[1]);
        }
        self.count += 1;
        self.count - 1
    }

    #[inline]
    fn finish(self) -> Done {
        match self.framing {
            Framing::InOrder => {}
            Framing::Marked => self.sink.put(&[0]),
            Framing::Summed { sum, .. } => {
                self.sink.put(&(self.count as u64).to_le_bytes());
                self.sink.put(&sum.to_le_bytes());
            }
        }
        self.sink.close(self.tag, self.count);
        Ok(())
    }
}

impl<S: Sink + ?Sized> SerializeSeq for Parts<'_, S> {
    type Ok = ();
    type Error = CodecError;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        if let Framing::Summed { .. } = self.framing {
            return self.serialize_entry(value, &());
        }
        let place = self.next_place();
        self.part(PathSegment::Element(place), value)
    }

    #[inline]
    fn end(self) -> Done {
        self.finish()
    }
}

/// An ordered map is encoded as a sequence of pairs.
impl<S: Sink + ?Sized> SerializeMap for Parts<'_, S> {
    type Ok = ();
    type Error = CodecError;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        let place = self.next_place();
        let Framing::Summed { begun, .. } = &mut self.framing else {
            self.sink.enter(PathSegment::Element(place));
            return self.part(PathSegment::Position(0), key);
        };
        if self.sink.follows_paths() {
            self.sink.enter(PathSegment::Key(&key));
            return Ok(());
        }
        *begun = self.sink.begin_entry();
        encode(key, self.sink)
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        let Framing::Summed { sum, begun } = &mut self.framing else {
            self.part(PathSegment::Position(1), value)?;
            self.sink.leave();
            return Ok(());
        };
        encode(value, self.sink)?;
        match self.sink.follows_paths() {
            true => self.sink.leave(),
            false => *sum = sum.wrapping_add(self.sink.end_entry(*begun)),
        }
        Ok(())
    }

    #[inline]
    fn end(self) -> Done {
        self.finish()
    }
}

/// The parts of a map that is written entry by entry.
struct Entries<'a, S: ?Sized> {
    parts: Parts<'a, S>,
    /// Set if only the keys can tell whether their order counts.
    keys: Option<KeyOrder>,
}

impl<S: Sink + ?Sized> SerializeMap for Entries<'_, S> {
    type Ok = ();
    type Error = CodecError;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        if let Some(keys) = &mut self.keys {
            keys.add(&key)?;
        }
        self.parts.serialize_key(key)
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.parts.serialize_value(value)
    }

    fn end(self) -> Done {
        if let Some(keys) = self.keys {
            keys.finish(self.parts.sink);
        }
        self.parts.finish()
    }
}

macro_rules! positional {
    ($($kind:ident $method:ident),*) => {$(
        impl<S: Sink + ?Sized> ser::$kind for Parts<'_, S> {
            type Ok = ();
            type Error = CodecError;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
                self.count += 1;
                self.part(PathSegment::Position(self.count - 1), value)
            }

            #[inline]
            fn end(self) -> Done {
                self.sink.close(self.tag, self.count);
                Ok(())
            }
        }
    )*};
}

positional!(SerializeTuple serialize_element, SerializeTupleStruct serialize_field, SerializeTupleVariant serialize_field);

macro_rules! named {
    ($($kind:ident),*) => {$(
        impl<S: Sink + ?Sized> ser::$kind for Parts<'_, S> {
            type Ok = ();
            type Error = CodecError;

            #[inline]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Done {
                self.count += 1;
                self.part(PathSegment::Field(name), value)
            }

            #[inline]
            fn skip_field(&mut self, _: &'static str) -> Done {
                self.sink.put(&[SKIPPED_FIELD]);
                Ok(())
            }

            #[inline]
            fn end(self) -> Done {
                self.sink.close(self.tag, self.count);
                Ok(())
            }
        }
    )*};
}

named!(SerializeStruct, SerializeStructVariant);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::handle_hook::reports_to;

    #[test]
    fn only_the_checksums_encoder_keeps_handles_from_their_hook() {
        assert!(!reports_to::<Encoder<'_, ()>>());
        assert!(reports_to::<Encoder<'_, dyn Sink>>() && reports_to::<&mut dyn Sink>());
    }
}
