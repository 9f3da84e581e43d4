//! The protocol's own values as bytes, which are postcard's.

use serde::{Deserialize, Serialize};

use crate::close_reason::{CloseReason, violation};

/// Appends one of the protocol's own values.
pub(crate) fn put(out: &mut Vec<u8>, value: &impl Serialize) {
    postcard::to_io(value, out).expect("the protocol's types can be serialized");
}

/// What [`put`] does with a number, for the loops in which that is most of the work.
#[inline]
pub(crate) fn put_number(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Appends bytes after their length.
#[inline]
pub(crate) fn put_sized(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// Reads a value from the front of `bytes`, and moves past it.
pub(crate) fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Result<T, CloseReason> {
    let (value, rest) = postcard::take_from_bytes(bytes).map_err(|_| violation("a message is malformed"))?;
    *bytes = rest;
    Ok(value)
}

/// Reads the one value that `bytes` holds.
pub(crate) fn parse<'a, T: Deserialize<'a>>(mut bytes: &'a [u8]) -> Result<T, CloseReason> {
    let value = take(&mut bytes)?;
    if bytes.is_empty() { Ok(value) } else { Err(violation("a message has bytes after its end")) }
}
