//! Encoding and decoding values whose type is known only at run time.

use std::ops::Range;

use super::blob::Blob;
use crate::codec::{self, ReadBack, Reader, Shape, Writer};
use crate::component::TypeInfo;
use crate::error::CodecError;

/// Appends some rows of each blob to `out`, and gives their shape. If `ty` can be deserialized, values
/// that would fail to be are refused.
pub(crate) fn encode_values(
    ty: &'static TypeInfo,
    sources: &[(&Blob, Range<usize>)],
    out: &mut Vec<u8>,
) -> Result<Shape<'static>, CodecError> {
    let write =
        |writer: &mut Writer| sources.iter().try_for_each(|(blob, rows)| blob.encode(rows.clone(), writer));
    let rewrite = |reader: &mut Reader<'_>, count, writer: &mut Writer| {
        let mut values = Blob::new(ty);
        decode_values(&mut values, reader, count)?;
        values.encode(0..count, writer)
    };
    let read_back =
        ty.deserialize.map(|deserialize| ReadBack { check: deserialize.check, rewrite: &rewrite });
    codec::write_values(out, &write, read_back)
}

/// Pushes the reader's next `count` values.
pub(crate) fn decode_values(
    blob: &mut Blob,
    reader: &mut Reader<'_>,
    count: usize,
) -> Result<(), CodecError> {
    // A count is trusted for as much memory as the bytes that are left could plausibly fill.
    let trusted = reader.bytes_left().saturating_mul(8).div_ceil(blob.ty().layout.size().max(1)).max(16);
    (0..count).step_by(trusted).try_for_each(|done| blob.push_decoded(reader, trusted.min(count - done)))
}
