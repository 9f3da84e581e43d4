//! Writes values one at a time, each with a shape that is all its own.
//!
//! Values that are written together share a shape, which names every variant that any of them has. That would
//! tell whoever gets one of them about the others.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::encoder::{Encoder, Output};
use super::reader::Reader;
use super::shape::{Kind, Shape};
use super::writer::{ReadBack, Writer};
use crate::error::CodecError;

/// The shape of one value, ready to write another that has the very same.
pub(crate) struct LoneShape {
    pub(crate) shape: Shape<'static>,
    least_len: usize,
}

impl LoneShape {
    /// Replaces `out` with a value, and gives its shape. One that its type would fail to read is refused.
    pub(crate) fn write_first<T: Serialize + DeserializeOwned>(
        value: &T,
        out: &mut Vec<u8>,
    ) -> Result<Self, CodecError> {
        let rewrite = |reader: &mut Reader<'_>, count, writer: &mut Writer| {
            let mut values = Vec::<T>::new();
            reader.read(count, |value| values.push(value)).and_then(|()| writer.write(&values))
        };
        let read = ReadBack { check: |reader, count| reader.check::<T>(count), rewrite: &rewrite };
        out.clear();
        let mut writer = Writer::new(std::mem::take(out), false);
        let outcome = writer.settle(&|writer| writer.write(std::slice::from_ref(value)), Some(read));
        *out = writer.out.bytes;
        outcome.map(|()| Self { shape: writer.shape, least_len: writer.least_len })
    }

    /// Whether a value that fits the shape is sure to use all of it. An empty list would not.
    pub(crate) fn is_reusable(&self) -> bool {
        fn is_fixed(shape: &Shape<'_>) -> bool {
            !matches!(shape.kind, Kind::Seq | Kind::Map) && shape.parts.iter().all(is_fixed)
        }

        is_fixed(&self.shape)
    }

    /// Replaces `out` with a value, and says whether that has this reusable shape. If not, the shape is spoilt.
    #[inline]
    pub(crate) fn write_next<T: Serialize>(&mut self, value: &T, out: &mut Vec<u8>) -> bool {
        out.clear();
        let mut output = Output::new(std::mem::take(out));
        let outcome = value.serialize(Encoder { place: &mut self.shape, name: "", out: &mut output });
        *out = output.bytes;
        if out.len() < self.least_len {
            out.resize(self.least_len, 0);
        }
        outcome.is_ok() && !output.stale && !output.widened
    }
}
