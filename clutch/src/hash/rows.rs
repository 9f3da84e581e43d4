//! The digest of a run of values: XXH3 of their canonical encodings, end to end.

use serde::Serialize;

use super::canonical::encode_as;
use super::named::ByName;
use super::rules::Rules;
use super::sink::{Done, Sink};
use super::type_name::TypeName;
use super::xxh3::xxh3;
use crate::error::CodecError;

/// The least room that rows are first tried in.
const FIRST_ROOM: usize = 4096;

/// Counts the bytes that it is given, and keeps those that fit.
///
/// It never grows, so a write calls nothing. That keeps a type's `serialize` small enough to inline.
struct Buffer<'a> {
    room: &'a mut [u8],
    len: usize,
    /// The greatest `len` at the end of an unordered entry, whose bytes were then taken back.
    peak: usize,
    rules: Rules,
}

impl<'a> Buffer<'a> {
    #[inline]
    fn new(room: &'a mut [u8], rules: Rules) -> Self {
        Self { room, len: 0, peak: 0, rules }
    }
}

impl Sink for Buffer<'_> {
    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        // The mask tells the compiler that the end cannot overflow, which halves the checks. A `len` that it
        // changes is past any room, so those bytes are not used.
        let start = self.len & isize::MAX as usize;
        self.len += bytes.len();
        if let Some(room) = self.room.get_mut(start..start + bytes.len()) {
            room.copy_from_slice(bytes);
        }
    }

    #[inline]
    fn rules(&self) -> Rules {
        self.rules
    }

    #[inline]
    fn begin_entry(&mut self) -> usize {
        self.len
    }

    #[inline]
    fn end_entry(&mut self, begun: usize) -> u64 {
        let end = std::mem::replace(&mut self.len, begun);
        self.peak = self.peak.max(end);
        self.room.get(begun..end).map_or(0, xxh3)
    }
}

/// Gives the bytes that `fill` puts. If `scratch` is too small for them, it grows and `fill` runs again.
fn filled<'a>(
    scratch: &'a mut Vec<u8>,
    rules: Rules,
    fill: &dyn Fn(&mut Buffer<'_>) -> Done,
) -> Result<&'a [u8], CodecError> {
    let mut room = scratch.len().max(FIRST_ROOM);
    loop {
        scratch.resize(room, 0);
        let mut buffer = Buffer::new(scratch, rules);
        fill(&mut buffer)?;
        let (len, needed) = (buffer.len, buffer.len.max(buffer.peak));
        if needed <= room {
            return Ok(&scratch[..len]);
        }
        room = needed + needed / 2;
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Encoding {
    Canonical,
    ByName,
    /// By name, and then again in the readable form if any of the rows has one.
    BothForms,
}

/// What the encoding of a row depends on, besides its value.
#[derive(Clone, Copy)]
pub(crate) struct RowFormat {
    pub(crate) rules: Rules,
    pub(crate) encoding: Encoding,
    /// The type that writes a row, if its derive has seen that to be another.
    pub(crate) writer: Option<TypeName>,
}

/// Gives the width of the value's encoding, or 0 if it needs more room than that on the way.
#[inline]
fn encode_into<T: Serialize>(value: &T, format: RowFormat, room: &mut [u8]) -> Result<usize, CodecError> {
    let mut buffer = Buffer::new(room, format.rules);
    encode_as(value, format.writer, &mut buffer)?;
    Ok(if buffer.peak > buffer.len { 0 } else { buffer.len })
}

/// The digest of rows of numbers, which is the same by all rules.
pub(crate) fn digest_plain<T: Copy + Serialize>(
    rows: &[T],
    scratch: &mut Vec<u8>,
) -> Result<u64, CodecError> {
    encode_rows(
        rows,
        RowFormat { rules: Rules::Current, encoding: Encoding::Canonical, writer: None },
        scratch,
    )
    .map(xxh3)
}

/// The encodings of `rows`, end to end.
pub(crate) fn encode_rows<'a, T: Serialize>(
    rows: &[T],
    format: RowFormat,
    scratch: &'a mut Vec<u8>,
) -> Result<&'a [u8], CodecError> {
    if format.encoding != Encoding::Canonical {
        return filled(scratch, format.rules, &|buffer| {
            for readable in [false, true] {
                let mut named = ByName::new(buffer, readable);
                rows.iter().try_for_each(|row| encode_as(row, format.writer, &mut named))?;
                if format.encoding == Encoding::ByName || !named.met_two_forms() {
                    break;
                }
            }
            Ok(())
        });
    }
    // A type that owns no memory usually encodes to one width. The compiler then works that width
    // out, the bounds checks fold away, and what is left is close to a plain copy.
    if let Some(first) = rows.first().filter(|_| !std::mem::needs_drop::<T>()) {
        let width = encode_into(first, format, &mut [])?;
        if width > 0 && fill_evenly(rows, format, width, scratch)? {
            return Ok(&scratch[..width * rows.len()]);
        }
    }
    filled(scratch, format.rules, &|buffer| {
        rows.iter().try_for_each(|row| encode_as(row, format.writer, buffer))
    })
}

