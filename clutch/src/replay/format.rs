//! The framing of a tape: a header, then records. `docs/formats.md` defines it.

use std::io::Read;

use serde::{Deserialize, Serialize};

use crate::error::FileError;
use crate::hash::xxh3;
use crate::session::SavedInput;
use crate::state::save::{check_version, read_exactly};

const MAGIC: &[u8] = b"clutch tape\0";
const VERSION: u32 = 1;

/// The size of a record's head: its kind, its length, and a checksum of those two.
const HEAD: usize = 1 + 8 + 4;

pub(super) mod kind {
    /// A save.
    pub(crate) const KEYFRAME: u8 = 1;
    /// A `TickRecord`.
    pub(crate) const TICK: u8 = 2;
    /// The names of the checksum's parts, for the ticks that follow.
    pub(crate) const PARTS: u8 = 3;
    /// The number of the next tick, which marks a recording that was finished properly.
    pub(crate) const END: u8 = 4;
}

/// `[tick, checksum after it, the low 32 bits of each part of that checksum, input]`.
#[derive(Serialize, Deserialize)]
pub(super) struct TickRecord<'a>(
    pub(super) u64,
    pub(super) u64,
    pub(super) Vec<u32>,
    #[serde(borrow)] pub(super) SavedInput<'a>,
);

pub(super) fn write_header(out: &mut Vec<u8>) {
    out.extend(MAGIC);
    out.extend(VERSION.to_le_bytes());
}

/// Appends a record with the payload that `fill` appends.
pub(super) fn write_record<E>(
    out: &mut Vec<u8>,
    kind: u8,
    fill: impl FnOnce(&mut Vec<u8>) -> Result<(), E>,
) -> Result<(), E> {
    let start = out.len();
    out.resize(start + HEAD, kind);
    fill(out)?;
    let (head, payload) = out[start..].split_at_mut(HEAD);
    let (described, check) = head.split_at_mut(HEAD - 4);
    described[1..].copy_from_slice(&(payload.len() as u64).to_le_bytes());
    check.copy_from_slice(&head_check(described));
    let checksum = xxh3(payload);
    out.extend(checksum.to_le_bytes());
    Ok(())
}

/// The head has a checksum of its own, or a damaged length would look like a tape that was cut short.
fn head_check(described: &[u8]) -> [u8; 4] {
    (xxh3(described) as u32).to_le_bytes()
}

pub(super) fn read_header(reader: &mut dyn Read) -> Result<(), FileError> {
    let mut header = Vec::new();
    read_exactly(reader, MAGIC.len() as u64 + 4, &mut header)?;
    let (magic, version) = header.split_at(header.len().min(MAGIC.len()));
    if !MAGIC.starts_with(magic) {
        return Err(FileError::Foreign("tape"));
    }
    check_version(u32::from_le_bytes(version.try_into().map_err(|_| FileError::Truncated)?), VERSION)
}

/// Appends the payload of the next record to `bytes`, and gives its kind. Gives none, and appends
/// nothing, if the tape ends before the record does.
pub(super) fn read_record(reader: &mut dyn Read, bytes: &mut Vec<u8>) -> Result<Option<u8>, FileError> {
    let damaged = || FileError::Corrupt("a record does not match its checksum".into());
    let start = bytes.len();
    let whole = read_exactly(reader, HEAD as u64, bytes)?;
    let head = bytes.last_chunk::<HEAD>().copied().filter(|_| whole);
    bytes.truncate(start);
    let Some([kind, len @ .., a, b, c, d]) = head else { return Ok(None) };
    if head_check(&[&[kind][..], &len].concat()) != [a, b, c, d] {
        return Err(damaged());
    }
    if !read_exactly(reader, u64::from_le_bytes(len).saturating_add(8), bytes)? {
        bytes.truncate(start);
        return Ok(None);
    }
    let end = bytes.len() - 8;
    if bytes[end..] != xxh3(&bytes[start..end]).to_le_bytes() {
        return Err(damaged());
    }
    bytes.truncate(end);
    Ok(Some(kind))
}
