//! Writes one value, and widens the shape of its type wherever the value does not fit it.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use serde::Serialize;
use serde::ser::{self, Serializer};

use super::bytes::Put;
use super::shape::{DEPTH_LIMIT, Kind, Shape, too_deep};
use crate::error::CodecError;

type Done = Result<(), CodecError>;

pub(super) struct Output {
    pub(super) bytes: Vec<u8>,
    /// The shape has changed in a way that the bytes written before it do not match.
    pub(super) stale: bool,
    /// A choice has gained an alternative.
    pub(super) widened: bool,
}

impl Output {
    pub(super) fn new(bytes: Vec<u8>) -> Self {
        Self { bytes, stale: false, widened: false }
    }

    /// Grows by an eighth. Doubling would let a save take twice the memory of its file.
    #[cold]
    fn grow(&mut self, needed: usize) {
        self.bytes.reserve_exact(needed.max(self.bytes.len() / 8).max(64));
    }
}

impl Put for Output {
    #[inline]
    fn with_room(&mut self, needed: usize) -> &mut Vec<u8> {
        if self.bytes.capacity() - self.bytes.len() < needed {
            self.grow(needed);
        }
        &mut self.bytes
    }
}

pub(super) struct Encoder<'a> {
    pub(super) place: &'a mut Shape<'static>,
    /// The name of the field or the variant that the value belongs to.
    pub(super) name: &'static str,
    pub(super) out: &'a mut Output,
}

impl Shape<'static> {
    #[inline]
    fn is(&self, kind: Kind, name: &'static str) -> bool {
        self.kind == kind && (std::ptr::eq(self.name, name) || self.name == name)
    }

    /// The shape at this place for a value of this kind and name. If there is a choice, it is written.
    #[inline]
    fn enter(&mut self, kind: Kind, name: &'static str, out: &mut Output) -> &mut Self {
        if self.is(kind, name) { self } else { self.choose(kind, name, out) }
    }

    fn choose(&mut self, kind: Kind, name: &'static str, out: &mut Output) -> &mut Self {
        if self.kind != Kind::Choice {
            // An option is a choice from the start, which saves writing everything a second time.
            if self.kind == Kind::Unseen && !matches!(kind, Kind::None | Kind::Some) {
                (self.kind, self.name) = (kind, name);
                return self;
            }
            self.become_choice(out);
        }
        let at = self.parts.iter().position(|part| part.is(kind, name)).unwrap_or_else(|| {
            self.parts.push(Self::new(kind, name, self.readable, self.depth));
            out.widened = true;
            self.parts.len() - 1
        });
        out.put_number(at as u64);
        &mut self.parts[at]
    }

    #[cold]
    fn become_choice(&mut self, out: &mut Output) {
        let mut only = std::mem::replace(self, Self::new(Kind::Choice, "", self.readable, self.depth));
        self.asked = std::mem::take(&mut only.asked);
        if only.kind != Kind::Unseen {
            self.parts.push(only);
            out.stale = true;
        }
    }

    /// One of the places within this one. They are asked for in order.
    #[inline]
    fn part(&mut self, at: usize, out: &mut Output) -> Result<&mut Self, CodecError> {
        if at >= self.parts.len() {
            self.add_part(out)?;
        }
        Ok(&mut self.parts[at])
    }

    #[cold]
    fn add_part(&mut self, out: &mut Output) -> Done {
        if self.depth == DEPTH_LIMIT {
            return Err(too_deep());
        }
        let kind = if self.kind == Kind::Enum { Kind::Choice } else { Kind::Unseen };
        let mut part = Self::new(kind, "", self.readable, self.depth + 1);
        if self.completed {
            // The earlier values ended before this part.
            (part.kind, out.stale) = (Kind::Absent, true);
        }
        self.parts.push(part);
        Ok(())
    }
}

