//! Reads one value by its shape.
//!
//! A type is given what was written, whatever it asks for, and its visitor decides whether that will
//! do. Beyond that, the decoder makes the allowances that JSON makes: a plain value can be read as an
//! option and the reverse, a text as a unit variant, bytes as a sequence, and a key as a text or a number.

use std::slice;
use std::sync::atomic::Ordering::Relaxed;

use serde::Deserialize;
use serde::de::value::{BorrowedStrDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, Visitor};

use super::input::Input;
use super::shape::{DEPTH_LIMIT, Kind, Shape, too_deep};
use crate::error::CodecError;

type Result<T> = std::result::Result<T, CodecError>;

/// The contents of a variant that was written as a text.
static NO_CONTENTS: Shape<'static> = Shape::new(Kind::Absent, "", false, 0);

pub(super) struct Decoder<'a, 'de> {
    /// Never a choice.
    shape: &'de Shape<'de>,
    input: &'a mut Input<'de>,
}

impl<'a, 'de> Decoder<'a, 'de> {
    #[inline]
    pub(super) fn at(place: &'de Shape<'de>, input: &'a mut Input<'de>) -> Result<Self> {
        Ok(Self { shape: input.shape_at(place)?, input })
    }

    /// The decoder for what an option or an enum holds.
    #[inline]
    fn within(self) -> Result<Self> {
        Self::at(&self.shape.parts[0], self.input)
    }

    /// Goes past each `Some`, for a type that does not ask for an option.
    fn past_options(mut self) -> Result<Self> {
        while self.shape.kind == Kind::Some {
            self = self.within()?;
        }
        Ok(self)
    }

    /// Whether this `Some` would look like `None` if it were left out.
    fn holds_nothing(&self) -> Result<bool> {
        let mut ahead = Input::new(self.input.cursor.0, self.input.budget);
        let inmost = Decoder { shape: self.shape, input: &mut ahead }.past_options()?;
        Ok(matches!(inmost.shape.kind, Kind::None | Kind::Unit))
    }

    #[inline]
    fn fields(self) -> Fields<'a, 'de> {
        Fields { places: self.shape.parts.iter(), value: None, input: self.input }
    }

    #[inline]
    fn items(self) -> Result<Items<'a, 'de>> {
        let left = self.input.count(self.shape)?;
        Ok(Items { places: &self.shape.parts, left, value_is_next: false, input: self.input })
    }

