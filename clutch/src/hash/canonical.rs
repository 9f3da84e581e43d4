//! The canonical encoding of a value: what `Serialize` emits, without names, alike everywhere.

use std::any::type_name;
use std::fmt;

use serde::Serialize;
use serde::ser::{self, Serializer};

use super::fields::Fields;
use super::xxh3;
use crate::error::CodecError;

type Done = Result<(), CodecError>;

/// Stands for the length of a sequence that does not know its own.
const UNKNOWN_LENGTH: u64 = u64::MAX;
const SKIPPED_FIELD: u8 = 0xff;

/// One step from a value down to a part of it.
pub(super) enum Step<'a> {
    Field(&'static str),
    Position(usize),
    Element(usize),
    Key(&'a dyn fmt::Display),
}

/// Receives the bytes of a value or, if it `DESCRIBES`, its structure.
pub(super) trait Sink {
    const DESCRIBES: bool = false;

    fn put(&mut self, bytes: &[u8]);
    #[inline(always)]
    fn leaf(&mut self, _value: fmt::Arguments<'_>) {}
    #[inline(always)]
    fn enter(&mut self, _step: Step<'_>) {}
    #[inline(always)]
    fn leave(&mut self) {}
}

impl Sink for Vec<u8> {
    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}

pub(super) struct Encoder<'a, S>(pub(super) &'a mut S);

impl<'a, S: Sink> Encoder<'a, S> {
    #[inline(always)]
    fn scalar(self, bytes: &[u8], value: impl fmt::Debug) -> Done {
        self.0.put(bytes);
        if S::DESCRIBES {
            self.0.leaf(format_args!("{value:?}"));
        }
        Ok(())
    }

    #[inline(always)]
    fn variant(self, index: u32, name: &str) -> Self {
        self.0.put(&index.to_le_bytes());
        if S::DESCRIBES {
            self.0.leaf(format_args!("{name}"));
        }
        self
    }

    #[inline(always)]
    fn parts(self) -> Result<Parts<'a, S>, CodecError> {
        Ok(Parts { sink: self.0, count: 0, marked: false })
    }
}

macro_rules! integers {
    ($($method:ident $ty:ident),*) => {$(
        #[inline(always)]
        fn $method(self, value: $ty) -> Done {
            self.scalar(&value.to_le_bytes(), value)
        }
    )*};
}

impl<'a, S: Sink> Serializer for Encoder<'a, S> {
    type Ok = ();
    type Error = CodecError;
    type SerializeSeq = Parts<'a, S>;
    type SerializeTuple = Parts<'a, S>;
    type SerializeTupleStruct = Parts<'a, S>;
    type SerializeTupleVariant = Parts<'a, S>;
    type SerializeStruct = Parts<'a, S>;
    type SerializeStructVariant = Parts<'a, S>;
    type SerializeMap = Unordered<'a, S>;

    integers!(serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64);
    integers!(serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64);
    integers!(serialize_u128 u128, serialize_i128 i128);

    #[inline(always)]
    fn serialize_bool(self, value: bool) -> Done {
        self.scalar(&[value.into()], value)
    }

    #[inline(always)]
    fn serialize_f32(self, value: f32) -> Done {
        let bits = if value.is_nan() { u32::MAX } else { value.to_bits() };
        self.scalar(&bits.to_le_bytes(), value)
    }

    #[inline(always)]
    fn serialize_f64(self, value: f64) -> Done {
        let bits = if value.is_nan() { u64::MAX } else { value.to_bits() };
        self.scalar(&bits.to_le_bytes(), value)
    }

    #[inline(always)]
    fn serialize_char(self, value: char) -> Done {
        self.scalar(&u32::from(value).to_le_bytes(), value)
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Done {
        self.0.put(&(value.len() as u64).to_le_bytes());
        self.scalar(value.as_bytes(), value)
    }

    #[inline]
    fn serialize_bytes(self, value: &[u8]) -> Done {
        self.0.put(&(value.len() as u64).to_le_bytes());
        self.scalar(value, value)
    }

    #[inline(always)]
    fn serialize_none(self) -> Done {
        self.scalar(&[0], None::<()>)
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        self.0.put(&[1]);
        value.serialize(self)
    }

    #[inline(always)]
    fn serialize_unit(self) -> Done {
        self.scalar(&[], ())
    }

    #[inline(always)]
    fn serialize_unit_struct(self, _: &'static str) -> Done {
        self.serialize_unit()
    }

    #[inline(always)]
    fn serialize_unit_variant(self, _: &'static str, index: u32, name: &'static str) -> Done {
        self.variant(index, name);
        Ok(())
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Done {
        self.parts()?.part(Step::Position(0), value)
    }

    #[inline(always)]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        value: &T,
    ) -> Done {
        self.variant(index, name).parts()?.part(Step::Position(0), value)
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<Parts<'a, S>, CodecError> {
        self.0.put(&len.map_or(UNKNOWN_LENGTH, |len| len as u64).to_le_bytes());
        Ok(Parts { marked: len.is_none(), ..self.parts()? })
    }

    #[inline(always)]
    fn serialize_tuple(self, _: usize) -> Result<Parts<'a, S>, CodecError> {
        self.parts()
    }

    #[inline(always)]
    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Parts<'a, S>, CodecError> {
        self.parts()
    }

    #[inline(always)]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Parts<'a, S>, CodecError> {
        self.variant(index, name).parts()
    }

    #[inline(always)]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Parts<'a, S>, CodecError> {
        self.parts()
    }

    #[inline(always)]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Parts<'a, S>, CodecError> {
        self.variant(index, name).parts()
    }

    /// A map that is written entry by entry, as `#[serde(flatten)]` does, may come from a hash
    /// map. Nothing says, so its order is ignored: that can never report a false desync.
    fn serialize_map(self, _: Option<usize>) -> Result<Unordered<'a, S>, CodecError> {
        Ok(Unordered { sink: self.0, entry: Vec::new(), count: 0, sum: 0 })
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Done {
        let mut items = items.into_iter();
        if is_hashed(type_name::<I>()) {
            let mut set = self.serialize_map(None)?;
            items.try_for_each(|item| ser::SerializeMap::serialize_entry(&mut set, &item, &()))?;
            return ser::SerializeMap::end(set);
        }
        let (least, most) = items.size_hint();
        let mut sequence = self.serialize_seq(most.filter(|&most| most == least))?;
        items.try_for_each(|item| ser::SerializeSeq::serialize_element(&mut sequence, &item))?;
        ser::SerializeSeq::end(sequence)
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(self, entries: I) -> Done {
        let mut entries = entries.into_iter();
        if !is_hashed(type_name::<I>()) {
            return self.collect_seq(entries);
        }
        let mut map = self.serialize_map(None)?;
        entries.try_for_each(|(key, value)| ser::SerializeMap::serialize_entry(&mut map, &key, &value))?;
        ser::SerializeMap::end(map)
    }

    #[inline(always)]
    fn is_human_readable(&self) -> bool {
        false
    }
}

