//! Some of the rows of one block.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::store::values::{BLOCK, GRAIN};

/// A bit for each `GRAIN` rows, by their place within `BLOCK` rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct RowSet(pub(crate) u64);

impl RowSet {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const ALL: Self = Self(u64::MAX);

    #[inline]
    pub(crate) fn of(row: usize) -> Self {
        Self(1 << (row % BLOCK / GRAIN))
    }

    /// The rows must be in one block, and there must be some.
    #[inline]
    pub(super) fn of_all(rows: Range<usize>) -> Self {
        Self((Self::of(rows.end - 1).0 << 1).wrapping_sub(Self::of(rows.start).0))
    }

    /// Raises these write flags, which threads share, and says whether that was needed. They are nearly always
    /// up already, and a load is much cheaper than an atomic write.
    #[inline]
    pub(crate) fn add_to(self, flags: &AtomicU64) -> bool {
        let new = flags.load(Relaxed) & self.0 != self.0;
        if new {
            flags.fetch_or(self.0, Relaxed);
        }
        new
    }

    /// The first row of each of its grains, among the `rows` of one block.
    #[inline]
    pub(crate) fn grains(self, rows: Range<usize>) -> impl Iterator<Item = usize> {
        let mut bits = if rows.is_empty() { 0 } else { self.0 & Self::of_all(rows.clone()).0 };
        std::iter::from_fn(move || {
            let lowest = std::num::NonZeroU64::new(bits)?.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(rows.start / BLOCK * BLOCK + GRAIN * lowest)
        })
    }

    /// Its runs of neighbouring rows, among the `rows` of one block.
    #[inline]
    pub(crate) fn spans(self, rows: Range<usize>) -> impl Iterator<Item = Range<usize>> + Clone {
        let (first, mut bits) =
            (rows.start / BLOCK * BLOCK, self.0 & u64::MAX << (rows.start % BLOCK / GRAIN));
        std::iter::from_fn(move || {
            // Adding the lowest bit carries through its run, and leaves a bit just past it.
            let carried = bits.wrapping_add(bits & bits.wrapping_neg());
            let lowest = |bits: u64| first + GRAIN * bits.trailing_zeros() as usize;
            let span = lowest(bits).max(rows.start)..lowest(carried).min(rows.end);
            bits &= carried;
            (!span.is_empty()).then_some(span)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_cover_exactly_the_grains_of_what_was_added() {
        for (start, end) in (0..BLOCK).flat_map(|start| (start + 1..=BLOCK).map(move |end| (start, end))) {
            let set = RowSet(RowSet::of_all(BLOCK + start..BLOCK + end).0 | RowSet::of(101).0);
            let has = |row: usize| (start / GRAIN..end.div_ceil(GRAIN)).contains(&row) || row == 101 / GRAIN;
            for rows in [BLOCK..2 * BLOCK, BLOCK + 96..BLOCK + 110, BLOCK..BLOCK] {
                let expected = rows.clone().filter(|row| has(row % BLOCK / GRAIN));
                assert!(set.spans(rows.clone()).flatten().eq(expected), "{start}..{end} in {rows:?}");
            }
        }
    }
}