    /// Gives the visitor whatever was written.
    #[inline(never)]
    fn visit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let input = &mut *self.input;
        match self.shape.kind {
            Kind::Absent | Kind::Unit => visitor.visit_unit(),
            Kind::Bool => visitor.visit_bool(input.bool()?),
            Kind::U8 => visitor.visit_u8(u8::from_le_bytes(input.cursor.array()?)),
            Kind::U16 => visitor.visit_u16(input.unsigned()?),
            Kind::U32 => visitor.visit_u32(input.unsigned()?),
            Kind::U64 => visitor.visit_u64(input.unsigned()?),
            Kind::I8 => visitor.visit_i8(i8::from_le_bytes(input.cursor.array()?)),
            Kind::I16 => visitor.visit_i16(input.signed()?),
            Kind::I32 => visitor.visit_i32(input.signed()?),
            Kind::I64 => visitor.visit_i64(input.signed()?),
            // Many visitors, and serde's own buffer, take nothing wider than 64 bits.
            Kind::U128 => match u128::from_le_bytes(input.cursor.array()?) {
                narrow if narrow <= u64::MAX.into() => visitor.visit_u64(narrow as u64),
                wide => visitor.visit_u128(wide),
            },
            Kind::I128 => {
                let wide = i128::from_le_bytes(input.cursor.array()?);
                match (i64::try_from(wide), u64::try_from(wide)) {
                    (Ok(narrow), _) => visitor.visit_i64(narrow),
                    (_, Ok(narrow)) => visitor.visit_u64(narrow),
                    _ => visitor.visit_i128(wide),
                }
            }
            Kind::F32 => visitor.visit_f32(f32::from_le_bytes(input.cursor.array()?)),
            Kind::F64 => visitor.visit_f64(f64::from_le_bytes(input.cursor.array()?)),
            Kind::Char => visitor.visit_char(input.char()?),
            Kind::Str => visitor.visit_borrowed_str(input.cursor.text()?),
            Kind::Bytes => visitor.visit_borrowed_bytes(input.cursor.sized()?),
            Kind::None => visitor.visit_none(),
            Kind::Some if self.holds_nothing()? => visitor.visit_some(self.within()?),
            Kind::Some => self.past_options()?.deserialize_any(visitor),
            Kind::Seq => visitor.visit_seq(&mut self.items()?),
            Kind::Map => visitor.visit_map(&mut self.items()?),
            Kind::Tuple => visitor.visit_seq(&mut self.fields()),
            Kind::Struct => visitor.visit_map(&mut self.fields()),
            // A unit variant is its name, and any other is like a struct of one field.
            Kind::Enum => match self.within()? {
                Decoder { shape, .. } if shape.kind == Kind::Absent => visitor.visit_borrowed_str(shape.name),
                Decoder { shape, input } => visitor.visit_map(&mut Fields {
                    places: slice::from_ref(shape).iter(),
                    value: None,
                    input,
                }),
            },
            Kind::Choice | Kind::Unseen | Kind::Cbor => {
                Err(CodecError::new("a part of it was never written"))
            }
        }
    }

    /// Gives a sequence to a type that asked for a tuple. Out of line, so that a tuple is read in line.
    #[inline(never)]
    fn visit_as_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    /// Gives a type that asked for a number something that was written as another kind.
    #[cold]
    fn visit_as_number<T: std::str::FromStr, V: Visitor<'de>>(
        mut self,
        visitor: V,
        visit: fn(V, T) -> Result<V::Value>,
    ) -> Result<V::Value> {
        match self.numeric_key() {
            Some(number) => visit(visitor, number),
            None => self.visit(visitor),
        }
    }

    /// The number that a key spells, if it is a text that does.
    fn numeric_key<T: std::str::FromStr>(&mut self) -> Option<T> {
        let mut ahead = self.input.cursor;
        let is_text_key = self.shape.is_key && self.shape.kind == Kind::Str;
        let number = is_text_key.then(|| ahead.text().ok()?.parse().ok()).flatten()?;
        self.input.cursor = ahead;
        Some(number)
    }

    /// The spelling of a key that is an integer or a `bool`.
    fn spelled_key(self) -> Result<String> {
        Ok(match self.shape.kind {
            Kind::Bool => bool::deserialize(self)?.to_string(),
            Kind::U128 => u128::deserialize(self)?.to_string(),
            _ => i128::deserialize(self)?.to_string(),
        })
    }

    /// Reads the name of a variant, however it was written.
    fn variant(self) -> Result<Variant<'a, 'de>> {
        let Self { shape, input } = self.past_options()?;
        let (name, contents) = match (shape.kind, &shape.parts[..]) {
            (Kind::Enum | Kind::Struct, [only]) => input.shape_at(only).map(|shape| (shape.name, shape))?,
            (Kind::Str, _) => (input.cursor.text()?, &NO_CONTENTS),
            (Kind::Map, [key, value]) if input.count(shape)? == 1 => {
                (<&str>::deserialize(Decoder::at(key, input)?)?, input.shape_at(value)?)
            }
            (kind, _) => {
                return Err(CodecError::new(format_args!("invalid type: {kind:?}, expected an enum")));
            }
        };
        Ok(Variant { name, contents: Decoder { shape: contents, input } })
    }
}

