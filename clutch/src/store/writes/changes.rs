//! When each row of a tracked column was added and last changed.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::log::Stamp;
use crate::access::Role;

/// The change stamps of one row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowStamps {
    pub(crate) added: Stamp,
    pub(crate) changed: Stamp,
}

impl RowStamps {
    pub(crate) const fn at(stamp: Stamp) -> Self {
        Self { added: stamp, changed: stamp }
    }

    /// The stamp that a filter of this role looks at.
    #[inline]
    pub(crate) fn watched(self, role: Role) -> Stamp {
        if role == Role::Added { self.added } else { self.changed }
    }
}

/// The stamps decide what a filter sees. A two-level bitset beside them holds exactly the rows that changed
/// after `since`, so a reader that has run since then need not look at any other row.
///
/// All of it is atomic, because threads that write different rows share words.
#[derive(Default)]
pub(crate) struct Changes {
    added: Vec<AtomicU64>,
    changed: Vec<AtomicU64>,
    /// One bit for each row.
    recent: Vec<AtomicU64>,
    /// One bit for each word of `recent` that may have a bit set.
    summary: Vec<AtomicU64>,
    since: Stamp,
    /// No row has changed after this.
    latest: AtomicU64,
}

impl Changes {
    pub(crate) fn cover(&mut self, rows: usize) {
        let words = rows.div_ceil(64);
        self.added.resize_with(rows, AtomicU64::default);
        self.changed.resize_with(rows, AtomicU64::default);
        self.recent.resize_with(words, AtomicU64::default);
        self.summary.resize_with(words.div_ceil(64), AtomicU64::default);
    }

    /// Forgets all but the first `rows` rows.
    pub(crate) fn shrink_to(&mut self, rows: usize) {
        let old = std::mem::replace(self, Self { since: self.since, ..Self::default() });
        self.cover(rows);
        (0..rows).for_each(|row| self.set(row, old.get(row)));
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> RowStamps {
        RowStamps { added: self.added[row].load(Relaxed), changed: self.changed[row].load(Relaxed) }
    }

    /// Whether a filter of this role, last run at `stamp`, has yet to see the row.
    #[inline]
    pub(crate) fn is_unseen(&self, row: usize, role: Role, stamp: Stamp) -> bool {
        match role {
            Role::Added => self.added[row].load(Relaxed) > stamp,
            // The walk has just read this bit, so it is in the cache, which the row's stamp may not be.
            _ if stamp == self.since => self.recent[row / 64].load(Relaxed) >> (row % 64) & 1 == 1,
            _ => self.changed[row].load(Relaxed) > stamp,
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, row: usize, stamps: RowStamps) {
        *self.added[row].get_mut() = stamps.added;
        *self.changed[row].get_mut() = stamps.changed;
        if stamps.changed > self.since {
            self.note(stamps.changed);
            *self.recent[row / 64].get_mut() |= 1 << (row % 64);
            *self.summary[row / 4096].get_mut() |= 1 << (row / 64 % 64);
        } else {
            *self.recent[row / 64].get_mut() &= !(1 << (row % 64));
        }
    }

    #[inline]
    pub(crate) fn touch(&self, row: usize, stamp: Stamp) {
        self.changed[row].store(stamp, Relaxed);
        self.note(stamp);
        self.raise(row / 64, 1 << (row % 64));
    }

    pub(crate) fn touch_all(&self, rows: Range<usize>, stamp: Stamp) {
        self.changed[rows.clone()].iter().for_each(|changed| changed.store(stamp, Relaxed));
        self.note(stamp);
        let mut row = rows.start;
        while row < rows.end {
            let count = (64 - row % 64).min(rows.end - row);
            self.raise(row / 64, u64::MAX >> (64 - count) << (row % 64));
            row += count;
        }
    }

    #[inline]
    fn note(&self, stamp: Stamp) {
        if self.latest.load(Relaxed) < stamp {
            self.latest.fetch_max(stamp, Relaxed);
        }
    }

    #[inline]
    fn raise(&self, word: usize, bits: u64) {
        let set = |word: &AtomicU64, bits| {
            if word.load(Relaxed) & bits != bits {
                word.fetch_or(bits, Relaxed);
            }
        };
        set(&self.recent[word], bits);
        set(&self.summary[word / 64], 1 << (word % 64));
    }

    /// The first span within `rows` that may have changed after `stamp`.
    #[inline]
    pub(crate) fn next_span(&self, rows: Range<usize>, stamp: Stamp) -> Option<Range<usize>> {
        if rows.is_empty() || stamp < self.since {
            return Some(rows).filter(|rows| !rows.is_empty());
        }
        let mut word = rows.start / 64;
        let mut bits = self.recent[word].load(Relaxed) & u64::MAX << (rows.start % 64);
        while bits == 0 {
            word = self.next_word(word + 1, rows.end)?;
            bits = self.recent[word].load(Relaxed);
        }
        let offset = bits.trailing_zeros();
        let start = word * 64 + offset as usize;
        let end = start + (bits >> offset).trailing_ones() as usize;
        (start < rows.end).then(|| start..end.min(rows.end))
    }

    /// The first word from `word` on that the summary flags, looking no further than row `end`.
    #[inline]
    fn next_word(&self, mut word: usize, end: usize) -> Option<usize> {
        while word * 64 < end {
            match self.summary[word / 64].load(Relaxed) >> (word % 64) {
                0 => word = (word / 64 + 1) * 64,
                bits => return Some(word + bits.trailing_zeros() as usize),
            }
        }
        None
    }

    /// Those of `rows` that a filter of this role, last run at `stamp`, has yet to see.
    pub(crate) fn unseen(&self, rows: Range<usize>, role: Role, stamp: Stamp) -> impl Iterator<Item = usize> {
        let end = rows.end;
        let spans = std::iter::successors(self.next_span(rows, stamp), move |span| {
            self.next_span(span.end..end, stamp)
        });
        spans.flatten().filter(move |&row| self.is_unseen(row, role, stamp))
    }

    /// Clears the bits of the rows that have not changed after `stamp`.
    pub(crate) fn forget_until(&mut self, stamp: Stamp) {
        if stamp <= self.since {
            return;
        }
        self.since = stamp;
        let all = *self.latest.get_mut() <= stamp;
        for (group, summary) in
            self.summary.iter_mut().enumerate().filter(|(_, summary)| summary.load(Relaxed) != 0)
        {
            retain_bits(summary.get_mut(), |bit| {
                let word = group * 64 + bit;
                let bits = self.recent[word].get_mut();
                match all {
                    true => *bits = 0,
                    false => retain_bits(bits, |bit| *self.changed[word * 64 + bit].get_mut() > stamp),
                }
                *bits != 0
            });
        }
    }
}

#[inline]
fn retain_bits(word: &mut u64, mut keep: impl FnMut(usize) -> bool) {
    let (mut rest, mut kept) = (*word, 0);
    while rest != 0 {
        let bit = rest.trailing_zeros();
        kept |= u64::from(keep(bit as usize)) << bit;
        rest &= rest - 1;
    }
    *word = kept;
}
