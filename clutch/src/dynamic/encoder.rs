//! Encoding the values of one type, one at a time.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::shape::ValueShape;
use crate::codec::LoneShape;
use crate::error::{Error, StateError};
use crate::map::Map;

/// A type with many options has countless shapes, so the encoder starts afresh when it has met this many.
const SHAPE_LIMIT: usize = 1024;

/// Turns values into a shape and bare bytes, in the encoding of saves.
///
/// Neither tells anything of another value, so each can go to whoever may see just that one.
pub struct ValueEncoder<T> {
    known: Vec<Known>,
    places: Map<ValueShape, usize>,
    /// The place in `known` of the last value's shape.
    latest: usize,
    bytes: Vec<u8>,
    marker: PhantomData<fn(&T)>,
}

struct Known {
    shape: ValueShape,
    /// What writes further values of that shape with no allocation, if it can be had.
    ready: Option<LoneShape>,
}

impl<T: Serialize + DeserializeOwned> ValueEncoder<T> {
    /// An encoder that has met no value.
    pub fn new() -> Self {
        Self { known: Vec::new(), places: Map::default(), latest: 0, bytes: Vec::new(), marker: PhantomData }
    }

    /// Gives the shape of a value and its bytes, for [`DataType::decode`](super::DataType::decode).
    ///
    /// It is fastest if the value holds no list or map, and has the `likely` shape, or else that of the last one.
    /// Any other is also read back, and refused if that fails.
    #[inline]
    pub fn encode(&mut self, value: &T, likely: Option<&ValueShape>) -> Result<(&ValueShape, &[u8]), Error> {
        if let Some(likely) = likely
            && !self.known.get(self.latest).is_some_and(|known| known.shape.is(likely))
        {
            self.latest = self.places.get(likely).copied().unwrap_or(self.latest);
        }
        let ready = self.known.get_mut(self.latest).and_then(|known| known.ready.as_mut());
        if !ready.is_some_and(|ready| ready.write_next(value, &mut self.bytes)) {
            self.encode_afresh(value)?;
        }
        Ok((&self.known[self.latest].shape, &self.bytes))
    }

    #[inline(never)]
    fn encode_afresh(&mut self, value: &T) -> Result<(), Error> {
        if let Some(missed) = self.known.get_mut(self.latest) {
            missed.ready = None;
        }
        let lone = LoneShape::write_first(value, &mut self.bytes).map_err(|error| StateError::Serde {
            subject: format!("a `{}`", type_name::<T>()),
            message: error.to_string(),
        })?;
        if !self.known.get(self.latest).is_some_and(|known| known.shape.tree().is_stored_like(&lone.shape)) {
            self.latest = self.place_of(ValueShape::from_bytes(&lone.shape.to_bytes())?);
        }
        self.known[self.latest].ready = lone.is_reusable().then_some(lone);
        Ok(())
    }

    fn place_of(&mut self, shape: ValueShape) -> usize {
        if self.known.len() == SHAPE_LIMIT {
            self.known.clear();
            self.places.clear();
        }
        *self.places.entry(shape).or_insert_with_key(|shape| {
            self.known.push(Known { shape: shape.clone(), ready: None });
            self.known.len() - 1
        })
    }
}

impl<T: Serialize + DeserializeOwned> Default for ValueEncoder<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for ValueEncoder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ValueEncoder<{}>", type_name::<T>())
    }
}
