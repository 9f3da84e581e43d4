//! The order of a map's keys, for a map that may or may not keep them sorted.

use super::hash64::Hash64;
use super::sink::{AnyValue, Done, Scalar, Sink, Tag};

/// Is shown each key of a map, which are strings.
#[derive(Default)]
pub(super) struct KeyOrder {
    last: Vec<u8>,
    unsorted: bool,
    hash: Hash64,
}

impl KeyOrder {
    pub(super) fn add(&mut self, key: &dyn AnyValue) -> Done {
        key.encode(self)
    }

    /// Tells `sink` the order, unless the keys were sorted and it follows from them.
    pub(super) fn finish(self, sink: &mut (impl Sink + ?Sized)) {
        if self.unsorted {
            let digest = self.hash.finish();
            let text = format_args!("keys in the order {digest:016x}");
            sink.scalar(Scalar { tag: Tag::U64, bytes: &digest.to_le_bytes(), text: &text });
        }
    }
}

impl Sink for KeyOrder {
    fn put(&mut self, _: &[u8]) {}

    fn begin_entry(&mut self) -> usize {
        0
    }

    fn end_entry(&mut self, _: usize) -> u64 {
        0
    }

    fn scalar(&mut self, key: Scalar<'_>) {
        self.unsorted |= key.bytes < &self.last[..];
        key.bytes.clone_into(&mut self.last);
        self.hash.bytes(key.bytes);
    }
}