macro_rules! scalars {
    ($($method:ident $kind:ident $visit:ident |$input:ident| $read:expr;)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            if self.shape.kind == Kind::$kind {
                let $input = self.input;
                return visitor.$visit($read);
            }
            self.visit_as_number(visitor, V::$visit)
        }
    )*};
}

macro_rules! as_written {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.visit(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Decoder<'_, 'de> {
    type Error = CodecError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.input.asked_at.get() != self.input.cursor.0.len() {
            self.shape.buffered.store(true, Relaxed);
        }
        self.visit(visitor)
    }

    scalars! {
        deserialize_bool Bool visit_bool |input| input.bool()?;
        deserialize_u8 U8 visit_u8 |input| u8::from_le_bytes(input.cursor.array()?);
        deserialize_u16 U16 visit_u16 |input| input.unsigned()?;
        deserialize_u32 U32 visit_u32 |input| input.unsigned()?;
        deserialize_u64 U64 visit_u64 |input| input.unsigned()?;
        deserialize_u128 U128 visit_u128 |input| u128::from_le_bytes(input.cursor.array()?);
        deserialize_i8 I8 visit_i8 |input| i8::from_le_bytes(input.cursor.array()?);
        deserialize_i16 I16 visit_i16 |input| input.signed()?;
        deserialize_i32 I32 visit_i32 |input| input.signed()?;
        deserialize_i64 I64 visit_i64 |input| input.signed()?;
        deserialize_i128 I128 visit_i128 |input| i128::from_le_bytes(input.cursor.array()?);
        deserialize_f32 F32 visit_f32 |input| f32::from_le_bytes(input.cursor.array()?);
        deserialize_f64 F64 visit_f64 |input| f64::from_le_bytes(input.cursor.array()?);
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let is_whole_number = (Kind::Bool as u8..=Kind::I128 as u8).contains(&(self.shape.kind as u8));
        match self.shape.is_key && is_whole_number {
            true => visitor.visit_string(self.spelled_key()?),
            false => self.visit(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let (shape, is_implied) = match self.shape.kind {
            Kind::None | Kind::Unit => return visitor.visit_none(),
            Kind::Some => (self.input.shape_at(&self.shape.parts[0])?, false),
            // This goes no deeper into the shape, so a type that is an option of itself would never stop.
            _ if self.input.implied_options == DEPTH_LIMIT => return Err(too_deep()),
            _ => (self.shape, true),
        };
        self.input.implied_options += u16::from(is_implied);
        let outcome = visitor.visit_some(Decoder { shape, input: self.input });
        self.input.implied_options -= u16::from(is_implied);
        outcome
    }

    #[inline]
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.shape.kind {
            Kind::Unit | Kind::None => visitor.visit_unit(),
            _ => self.visit(visitor),
        }
    }

    #[inline]
    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        // serde_json's `RawValue` is written as a struct whose one field has this private name.
        if name.starts_with('$') && matches!(&self.shape.parts[..], [only] if only.name == name) {
            return self.visit(visitor);
        }
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.shape.kind {
            Kind::Seq => visitor.visit_seq(&mut self.items()?),
            Kind::Bytes => {
                SeqDeserializer::new(self.input.cursor.sized()?.iter().copied()).deserialize_any(visitor)
            }
            _ => self.visit(visitor),
        }
    }

    // Out of line, an array comes back through memory, in stores that are narrower than the loads.
    #[inline(always)]
    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        match self.shape.kind {
            Kind::Tuple => visitor.visit_seq(&mut self.fields()),
            _ => self.visit_as_seq(visitor),
        }
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.shape.kind {
            // A unit struct that has since been given fields is one in which they are all missing.
            Kind::Struct | Kind::Unit => visitor.visit_map(&mut self.fields()),
            _ => self.visit(visitor),
        }
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_enum(self.variant()?)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.visit(IgnoredAny)?;
        visitor.visit_unit()
    }

    as_written!(deserialize_char deserialize_bytes deserialize_byte_buf deserialize_map deserialize_identifier);

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.input.asked_at.set(self.input.cursor.0.len());
        self.shape.readable
    }
}

