//! The digest of a value's encoding by name, taken in a fixed amount of memory.

use crate::error::CodecError;
use crate::hash::named::ByName;
use crate::hash::sink::{AnyValue, Sink};
use crate::hash::xxh3::Xxh3Stream;

/// What is known about a value after one pass over it.
#[derive(Clone, Copy)]
pub(super) struct Fingerprint {
    pub(super) digest: u64,
    /// The number of bytes that were hashed, which is at least the number of scalars.
    pub(super) size: usize,
}

impl Fingerprint {
    pub(super) fn of(value: &dyn AnyValue, scratch: &mut Vec<u8>) -> Result<Self, CodecError> {
        let mut sink = CountingStream { stream: Xxh3Stream::new(scratch), size: 0 };
        let begun = sink.begin_entry();
        value.encode(&mut ByName(&mut sink))?;
        Ok(Self { digest: sink.end_entry(begun), size: sink.size })
    }
}

struct CountingStream<'a> {
    stream: Xxh3Stream<'a>,
    size: usize,
}

impl Sink for CountingStream<'_> {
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
}
