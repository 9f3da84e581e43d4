//! The first few of any number of differences, which may be found in any order.

use std::collections::BTreeMap;

use super::report::DESCRIBED;

/// Keeps the `DESCRIBED` entries with the smallest keys, and counts all.
pub(crate) struct Smallest<K, V> {
    kept: BTreeMap<K, V>,
    offered: usize,
}

impl<K: Ord, V> Smallest<K, V> {
    pub(crate) fn new() -> Self {
        Self { kept: BTreeMap::new(), offered: 0 }
    }

    pub(crate) fn offered(&self) -> usize {
        self.offered
    }

    /// How many entries would be kept if they came right after `key`.
    pub(crate) fn room_after(&self, key: &K) -> usize {
        DESCRIBED - self.kept.range(..key).count()
    }

    fn would_keep(&self, key: &K) -> bool {
        self.kept.len() < DESCRIBED || self.kept.last_key_value().is_some_and(|(last, _)| key < last)
    }

    /// No two keys may be equal. `value` is called only if the entry is kept.
    pub(crate) fn offer(&mut self, key: K, value: impl FnOnce() -> V) {
        self.offered += 1;
        if self.would_keep(&key) {
            self.kept.insert(key, value());
            if self.kept.len() > DESCRIBED {
                self.kept.pop_last();
            }
        }
    }

    /// Counts entries that are known to come after those that are kept.
    pub(crate) fn skip(&mut self, count: usize) {
        self.offered += count;
    }

    /// The entries that were kept, in order, and how many others there were.
    pub(crate) fn finish(self) -> (impl Iterator<Item = (K, V)>, usize) {
        let others = self.offered - self.kept.len();
        (self.kept.into_iter(), others)
    }
}
