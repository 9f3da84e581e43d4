//! Encoding and decoding values whose type is known only at run time.

use std::ops::Range;

use super::blob::Blob;
use crate::codec::{self, Reader, Shape, Writer};
use crate::component::TypeInfo;
use crate::error::CodecError;

/// How much memory is filled with values at a time.
const PIECE: usize = 16 << 10;

/// Appends some rows of each blob to `out`, and gives their shape. If `ty` can be deserialized, values
/// that would fail to be are refused.
pub(crate) fn encode_values(
    ty: &'static TypeInfo,
    sources: &[(&Blob, Range<usize>)],
    out: &mut Vec<u8>,
) -> Result<Shape<'static>, CodecError> {
    let write =
        |writer: &mut Writer| sources.iter().try_for_each(|(blob, rows)| blob.encode(rows.clone(), writer));
    let read_back = |reader: &mut Reader<'_>| {
        let mut scratch = Blob::new(ty);
        pieces(ty, sources.iter().map(|(_, rows)| rows.len()).sum()).try_for_each(|count| {
            scratch.truncate(0);
            scratch.push_decoded(reader, count)
        })
    };
    codec::write_values(out, &write, ty.deserialize.map(|_| &read_back as _))
}

/// Pushes the reader's next `count` values. Much room is not made on the strength of a count alone.
pub(crate) fn decode_values(
    blob: &mut Blob,
    reader: &mut Reader<'_>,
    count: usize,
) -> Result<(), CodecError> {
    if count.saturating_mul(blob.ty().layout.size()) <= reader.bytes_left().saturating_mul(4) {
        blob.ensure(blob.len() + count);
    }
    pieces(blob.ty(), count).try_for_each(|count| blob.push_decoded(reader, count))
}

/// Splits a count of values into those that are handled at a time.
fn pieces(ty: &TypeInfo, count: usize) -> impl Iterator<Item = usize> {
    let most = (PIECE / ty.layout.size().max(1)).max(1);
    (0..count).step_by(most).map(move |done| most.min(count - done))
}