/// Whether a collection or iterator of this type goes in hash order. serde does not tell a set
/// from a sequence, so the type's name is the only witness.
#[inline]
fn is_hashed(type_name: &str) -> bool {
    if type_name.starts_with("&alloc::") || type_name.starts_with("&[") {
        return false;
    }
    let is_adapter = |path: &&str| path.starts_with("core::iter::");
    let path = type_name.split('<').map(|path| path.trim_start_matches('&')).find(|path| !is_adapter(path));
    path.is_some_and(|path| {
        ["HashMap", "HashSet"].iter().any(|name| path.ends_with(name))
            || ["std::collections::hash::", "hashbrown::"].iter().any(|home| path.starts_with(home))
    })
}

/// The parts of a sequence, tuple or struct, in order.
pub(super) struct Parts<'a, S> {
    sink: &'a mut S,
    count: usize,
    /// The length was unknown, so a byte before each element says that one follows.
    marked: bool,
}

impl<S: Sink> Parts<'_, S> {
    #[inline(always)]
    fn part<T: Serialize + ?Sized>(&mut self, step: Step<'_>, value: &T) -> Done {
        self.count += 1;
        self.sink.enter(step);
        value.serialize(Encoder(self.sink))?;
        self.sink.leave();
        Ok(())
    }
}

impl<S: Sink> ser::SerializeSeq for Parts<'_, S> {
    type Ok = ();
    type Error = CodecError;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        if self.marked {
            self.sink.put(&[1]);
        }
        self.part(Step::Element(self.count), value)
    }

    #[inline]
    fn end(self) -> Done {
        if self.marked {
            self.sink.put(&[0]);
        }
        if self.count == 0 {
            self.sink.leaf(format_args!("[]"));
        }
        Ok(())
    }
}

macro_rules! positional {
    ($($kind:ident $method:ident),*) => {$(
        impl<S: Sink> ser::$kind for Parts<'_, S> {
            type Ok = ();
            type Error = CodecError;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
                self.part(Step::Position(self.count), value)
            }

            #[inline(always)]
            fn end(self) -> Done {
                Ok(())
            }
        }
    )*};
}

positional!(SerializeTuple serialize_element, SerializeTupleStruct serialize_field, SerializeTupleVariant serialize_field);

macro_rules! named {
    ($($kind:ident),*) => {$(
        impl<S: Sink> ser::$kind for Parts<'_, S> {
            type Ok = ();
            type Error = CodecError;

            #[inline(always)]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Done {
                self.part(Step::Field(name), value)
            }

            #[inline(always)]
            fn skip_field(&mut self, _: &'static str) -> Done {
                self.sink.put(&[SKIPPED_FIELD]);
                Ok(())
            }

            #[inline(always)]
            fn end(self) -> Done {
                Ok(())
            }
        }
    )*};
}

named!(SerializeStruct, SerializeStructVariant);

/// Entries whose order means nothing: their count, and the sum of their digests.
pub(super) struct Unordered<'a, S> {
    sink: &'a mut S,
    entry: Vec<u8>,
    count: u64,
    sum: u64,
}

impl<S: Sink> ser::SerializeMap for Unordered<'_, S> {
    type Ok = ();
    type Error = CodecError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        self.count += 1;
        if S::DESCRIBES {
            self.sink.enter(Step::Key(&Fields::of(key)?));
            return Ok(());
        }
        self.entry.clear();
        key.serialize(Encoder(&mut self.entry))
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        if S::DESCRIBES {
            value.serialize(Encoder(self.sink))?;
            self.sink.leave();
            return Ok(());
        }
        value.serialize(Encoder(&mut self.entry))?;
        self.sum = self.sum.wrapping_add(xxh3(&self.entry));
        Ok(())
    }

    fn end(self) -> Done {
        self.sink.put(&self.count.to_le_bytes());
        self.sink.put(&self.sum.to_le_bytes());
        if self.count == 0 {
            self.sink.leaf(format_args!("{{}}"));
        }
        Ok(())
    }
}
