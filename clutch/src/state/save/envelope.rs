//! The outside of a save: the CBOR array `["clutch save", version, body, checksum]`, with each
//! number at its full width so that it can be read before any CBOR is parsed.

use std::io::Read;

use super::body::Body;
use crate::codec::cbor;
use crate::error::{CodecError, FileError};
use crate::hash::xxh3;

const VERSION: u32 = 2;

/// An array of four, and a text of eleven bytes.
const MAGIC: &[u8] = b"\x84\x6bclutch save";
const U32: u8 = 0x1a;
const U64: u8 = 0x1b;
const BYTES_64: u8 = 0x5b;
const ARRAY_OF_TWO: u8 = 0x82;

/// The bytes before the body: the magic, the version, and the length of the body.
const HEAD: usize = MAGIC.len() + 5 + 9;
/// The bytes before the values: the body is an array of two, and the values have a length.
const BEFORE_VALUES: usize = HEAD + 1 + 9;
/// The bytes after the body.
const TAIL: usize = 9;

/// Starts a file. The values are appended to it where they will stay, so that they are never copied.
pub(super) fn begin() -> Vec<u8> {
    vec![0; BEFORE_VALUES]
}

/// How many bytes of values have been appended to a file.
pub(super) fn values_in(file: &[u8]) -> usize {
    file.len() - BEFORE_VALUES
}

/// Ends a file with the rest of its body, and fills in its lengths and its checksum.
pub(super) fn end(mut file: Vec<u8>, outline: &Body<'_>) -> Result<Vec<u8>, CodecError> {
    let values = values_in(&file) as u64;
    // Left to grow by itself, the file would double.
    file.reserve_exact(cbor::encoded_len(outline)? + TAIL);
    cbor::encode(outline, &mut file)?;
    let body = (file.len() - HEAD) as u64;
    let version = [MAGIC, &[U32], &VERSION.to_be_bytes()].concat();
    let lengths = [&[BYTES_64][..], &body.to_be_bytes(), &[ARRAY_OF_TWO, BYTES_64], &values.to_be_bytes()];
    file[..BEFORE_VALUES].copy_from_slice(&[version, lengths.concat()].concat());
    let checksum = xxh3(&file);
    file.push(U64);
    file.extend(checksum.to_be_bytes());
    Ok(file)
}

/// One save whose checksum is right.
pub(crate) struct Envelope {
    pub(super) version: u32,
    file: Vec<u8>,
}

impl Envelope {
    /// Reads one save, and nothing after it.
    pub(crate) fn read(reader: &mut dyn Read) -> Result<Self, FileError> {
        let mut file = Vec::new();
        let whole = read_exactly(reader, MAGIC.len() as u64, &mut file)?;
        if !MAGIC.starts_with(&file) {
            return Err(FileError::Foreign("save"));
        }
        let mut take = |count: u64, file: &mut Vec<u8>| match whole && read_exactly(reader, count, file)? {
            true => Ok(()),
            false => Err(FileError::Truncated),
        };
        take(5, &mut file)?;
        let version = check_version(u32::from_be_bytes(last(&file)), VERSION)?;
        take(9, &mut file)?;
        take(u64::from_be_bytes(last(&file)).saturating_add(TAIL as u64), &mut file)?;
        let (checked, tail) = file.split_at(file.len() - TAIL);
        if tail[0] != U64 || u64::from_be_bytes(last(tail)) != xxh3(checked) {
            return Err(FileError::Corrupt("it does not match its checksum".into()));
        }
        Ok(Self { version, file })
    }

    pub(super) fn body(&self) -> &[u8] {
        &self.file[HEAD..self.file.len() - TAIL]
    }
}

fn last<const N: usize>(bytes: &[u8]) -> [u8; N] {
    *bytes.last_chunk().expect("that many bytes were just read")
}

/// Appends `count` bytes, and says whether there were that many. Memory grows with what is really
/// read, whatever `count` claims.
pub(crate) fn read_exactly(
    reader: &mut dyn Read,
    count: u64,
    bytes: &mut Vec<u8>,
) -> Result<bool, FileError> {
    // Growing copies what has been read so far, so it is done seldom: each step reads eight times more.
    let first = if count > 4096 { count / 8 } else { 0 };
    if first > 0 && !read_exactly(reader, first, bytes)? {
        return Ok(false);
    }
    let rest = count - first;
    bytes.reserve(usize::try_from(rest).unwrap_or_default());
    Ok(reader.take(rest).read_to_end(bytes).map_err(FileError::Io)? as u64 == rest)
}

pub(crate) fn check_version(found: u32, supported: u32) -> Result<u32, FileError> {
    match found {
        0 => Err(FileError::Corrupt("its format version is 0".into())),
        _ if found > supported => Err(FileError::NewerVersion { found, supported }),
        _ => Ok(found),
    }
}
