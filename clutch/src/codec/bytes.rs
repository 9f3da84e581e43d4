//! Numbers of variable length, and byte strings.

use unsigned_varint::{decode, encode};

use crate::error::CodecError;

/// The most bytes that a number takes. The last of that many holds only one bit.
const LONGEST_NUMBER: usize = 10;

/// Why bytes could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Malformed {
    #[error("a count or a length reaches past its end")]
    Short,
    #[error("a number is padded, or too large for 64 bits")]
    Number,
    #[error("a text is not UTF-8")]
    Text,
}

impl From<Malformed> for CodecError {
    #[cold]
    fn from(cause: Malformed) -> Self {
        Self::new(cause)
    }
}

/// Appends what a [`Cursor`] reads.
pub(crate) trait Put {
    /// The bytes so far, to which `needed` more are about to be appended.
    fn with_room(&mut self, needed: usize) -> &mut Vec<u8>;

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.with_room(bytes.len()).extend_from_slice(bytes);
    }

    #[inline]
    fn put_number(&mut self, number: u64) {
        match number {
            0..0x80 => self.put(&[number as u8]),
            _ => put_long_number(self.with_room(LONGEST_NUMBER), number),
        }
    }

    /// A number that is short if it is near zero on either side.
    #[inline]
    fn put_signed(&mut self, number: i64) {
        self.put_number((number << 1 ^ number >> 63).cast_unsigned());
    }

    /// Bytes after their length.
    #[inline]
    fn put_sized(&mut self, bytes: &[u8]) {
        self.put_number(bytes.len() as u64);
        self.put(bytes);
    }
}

impl Put for Vec<u8> {
    #[inline]
    fn with_room(&mut self, _: usize) -> &mut Vec<u8> {
        self
    }
}

/// Encodes in place, since copying a few bytes of unknown length costs more than encoding them.
fn put_long_number(out: &mut Vec<u8>, number: u64) {
    let start = out.len();
    out.extend_from_slice(&[0; LONGEST_NUMBER]);
    let len = encode::u64(number, out.last_chunk_mut().expect("room was just made")).len();
    out.truncate(start + len);
}

/// The bytes that are left to read.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a>(pub(crate) &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub(crate) fn bytes(&mut self, count: u64) -> Result<&'a [u8], Malformed> {
        usize::try_from(count).ok().and_then(|count| self.0.split_off(..count)).ok_or(Malformed::Short)
    }

    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let (array, rest) = self.0.split_first_chunk().ok_or(Malformed::Short)?;
        self.0 = rest;
        Ok(*array)
    }

    #[inline]
    pub(crate) fn number(&mut self) -> Result<u64, Malformed> {
        match self.0 {
            [byte @ 0..0x80, rest @ ..] => {
                self.0 = rest;
                Ok((*byte).into())
            }
            _ => self.long_number(),
        }
    }

    fn long_number(&mut self) -> Result<u64, Malformed> {
        let (number, rest) = decode::u64(self.0).map_err(|error| match error {
            decode::Error::Insufficient => Malformed::Short,
            _ => Malformed::Number,
        })?;
        // The library drops the bits that do not fit, which would give a number a second spelling.
        if self.0.len() - rest.len() == LONGEST_NUMBER && self.0[LONGEST_NUMBER - 1] > 1 {
            return Err(Malformed::Number);
        }
        self.0 = rest;
        Ok(number)
    }

    #[inline]
    pub(crate) fn signed(&mut self) -> Result<i64, Malformed> {
        self.number().map(|number| (number >> 1 ^ (number & 1).wrapping_neg()).cast_signed())
    }

    #[inline]
    pub(crate) fn sized(&mut self) -> Result<&'a [u8], Malformed> {
        let len = self.number()?;
        self.bytes(len)
    }

    pub(crate) fn text(&mut self) -> Result<&'a str, Malformed> {
        str::from_utf8(self.sized()?).map_err(|_| Malformed::Text)
    }
}
