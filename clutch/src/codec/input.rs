//! The bytes of some values, and the work that reading them may take.
//!
//! A unit takes no bytes, and a name is stored once however many values have it. So a few bytes could
//! stand for any amount of work, if each did not pay for only so much. A writer pads with zeros where
//! honest values need more.

use std::cell::Cell;

use super::bytes::Cursor;
use super::shape::{Kind, Shape};
use crate::error::CodecError;

const WORK_PER_BYTE: u64 = 128;
/// So many bytes are granted besides, so that a small value is never padded.
const FREE_BYTES: u64 = 8;

/// The work that so many bytes pay for.
pub(super) fn budget(len: usize) -> u64 {
    (len as u64 + FREE_BYTES) * WORK_PER_BYTE
}

/// The fewest bytes that pay for so much work.
pub(super) fn bytes_needed(work: u64) -> usize {
    work.div_ceil(WORK_PER_BYTE).saturating_sub(FREE_BYTES) as usize
}

pub(super) struct Input<'de> {
    pub(super) cursor: Cursor<'de>,
    /// The work that may still be done.
    pub(super) budget: u64,
    /// How many of the options that are being read were not written as options.
    pub(super) implied_options: u16,
    /// How many bytes were left at the last call of `is_human_readable`.
    pub(super) asked_at: Cell<usize>,
    /// A visitor has stopped before the last part of a value, so what follows is out of step.
    pub(super) abandoned: bool,
}

impl<'de> Input<'de> {
    pub(super) fn new(bytes: &'de [u8], budget: u64) -> Self {
        Self {
            cursor: Cursor(bytes),
            budget,
            implied_options: 0,
            asked_at: usize::MAX.into(),
            abandoned: false,
        }
    }

    /// Pays for `count` values of one weight, before any of them is read or given room.
    #[inline]
    pub(super) fn charge(&mut self, count: u64, weight: u64) -> Result<(), CodecError> {
        self.budget = self.budget.checked_sub(count.saturating_mul(weight)).ok_or_else(too_much)?;
        Ok(())
    }

    /// The shape of the next value, which lies at `place`. It is never a choice.
    #[inline]
    pub(super) fn shape_at(&mut self, place: &'de Shape<'de>) -> Result<&'de Shape<'de>, CodecError> {
        if place.kind == Kind::Choice { self.choose(place) } else { Ok(place) }
    }

    fn choose(&mut self, place: &'de Shape<'de>) -> Result<&'de Shape<'de>, CodecError> {
        let chosen = usize::try_from(self.cursor.number()?).ok().and_then(|at| place.parts.get(at));
        let chosen =
            chosen.ok_or_else(|| CodecError::new("it makes a choice that its shape does not offer"))?;
        self.charge(1, chosen.weight)?;
        Ok(chosen)
    }

    /// Reads the number of items in a sequence or a map, and pays for them.
    #[inline]
    pub(super) fn count(&mut self, collection: &Shape<'_>) -> Result<u64, CodecError> {
        let count = self.cursor.number()?;
        self.charge(count, collection.parts.iter().map(|part| part.weight).sum())?;
        Ok(count)
    }

    #[inline]
    pub(super) fn unsigned<T: TryFrom<u64>>(&mut self) -> Result<T, CodecError> {
        self.cursor.number()?.try_into().map_err(|_| out_of_range())
    }

    #[inline]
    pub(super) fn signed<T: TryFrom<i64>>(&mut self) -> Result<T, CodecError> {
        self.cursor.signed()?.try_into().map_err(|_| out_of_range())
    }

    #[inline]
    pub(super) fn bool(&mut self) -> Result<bool, CodecError> {
        match self.cursor.array()? {
            [byte @ (0 | 1)] => Ok(byte == 1),
            _ => Err(out_of_range()),
        }
    }

    pub(super) fn char(&mut self) -> Result<char, CodecError> {
        char::from_u32(self.unsigned()?).ok_or_else(out_of_range)
    }
}

#[cold]
fn too_much() -> CodecError {
    CodecError::new("it claims to hold more than its length allows")
}

#[cold]
fn out_of_range() -> CodecError {
    CodecError::new("a number is out of range for its kind")
}
