//! The digest of a run of values: XXH3 of their canonical encodings, end to end.

use serde::Serialize;

use super::canonical::encode_as;
use super::named::ByName;
use super::rules::Rules;
use super::sink::{AnyValue, Sink};
use super::type_name::TypeName;
use super::xxh3::xxh3;
use crate::error::CodecError;

/// Keeps all the bytes that it is given.
struct GrowingBuffer<'a> {
    bytes: &'a mut Vec<u8>,
    rules: Rules,
}

impl Sink for GrowingBuffer<'_> {
    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline(always)]
    fn rules(&self) -> Rules {
        self.rules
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
    rules: Rules,
}

impl Sink for FixedBuffer<'_> {
    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        if let Some(room) = self.bytes.get_mut(self.len..self.len + bytes.len()) {
            room.copy_from_slice(bytes);
        }
        self.len += bytes.len();
    }

    #[inline(always)]
    fn rules(&self) -> Rules {
        self.rules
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

/// What the encoding of a row depends on, besides its value.
#[derive(Clone, Copy)]
pub(crate) struct RowFormat {
    pub(crate) rules: Rules,
    /// The type that writes a row, if its derive has seen that to be another.
    pub(crate) writer: Option<TypeName>,
}

/// Gives the width of the value's encoding, or 0 if a fixed buffer cannot hold it at any width.
#[inline(always)]
fn encode_into<T: Serialize>(value: &T, format: RowFormat, bytes: &mut [u8]) -> Result<usize, CodecError> {
    let mut buffer = FixedBuffer { bytes, len: 0, has_entries: false, rules: format.rules };
    encode_as(value, format.writer, &mut buffer)?;
    Ok(if buffer.has_entries { 0 } else { buffer.len })
}

/// The digest of rows of numbers, which is the same by all rules.
pub(crate) fn digest_plain<T: Copy + Serialize>(
    rows: &[T],
    scratch: &mut Vec<u8>,
) -> Result<u64, CodecError> {
    encode_rows(rows, RowFormat { rules: Rules::Current, writer: None }, scratch).map(xxh3)
}

/// The encodings by name of `rows`, end to end.
pub(crate) fn encode_rows_by_name(
    mut rows: impl Iterator<Item: AnyValue>,
    scratch: &mut Vec<u8>,
) -> Result<&[u8], CodecError> {
    scratch.clear();
    let mut sink = ByName(GrowingBuffer { bytes: scratch, rules: Rules::Current });
    rows.try_for_each(|row| row.encode(&mut sink))?;
    Ok(scratch)
}

/// The canonical encodings of `rows`, end to end.
pub(crate) fn encode_rows<'a, T: Serialize>(
    rows: &[T],
    format: RowFormat,
    scratch: &'a mut Vec<u8>,
) -> Result<&'a [u8], CodecError> {
    // A type that owns no memory usually encodes to one width. The compiler then works that width
    // out, the bounds checks fold away, and what is left is close to a plain copy.
    if let Some(first) = rows.first().filter(|_| !std::mem::needs_drop::<T>()) {
        let width = encode_into(first, format, &mut [])?;
        if width > 0 && fill_evenly(rows, format, width, scratch)? {
            return Ok(&scratch[..width * rows.len()]);
        }
    }
    scratch.clear();
    let mut buffer = GrowingBuffer { bytes: scratch, rules: format.rules };
    rows.iter().try_for_each(|row| encode_as(row, format.writer, &mut buffer))?;
    Ok(scratch)
}

/// Encodes each row into `width` bytes, and says whether each filled them exactly.
#[inline(always)]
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
            let format = RowFormat { rules, writer: Some(|| "serde_json::value::Value") };
            [["aa", "b", "c"], ["b", "aa", "c"], ["c", "b", "aa"]]
                .map(|keys| xxh3(encode_rows(&[JsonMap(keys)], format, &mut Vec::new()).unwrap()))
        };
        let [sorted, second, third] = digests(Rules::Current);
        assert!(sorted != second && second != third && third != sorted);
        assert_eq!(digests(Rules::V1), [sorted; 3]);
    }
}
