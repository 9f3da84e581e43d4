//! The digest of a run of values: XXH3 of their canonical encodings, end to end.

use serde::Serialize;

use super::canonical::encode;
use super::sink::Sink;
use super::xxh3::xxh3;
use crate::error::CodecError;

/// Keeps all the bytes that it is given.
struct GrowingBuffer<'a> {
    bytes: &'a mut Vec<u8>,
}

impl Sink for GrowingBuffer<'_> {
    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    fn begin_entry(&mut self) -> usize {
        self.bytes.len()
    }

    #[inline]
    fn end_entry(&mut self, begun: usize) -> u64 {
        let digest = xxh3(&self.bytes[begun..]);
        self.bytes.truncate(begun);
        digest
    }
}

/// Counts the bytes that it is given, and keeps those that fit.
struct FixedBuffer<'a> {
    bytes: &'a mut [u8],
    len: usize,
    /// The value has unordered entries, which this buffer has no room to hash.
    has_entries: bool,
}

impl Sink for FixedBuffer<'_> {
    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        if let Some(room) = self.bytes.get_mut(self.len..self.len + bytes.len()) {
            room.copy_from_slice(bytes);
        }
        self.len += bytes.len();
    }

    #[inline]
    fn begin_entry(&mut self) -> usize {
        self.has_entries = true;
        0
    }

    #[inline]
    fn end_entry(&mut self, _: usize) -> u64 {
        0
    }
}

/// Gives the width of the value's encoding, or 0 if a fixed buffer cannot hold it at any width.
#[inline(always)]
fn encode_into<T: Serialize>(value: &T, bytes: &mut [u8]) -> Result<usize, CodecError> {
    let mut buffer = FixedBuffer { bytes, len: 0, has_entries: false };
    encode(value, &mut buffer)?;
    Ok(if buffer.has_entries { 0 } else { buffer.len })
}

pub(crate) fn digest_rows<T: Serialize>(rows: &[T], scratch: &mut Vec<u8>) -> Result<u64, CodecError> {
    encode_rows(rows, scratch).map(xxh3)
}

/// The canonical encodings of `rows`, end to end.
pub(crate) fn encode_rows<'a, T: Serialize>(
    rows: &[T],
    scratch: &'a mut Vec<u8>,
) -> Result<&'a [u8], CodecError> {
    // A type that owns no memory usually encodes to one width. The compiler then works that width
    // out, the bounds checks fold away, and what is left is close to a plain copy.
    if let Some(first) = rows.first().filter(|_| !std::mem::needs_drop::<T>()) {
        let width = encode_into(first, &mut [])?;
        if width > 0 && fill_evenly(rows, width, scratch)? {
            return Ok(&scratch[..width * rows.len()]);
        }
    }
    scratch.clear();
    let mut buffer = GrowingBuffer { bytes: scratch };
    rows.iter().try_for_each(|row| encode(row, &mut buffer))?;
    Ok(scratch)
}

/// Encodes each row into `width` bytes, and says whether each filled them exactly.
#[inline(always)]
fn fill_evenly<T: Serialize>(rows: &[T], width: usize, scratch: &mut Vec<u8>) -> Result<bool, CodecError> {
    let total = width * rows.len();
    if scratch.len() < total {
        scratch.resize(total, 0);
    }
    for (row, room) in rows.iter().zip(scratch[..total].chunks_exact_mut(width)) {
        if encode_into(row, room)? != width {
            return Ok(false);
        }
    }
    Ok(true)
}
