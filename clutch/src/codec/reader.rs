//! Reads the values of one type, one after another.

use serde::de::DeserializeOwned;

use super::cbor;
use super::decoder::Decoder;
use super::input::{Input, budget, bytes_needed};
use super::shape::{Kind, PART_WEIGHT, Shape};
use crate::error::CodecError;

/// The most values, of any shape, that so many bytes can hold.
pub(crate) fn holds_at_most(len: usize) -> u64 {
    budget(len) / PART_WEIGHT
}

pub(crate) struct Reader<'a> {
    shape: &'a Shape<'a>,
    input: Input<'a>,
    len: usize,
    granted: u64,
}

impl<'a> Reader<'a> {
    /// Starts on `count` values, in time and memory that the length of `bytes` bounds.
    pub(crate) fn new(shape: &'a Shape<'a>, bytes: &'a [u8], count: u64) -> Result<Self, CodecError> {
        let granted = budget(bytes.len());
        let mut input = Input::new(bytes, granted);
        input.charge(count, shape.weight)?;
        Ok(Self { shape, input, len: bytes.len(), granted })
    }

    /// Starts on values that were just written, and are not padded yet.
    pub(super) fn unlimited(shape: &'a Shape<'a>, bytes: &'a [u8], count: u64) -> Self {
        let input = Input::new(bytes, u64::MAX - count * shape.weight);
        Self { shape, input, len: bytes.len(), granted: u64::MAX }
    }

    pub(crate) fn bytes_left(&self) -> usize {
        self.input.cursor.0.len()
    }

    /// Reads the next `count` values, and hands each to `take`.
    #[inline]
    pub(crate) fn read<T: DeserializeOwned>(
        &mut self,
        count: usize,
        mut take: impl FnMut(T),
    ) -> Result<(), CodecError> {
        for _ in 0..count {
            take(match self.shape.kind {
                Kind::Cbor => cbor::decode_untrusted(self.input.cursor.sized()?)?,
                _ => T::deserialize(Decoder::at(self.shape, &mut self.input)?)?,
            });
            if self.input.abandoned {
                return Err(CodecError::new("it has more parts than its type reads"));
            }
        }
        Ok(())
    }

    /// Reads the next `count` values, only to see that it can be done.
    pub(crate) fn check<T: DeserializeOwned>(&mut self, count: usize) -> Result<(), CodecError> {
        self.read::<T>(count, drop)
    }

    /// Checks that nothing is left but the padding, and gives the work that was done.
    pub(crate) fn finish(self) -> Result<u64, CodecError> {
        let (work, rest) = (self.granted - self.input.budget, self.input.cursor.0);
        let is_padding = self.len == bytes_needed(work) && rest.iter().all(|&byte| byte == 0);
        if !rest.is_empty() && !is_padding {
            return Err(CodecError::new("it is followed by bytes that its type does not read"));
        }
        Ok(work)
    }
}
