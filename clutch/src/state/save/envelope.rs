//! The outside of a save: the CBOR array `["clutch save", version, body, checksum]`, with each
//! number at its full width so that it can be read before any CBOR is parsed.

use std::io::Read;

use crate::error::FileError;
use crate::hash::xxh3;

const VERSION: u32 = 1;

/// An array of four, and a text of eleven bytes.
const MAGIC: &[u8] = b"\x84\x6bclutch save";
const U32: u8 = 0x1a;
const U64: u8 = 0x1b;
const BYTES_64: u8 = 0x5b;

pub(crate) fn wrap(body: &[u8]) -> Vec<u8> {
    let mut file =
        [MAGIC, &[U32], &VERSION.to_be_bytes(), &[BYTES_64], &(body.len() as u64).to_be_bytes(), body]
            .concat();
    let checksum = xxh3(&file);
    file.push(U64);
    file.extend(checksum.to_be_bytes());
    file
}

/// Reads one save, and nothing after it, and gives its body.
pub(crate) fn open(reader: &mut dyn Read) -> Result<Vec<u8>, FileError> {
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
    check_version(u32::from_be_bytes(last(&file)), VERSION)?;
    take(9, &mut file)?;
    let body = file.len();
    take(u64::from_be_bytes(last(&file)), &mut file)?;
    let (end, checksum) = (file.len(), xxh3(&file));
    take(9, &mut file)?;
    if file[end] != U64 || u64::from_be_bytes(last(&file)) != checksum {
        return Err(FileError::Corrupt("it does not match its checksum".into()));
    }
    file.truncate(end);
    file.drain(..body);
    Ok(file)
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
    Ok(reader.take(count).read_to_end(bytes).map_err(FileError::Io)? as u64 == count)
}

pub(crate) fn check_version(found: u32, supported: u32) -> Result<(), FileError> {
    match found {
        0 => Err(FileError::Corrupt("its format version is 0".into())),
        _ if found > supported => Err(FileError::NewerVersion { found, supported }),
        _ => Ok(()),
    }
}