/// The fields of a tuple or a struct.
struct Fields<'a, 'de> {
    places: slice::Iter<'de, Shape<'de>>,
    /// The shape of the field whose name has just been read.
    value: Option<&'de Shape<'de>>,
    input: &'a mut Input<'de>,
}

// A check after the visitor has returned would make every value be copied once more.
impl Drop for Fields<'_, '_> {
    #[inline]
    fn drop(&mut self) {
        if self.value.is_some() || self.places.len() > 0 && !self.the_rest_are_absent() {
            self.input.abandoned = true;
        }
    }
}

impl<'de> Fields<'_, 'de> {
    /// The shape of the next field that this value has.
    #[inline]
    fn next(&mut self) -> Result<Option<&'de Shape<'de>>> {
        for place in &mut self.places {
            let shape = self.input.shape_at(place)?;
            if shape.kind != Kind::Absent {
                return Ok(Some(shape));
            }
        }
        Ok(None)
    }

    #[cold]
    fn the_rest_are_absent(&mut self) -> bool {
        matches!(self.next(), Ok(None))
    }
}

impl<'de> de::SeqAccess<'de> for Fields<'_, 'de> {
    type Error = CodecError;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(shape) = self.next()? else { return Ok(None) };
        seed.deserialize(Decoder { shape, input: self.input }).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Fields<'_, 'de> {
    type Error = CodecError;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.value = self.next()?;
        let Some(shape) = self.value else { return Ok(None) };
        seed.deserialize(BorrowedStrDeserializer::new(shape.name)).map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let shape = self.value.take().ok_or_else(out_of_turn)?;
        seed.deserialize(Decoder { shape, input: self.input })
    }
}

#[cold]
fn out_of_turn() -> CodecError {
    CodecError::new("its `Deserialize` does not take keys and values in turn")
}

/// The elements of a sequence, or the entries of a map.
struct Items<'a, 'de> {
    places: &'de [Shape<'de>],
    left: u64,
    value_is_next: bool,
    input: &'a mut Input<'de>,
}

impl Drop for Items<'_, '_> {
    #[inline]
    fn drop(&mut self) {
        self.input.abandoned |= self.left > 0 || self.value_is_next;
    }
}

impl<'de> de::SeqAccess<'de> for Items<'_, 'de> {
    type Error = CodecError;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(Decoder::at(&self.places[0], self.input)?).map(Some)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.left.try_into().ok()
    }
}

impl<'de> de::MapAccess<'de> for Items<'_, 'de> {
    type Error = CodecError;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if std::mem::replace(&mut self.value_is_next, self.left > 0) {
            return Err(out_of_turn());
        }
        de::SeqAccess::next_element_seed(self, seed)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        if !std::mem::take(&mut self.value_is_next) {
            return Err(out_of_turn());
        }
        seed.deserialize(Decoder::at(&self.places[1], self.input)?)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        de::SeqAccess::size_hint(self)
    }
}

struct Variant<'a, 'de> {
    name: &'de str,
    contents: Decoder<'a, 'de>,
}

impl<'a, 'de> de::EnumAccess<'de> for Variant<'a, 'de> {
    type Error = CodecError;
    type Variant = Decoder<'a, 'de>;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self::Variant)> {
        Ok((seed.deserialize(BorrowedStrDeserializer::<CodecError>::new(self.name))?, self.contents))
    }
}

impl<'de> de::VariantAccess<'de> for Decoder<'_, 'de> {
    type Error = CodecError;

    #[inline]
    fn unit_variant(self) -> Result<()> {
        if self.shape.kind == Kind::Absent { Ok(()) } else { <()>::deserialize(self) }
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self)
    }

    #[inline]
    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_struct("", fields, visitor)
    }
}