/// Encodes each row into `width` bytes, and says whether each filled them exactly.
#[inline]
fn fill_evenly<T: Serialize>(
    rows: &[T],
    format: RowFormat,
    width: usize,
    scratch: &mut Vec<u8>,
) -> Result<bool, CodecError> {
    let total = width * rows.len();
    if scratch.len() < total {
        scratch.resize(total, 0);
    }
    let (fours, rest) = rows.as_chunks::<4>();
    let (for_fours, for_rest) = scratch[..total].split_at_mut(4 * width * fours.len());
    Ok(fill_groups(fours, format, for_fours)? && fill_groups(rest.as_chunks::<1>().0, format, for_rest)?)
}

/// Encodes groups of rows, and says whether they had one width and filled `bytes` exactly.
///
/// Four rows of any number of floats make whole vectors. The compiler uses vectors only if it knows that
/// the two slices do not overlap, and it forgets that if this function is inlined.
#[inline(never)]
fn fill_groups<T: Serialize, const N: usize>(
    groups: &[[T; N]],
    format: RowFormat,
    bytes: &mut [u8],
) -> Result<bool, CodecError> {
    let Some(first) = groups.first() else { return Ok(true) };
    let width = encode_into(&first[0], format, &mut [])?;
    if N * width * groups.len() != bytes.len() {
        return Ok(false);
    }
    for (group, room) in groups.iter().zip(bytes.chunks_exact_mut(N * width)) {
        for (at, row) in group.iter().enumerate() {
            if encode_into(row, format, &mut room[at * width..][..width])? != width {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use serde::ser::{SerializeMap, Serializer};

    use super::*;

    /// Writes itself as a map of `serde_json` does under `preserve_order`.
    struct JsonMap([&'static str; 3]);

    impl Serialize for JsonMap {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let mut map = serializer.serialize_map(Some(self.0.len()))?;
            self.0.iter().try_for_each(|key| map.serialize_entry(key, &0))?;
            map.end()
        }
    }

    #[test]
    fn the_order_of_a_json_map_counts_once_its_keys_are_not_sorted() {
        let digests = |rules| {
            let format = RowFormat {
                rules,
                encoding: Encoding::Canonical,
                writer: Some(|| "serde_json::value::Value"),
            };
            [["aa", "b", "c"], ["b", "aa", "c"], ["c", "b", "aa"]]
                .map(|keys| xxh3(encode_rows(&[JsonMap(keys)], format, &mut Vec::new()).unwrap()))
        };
        let [sorted, second, third] = digests(Rules::Current);
        assert!(sorted != second && second != third && third != sorted);
        assert_eq!(digests(Rules::V1), [sorted; 3]);
    }
}
