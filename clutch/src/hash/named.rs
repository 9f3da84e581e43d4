//! The encoding by name: the canonical bytes, with field names and a tag before each piece.
//!
//! No two values that serde tells apart share it, except by the bits of a NaN, the order of an
//! unordered collection, or the name of a type.

use super::sink::{AnyValue, Done, PathSegment, Scalar, Sink, Tag};
use super::xxh3::Xxh3Stream;
use crate::error::CodecError;

pub(super) struct NamedSink<'a> {
    stream: Xxh3Stream<'a>,
    size: usize,
}

/// What is known about a value after one pass over it.
#[derive(Clone, Copy)]
pub(super) struct Fingerprint {
    pub(super) digest: u64,
    /// The number of bytes that were hashed, which is at least the number of scalars.
    pub(super) size: usize,
}

impl Fingerprint {
    pub(super) fn of(value: &dyn AnyValue, scratch: &mut Vec<u8>) -> Result<Self, CodecError> {
        Self::of_encoded(scratch, |sink| value.encode(sink))
    }

    /// The fingerprint of all that `encode` tells the sink.
    pub(super) fn of_encoded(
        scratch: &mut Vec<u8>,
        encode: impl FnOnce(&mut NamedSink<'_>) -> Done,
    ) -> Result<Self, CodecError> {
        let mut sink = NamedSink { stream: Xxh3Stream::new(scratch), size: 0 };
        let begun = sink.stream.begin();
        encode(&mut sink)?;
        Ok(Self { digest: sink.stream.finish(begun), size: sink.size })
    }
}

impl NamedSink<'_> {
    #[inline]
    fn tag(&mut self, tag: Tag) {
        self.put(&[tag as u8]);
    }

    #[inline]
    fn name(&mut self, name: &str) {
        self.put(&(name.len() as u64).to_le_bytes());
        self.put(name.as_bytes());
    }
}

impl Sink for NamedSink<'_> {
    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.size = self.size.saturating_add(bytes.len());
        self.stream.write(bytes);
    }

    #[inline]
    fn begin_entry(&mut self) -> usize {
        self.stream.begin()
    }

    #[inline]
    fn end_entry(&mut self, begun: usize) -> u64 {
        self.stream.finish(begun)
    }

    #[inline]
    fn scalar(&mut self, scalar: Scalar<'_>) {
        self.tag(scalar.tag);
        scalar.put_into(self);
    }

    #[inline]
    fn some(&mut self) {
        self.put(&[Tag::Some as u8, 1]);
    }

    #[inline]
    fn variant(&mut self, tag: Tag, index: u32, name: &'static str) {
        self.tag(tag);
        self.put(&index.to_le_bytes());
        self.name(name);
    }

    #[inline]
    fn open(&mut self, tag: Tag) {
        self.tag(tag);
    }

    #[inline]
    fn close(&mut self, _: Tag, _: usize) {
        self.tag(Tag::End);
    }

    #[inline]
    fn enter(&mut self, segment: PathSegment<'_>) {
        if let PathSegment::Field(name) = segment {
            self.tag(Tag::Field);
            self.name(name);
        }
    }
}
