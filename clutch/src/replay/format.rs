//! The framing of a tape: a header, then records. `docs/formats.md` defines it.

use std::convert::Infallible;
use std::io::{self, ErrorKind, Read};

use crate::error::FileError;
use crate::hash::xxh3;
use crate::state::save::{check_version, read_exactly};

const MAGIC: &[u8] = b"clutch tape\0";
const VERSION: u32 = 2;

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
    /// A name or a shape, which later records refer to by number.
    pub(crate) const PIECE: u8 = 5;
}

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

/// Appends a record whose payload is at hand.
pub(super) fn put_record(out: &mut Vec<u8>, kind: u8, payload: &[u8]) {
    let Ok(()) = write_record::<Infallible>(out, kind, |out| {
        out.extend_from_slice(payload);
        Ok(())
    });
}

/// The head has a checksum of its own, or a damaged length would look like a tape that was cut short.
fn head_check(described: &[u8]) -> [u8; 4] {
    (xxh3(described) as u32).to_le_bytes()
}

/// Makes a reader that fails with `UnexpectedEof` simply end there. A decompressor fails like that when
/// its stream has no trailer, which is how a crash leaves a compressed tape.
pub(super) struct EndsEarly<R>(Option<R>);

impl<R> EndsEarly<R> {
    pub(super) fn new(reader: R) -> Self {
        Self(Some(reader))
    }
}

impl<R: Read> Read for EndsEarly<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.as_mut().map_or(Ok(0), |reader| reader.read(buffer)) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                self.0 = None;
                Ok(0)
            }
            outcome => outcome,
        }
    }
}

/// Whether nothing but zeros is left. It keeps none of what it reads.
pub(super) fn only_zeros_remain(reader: &mut dyn Read) -> Result<bool, FileError> {
    const PIECE: u64 = 8192;
    let mut piece = Vec::new();
    loop {
        piece.clear();
        let more = read_exactly(reader, PIECE, &mut piece)?;
        let zeros = piece.iter().all(|&byte| byte == 0);
        if !(zeros && more) {
            return Ok(zeros);
        }
    }
}

/// Whether `found` agrees with `expected` up to some byte, and the tape is all zeros from that byte on.
/// A power cut leaves that behind when a file's length reached the disk and its last data did not.
fn turns_to_zeros(found: &[u8], expected: &[u8], rest: &mut dyn Read) -> Result<bool, FileError> {
    let agreeing = found.iter().zip(expected).take_while(|(a, b)| a == b).count();
    Ok(found[agreeing..].iter().all(|&byte| byte == 0) && only_zeros_remain(rest)?)
}

/// Gives the version of the tape.
pub(super) fn read_header(reader: &mut dyn Read) -> Result<u32, FileError> {
    let mut header = Vec::new();
    read_exactly(reader, MAGIC.len() as u64 + 4, &mut header)?;
    let (magic, version) = header.split_at(header.len().min(MAGIC.len()));
    let is_ours = MAGIC.starts_with(magic);
    // Data that is zeros from its first byte shows no sign of having been a tape.
    if (!is_ours || version == [0; 4]) && header[0] != 0 && turns_to_zeros(&header, MAGIC, reader)? {
        return Err(FileError::Truncated);
    }
    if !is_ours {
        return Err(FileError::Foreign("tape"));
    }
    check_version(u32::from_le_bytes(version.try_into().map_err(|_| FileError::Truncated)?), VERSION)
}

/// Appends the payload of the next record to `bytes`, and gives its kind. Gives none, and appends
/// nothing, if the tape ends or turns to zeros before the record does.
pub(super) fn read_record(reader: &mut dyn Read, bytes: &mut Vec<u8>) -> Result<Option<u8>, FileError> {
    let start = bytes.len();
    let whole = read_exactly(reader, HEAD as u64, bytes)?;
    let head = bytes.last_chunk::<HEAD>().copied().filter(|_| whole);
    bytes.truncate(start);
    let Some([kind, len @ .., a, b, c, d]) = head else { return Ok(None) };
    let kept = passes(&[a, b, c, d], &head_check(&[&[kind][..], &len].concat()), reader)?
        && read_exactly(reader, u64::from_le_bytes(len).saturating_add(8), bytes)?
        && {
            let (payload, checksum) = bytes[start..].split_at(bytes.len() - start - 8);
            passes(checksum, &xxh3(payload).to_le_bytes(), reader)?
        };
    bytes.truncate(if kept { bytes.len() - 8 } else { start });
    Ok(kept.then_some(kind))
}

/// Compares a check with what it should be. It gives `false` if the tape was cut short at or before
/// the check, and an error for any other mismatch.
fn passes(found: &[u8], expected: &[u8], rest: &mut dyn Read) -> Result<bool, FileError> {
    if found != expected && !turns_to_zeros(found, expected, rest)? {
        return Err(FileError::Corrupt("a record does not match its checksum".into()));
    }
    Ok(found == expected)
}
