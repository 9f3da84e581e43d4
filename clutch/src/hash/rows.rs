//! The digest of a run of values: XXH3 of their canonical encodings, end to end.

use serde::Serialize;

use super::canonical::{Encoder, Sink};
use super::xxh3;
use crate::error::CodecError;

/// A fixed slot that counts what it is given, and keeps what fits.
struct Slot<'a> {
    bytes: &'a mut [u8],
    len: usize,
}

impl Sink for Slot<'_> {
    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        if let Some(room) = self.bytes.get_mut(self.len..self.len + bytes.len()) {
            room.copy_from_slice(bytes);
        }
        self.len += bytes.len();
    }
}

#[inline(always)]
fn encode_into<T: Serialize>(value: &T, bytes: &mut [u8]) -> Result<usize, CodecError> {
    let mut slot = Slot { bytes, len: 0 };
    value.serialize(Encoder(&mut slot))?;
    Ok(slot.len)
}

pub(crate) fn digest_rows<T: Serialize>(rows: &[T], scratch: &mut Vec<u8>) -> Result<u64, CodecError> {
    // A type that owns no memory usually encodes to one width. The compiler then works that width
    // out, the bounds checks fold away, and what is left is close to a plain copy.
    if let Some(first) = rows.first().filter(|_| !std::mem::needs_drop::<T>()) {
        let width = encode_into(first, &mut [])?;
        if width > 0 && fill_slots(rows, width, scratch)? {
            return Ok(xxh3(&scratch[..width * rows.len()]));
        }
    }
    scratch.clear();
    rows.iter().try_for_each(|row| row.serialize(Encoder(scratch)))?;
    Ok(xxh3(scratch))
}

/// Encodes each row into a slot of `width` bytes, and says whether each filled its slot exactly.
#[inline(always)]
fn fill_slots<T: Serialize>(rows: &[T], width: usize, scratch: &mut Vec<u8>) -> Result<bool, CodecError> {
    let total = width * rows.len();
    if scratch.len() < total {
        scratch.resize(total, 0);
    }
    for (row, slot) in rows.iter().zip(scratch[..total].chunks_exact_mut(width)) {
        if encode_into(row, slot)? != width {
            return Ok(false);
        }
    }
    Ok(true)
}
