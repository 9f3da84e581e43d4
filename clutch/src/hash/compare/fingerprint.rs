//! The digest of a value's encoding by name, taken in a fixed amount of memory.

use crate::error::CodecError;
use crate::hash::named::ByName;
use crate::hash::sink::{AnyValue, Sink};
use crate::hash::xxh3::Xxh3Stream;

/// What is known about a value after one pass over it.
#[derive(Clone, Copy)]
pub(super) struct Fingerprint {
    /// Of its compact form, and of its readable one if it has that too.
    pub(super) digest: (u64, Option<u64>),
    /// The number of bytes that were hashed, which is at least the number of scalars.
    pub(super) size: usize,
}

impl Fingerprint {
    pub(super) fn of(value: &dyn AnyValue, scratch: &mut Vec<u8>) -> Result<Self, CodecError> {
        let (compact, size, has_two_forms) = pass(value, false, scratch)?;
        let readable = has_two_forms.then(|| pass(value, true, scratch).ok()).flatten();
        Ok(Self { digest: (compact, readable.map(|(digest, ..)| digest)), size })
    }
}

/// The digest and the size of one form of a value, and whether it has another.
fn pass(
    value: &dyn AnyValue,
    readable: bool,
    scratch: &mut Vec<u8>,
) -> Result<(u64, usize, bool), CodecError> {
    let mut sink = CountingStream { stream: Xxh3Stream::new(scratch), size: 0 };
    let begun = sink.begin_entry();
    let mut named = ByName::new(&mut sink, readable);
    value.encode(&mut named)?;
    let has_two_forms = named.met_two_forms();
    Ok((sink.end_entry(begun), sink.size, has_two_forms))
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