impl<'a> Encoder<'a> {
    #[inline]
    fn scalar(self, kind: Kind) -> &'a mut Output {
        self.place.enter(kind, self.name, self.out);
        self.out
    }

    /// The encoder for what an option or an enum holds.
    #[inline]
    fn within(self, kind: Kind, name: &'static str) -> Result<Self, CodecError> {
        let place = self.place.enter(kind, self.name, self.out).part(0, self.out)?;
        Ok(Self { place, name, out: self.out })
    }

    #[inline]
    fn fields(self, kind: Kind) -> Fields<'a> {
        Fields { shape: self.place.enter(kind, self.name, self.out), out: self.out, next: 0 }
    }

    #[inline]
    fn items(self, kind: Kind, len: Option<usize>) -> Result<Items<'a>, CodecError> {
        let (shape, out) = (self.place.enter(kind, self.name, self.out), self.out);
        shape.part(0, out)?;
        if kind == Kind::Map {
            shape.part(1, out)?;
        }
        let (start, claimed) = (out.bytes.len(), len.unwrap_or(0));
        out.put_number(claimed as u64);
        Ok(Items { parts: &mut shape.parts, count_at: start..out.bytes.len(), out, claimed, count: 0 })
    }
}

macro_rules! scalars {
    ($($method:ident($value:ident: $ty:ty) $kind:ident $put:ident($encoded:expr);)*) => {$(
        #[inline]
        fn $method(self, $value: $ty) -> Done {
            self.scalar(Kind::$kind).$put($encoded);
            Ok(())
        }
    )*};
}

impl<'a> Serializer for Encoder<'a> {
    type Ok = ();
    type Error = CodecError;
    type SerializeSeq = Items<'a>;
    type SerializeMap = Items<'a>;
    type SerializeTuple = Fields<'a>;
    type SerializeTupleStruct = Fields<'a>;
    type SerializeTupleVariant = Fields<'a>;
    type SerializeStruct = Fields<'a>;
    type SerializeStructVariant = Fields<'a>;

    scalars! {
        serialize_bool(value: bool) Bool put(&[value.into()]);
        serialize_u8(value: u8) U8 put(&[value]);
        serialize_u16(value: u16) U16 put_number(value.into());
        serialize_u32(value: u32) U32 put_number(value.into());
        serialize_u64(value: u64) U64 put_number(value);
        serialize_u128(value: u128) U128 put(&value.to_le_bytes());
        serialize_i8(value: i8) I8 put(&value.to_le_bytes());
        serialize_i16(value: i16) I16 put_signed(value.into());
        serialize_i32(value: i32) I32 put_signed(value.into());
        serialize_i64(value: i64) I64 put_signed(value);
        serialize_i128(value: i128) I128 put(&value.to_le_bytes());
        serialize_f32(value: f32) F32 put(&value.to_le_bytes());
        serialize_f64(value: f64) F64 put(&value.to_le_bytes());
        serialize_char(value: char) Char put_number(value.into());
        serialize_str(value: &str) Str put_sized(value.as_bytes());
        serialize_bytes(value: &[u8]) Bytes put_sized(value);
    }

    #[inline]
    fn serialize_none(self) -> Done {
        self.scalar(Kind::None);
        Ok(())
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        value.serialize(self.within(Kind::Some, "")?)
    }

    #[inline]
    fn serialize_unit(self) -> Done {
        self.scalar(Kind::Unit);
        Ok(())
    }

    #[inline]
    fn serialize_unit_struct(self, _: &'static str) -> Done {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Done {
        value.serialize(self)
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, _: u32, name: &'static str) -> Done {
        self.within(Kind::Enum, name)?.scalar(Kind::Absent);
        Ok(())
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        value: &T,
    ) -> Done {
        value.serialize(self.within(Kind::Enum, name)?)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Fields<'a>, CodecError> {
        Ok(self.within(Kind::Enum, name)?.fields(Kind::Tuple))
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Fields<'a>, CodecError> {
        Ok(self.within(Kind::Enum, name)?.fields(Kind::Struct))
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Fields<'a>, CodecError> {
        Ok(self.fields(Kind::Tuple))
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Fields<'a>, CodecError> {
        Ok(self.fields(Kind::Tuple))
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Fields<'a>, CodecError> {
        Ok(self.fields(Kind::Struct))
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<Items<'a>, CodecError> {
        self.items(Kind::Seq, len)
    }

