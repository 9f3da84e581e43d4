//! The framing of an input for a network: a version, a length and a checksum. `docs/formats.md` defines it.

use super::saved::SavedInput;
use crate::codec::{Cursor, Malformed, Put};
use crate::error::{Error, FileError};
use crate::hash::xxh3;

const VERSION: u8 = 1;

/// The most bytes that a body may have. It keeps the number of commands well within 32 bits.
const BODY_LIMIT: u64 = 1 << 28;

fn check(bytes: &[u8]) -> [u8; 4] {
    (xxh3(bytes) as u32).to_le_bytes()
}

/// Appends `input` to `out`, or changes nothing.
pub(super) fn write(input: &SavedInput, out: &mut Vec<u8>) -> Result<(), Error> {
    let mut body = Vec::new();
    input.write(&mut body, &mut Vec::put_sized);
    let len = body.len() as u64;
    if len > BODY_LIMIT {
        return Err(Error::other(format!("{}; spread its commands over several ticks", too_large(len))));
    }
    let start = out.len();
    out.push(VERSION);
    out.put_sized(&body);
    out.extend(check(&out[start..]));
    Ok(())
}

/// Reads the one input that `bytes` holds. Its values stay encoded.
pub(super) fn read(bytes: &[u8]) -> Result<SavedInput, FileError> {
    SavedInput::read(Cursor(open(bytes)?), &|cursor| Ok(cursor.sized()?)).map_err(corrupt)
}

/// Checks the version, the length and the checksum, and gives the body.
fn open(bytes: &[u8]) -> Result<&[u8], FileError> {
    let malformed = |cause| if cause == Malformed::Short { FileError::Truncated } else { corrupt(cause) };
    let mut cursor = Cursor(bytes);
    match cursor.array().map_err(malformed)? {
        [VERSION] => {}
        // Every version has this framing, which tells it from a packet that begins with anything else.
        [found @ 1..=u8::MAX] if cursor.sized().is_ok() && cursor.0.len() == 4 => {
            return Err(FileError::NewerVersion { found: found.into(), supported: VERSION.into() });
        }
        _ => return Err(FileError::Foreign("input")),
    }
    let len = cursor.number().map_err(malformed)?;
    if len > BODY_LIMIT {
        return Err(FileError::Corrupt(too_large(len)));
    }
    let body = cursor.bytes(len).map_err(malformed)?;
    let checked = &bytes[..bytes.len() - cursor.0.len()];
    if cursor.array().map_err(malformed)? != check(checked) {
        return Err(FileError::Corrupt("the input does not match its checksum".into()));
    }
    match cursor.0 {
        [] => Ok(body),
        _ => Err(FileError::Corrupt("there is data after the end of the input".into())),
    }
}

fn too_large(len: u64) -> String {
    format!("the input is too large: it takes {len} bytes, and the limit is {BODY_LIMIT}")
}

fn corrupt(cause: impl std::fmt::Display) -> FileError {
    FileError::Corrupt(format!("in the input, {cause}"))
}