    #[inline]
    fn serialize_map(self, len: Option<usize>) -> Result<Items<'a>, CodecError> {
        self.items(Kind::Map, len)
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.place.asked.store(true, Relaxed);
        self.place.readable
    }
}

/// The fields of a tuple or a struct, each of which has a place of its own.
pub(super) struct Fields<'a> {
    shape: &'a mut Shape<'static>,
    out: &'a mut Output,
    next: usize,
}

impl Fields<'_> {
    #[inline]
    fn field(&mut self, name: &'static str) -> Result<Encoder<'_>, CodecError> {
        self.next += 1;
        Ok(Encoder { place: self.shape.part(self.next - 1, self.out)?, name, out: self.out })
    }

    #[inline]
    fn finish(self) -> Done {
        if self.next < self.shape.parts.len() {
            leave_out(&mut self.shape.parts[self.next..], self.out);
        }
        self.shape.completed = true;
        Ok(())
    }
}

#[cold]
fn leave_out(places: &mut [Shape<'static>], out: &mut Output) {
    for place in places {
        place.enter(Kind::Absent, "", out);
    }
}

macro_rules! positional {
    ($($kind:ident $method:ident),*) => {$(
        impl ser::$kind for Fields<'_> {
            type Ok = ();
            type Error = CodecError;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
                value.serialize(self.field("")?)
            }

            #[inline]
            fn end(self) -> Done {
                self.finish()
            }
        }
    )*};
}

positional!(SerializeTuple serialize_element, SerializeTupleStruct serialize_field, SerializeTupleVariant serialize_field);

macro_rules! named {
    ($($kind:ident),*) => {$(
        impl ser::$kind for Fields<'_> {
            type Ok = ();
            type Error = CodecError;

            #[inline]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Done {
                value.serialize(self.field(name)?)
            }

            fn skip_field(&mut self, _: &'static str) -> Done {
                self.field("")?.scalar(Kind::Absent);
                Ok(())
            }

            #[inline]
            fn end(self) -> Done {
                self.finish()
            }
        }
    )*};
}

named!(SerializeStruct, SerializeStructVariant);

/// The elements of a sequence, which share one place, or the keys and values of a map, which share two.
pub(super) struct Items<'a> {
    parts: &'a mut [Shape<'static>],
    out: &'a mut Output,
    /// Where the claimed count was written. It is corrected at the end if it was unknown or wrong.
    count_at: Range<usize>,
    claimed: usize,
    count: usize,
}

impl Items<'_> {
    #[inline]
    fn item<T: Serialize + ?Sized>(&mut self, part: usize, value: &T) -> Done {
        value.serialize(Encoder { place: &mut self.parts[part], name: "", out: self.out })
    }

    fn finish(self) -> Done {
        if self.count != self.claimed {
            let mut count = Vec::new();
            count.put_number(self.count as u64);
            self.out.bytes.splice(self.count_at, count);
        }
        Ok(())
    }
}

impl ser::SerializeSeq for Items<'_> {
    type Ok = ();
    type Error = CodecError;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.count += 1;
        self.item(0, value)
    }

    #[inline]
    fn end(self) -> Done {
        self.finish()
    }
}

impl ser::SerializeMap for Items<'_> {
    type Ok = ();
    type Error = CodecError;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        self.count += 1;
        self.item(0, key)
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.item(1, value)
    }

    #[inline]
    fn end(self) -> Done {
        self.finish()
    }
}
