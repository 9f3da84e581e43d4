//! When each row of a tracked column was added and last changed.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::access::Role;

/// The change ticks of one row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowTicks {
    pub(crate) added: u64,
    pub(crate) changed: u64,
}

impl RowTicks {
    pub(crate) const fn at(tick: u64) -> Self {
        Self { added: tick, changed: tick }
    }

    /// The tick that a filter of this role looks at.
    #[inline]
    pub(crate) fn watched(self, role: Role) -> u64 {
        if role == Role::Added { self.added } else { self.changed }
    }
}

/// The ticks are the truth. A two-level bitset beside them holds exactly the rows that changed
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
    since: u64,
    /// No row has changed after this.
    latest: AtomicU64,
}

impl Changes {
    pub(super) fn cover(&mut self, rows: usize) {
        let words = rows.div_ceil(64);
        self.added.resize_with(rows, AtomicU64::default);
        self.changed.resize_with(rows, AtomicU64::default);
        self.recent.resize_with(words, AtomicU64::default);
        self.summary.resize_with(words.div_ceil(64), AtomicU64::default);
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> RowTicks {
        RowTicks { added: self.added[row].load(Relaxed), changed: self.changed[row].load(Relaxed) }
    }

    /// Whether a filter of this role, last run at `tick`, has yet to see the row.
    #[inline(always)]
    pub(crate) fn is_unseen(&self, row: usize, role: Role, tick: u64) -> bool {
        match role {
            Role::Added => self.added[row].load(Relaxed) > tick,
            // The bit is in the cache already, and the tick is seldom.
            _ if tick == self.since => self.recent[row / 64].load(Relaxed) >> (row % 64) & 1 == 1,
            _ => self.changed[row].load(Relaxed) > tick,
        }
    }

    #[inline]
    pub(super) fn set(&mut self, row: usize, ticks: RowTicks) {
        *self.added[row].get_mut() = ticks.added;
        *self.changed[row].get_mut() = ticks.changed;
        if ticks.changed > self.since {
            self.note(ticks.changed);
            *self.recent[row / 64].get_mut() |= 1 << (row % 64);
            *self.summary[row / 4096].get_mut() |= 1 << (row / 64 % 64);
        } else {
            *self.recent[row / 64].get_mut() &= !(1 << (row % 64));
        }
    }

    #[inline]
    pub(crate) fn touch(&self, row: usize, tick: u64) {
        self.changed[row].store(tick, Relaxed);
        self.note(tick);
        self.raise(row / 64, 1 << (row % 64));
    }

    pub(crate) fn touch_all(&self, rows: Range<usize>, tick: u64) {
        self.changed[rows.clone()].iter().for_each(|changed| changed.store(tick, Relaxed));
        self.note(tick);
        let mut row = rows.start;
        while row < rows.end {
            let count = (64 - row % 64).min(rows.end - row);
            self.raise(row / 64, u64::MAX >> (64 - count) << (row % 64));
            row += count;
        }
    }

    #[inline]
    fn note(&self, tick: u64) {
        if self.latest.load(Relaxed) < tick {
            self.latest.fetch_max(tick, Relaxed);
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

    /// The first run within `rows` that may have changed after `tick`.
    #[inline]
    pub(crate) fn next_run(&self, rows: Range<usize>, tick: u64) -> Option<Range<usize>> {
        if rows.is_empty() || tick < self.since {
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

    /// The rows below `len` that a filter of this role, last run at `tick`, has yet to see.
    pub(crate) fn unseen(&self, len: usize, role: Role, tick: u64) -> impl Iterator<Item = usize> {
        let runs =
            std::iter::successors(self.next_run(0..len, tick), move |run| self.next_run(run.end..len, tick));
        runs.flatten().filter(move |&row| self.is_unseen(row, role, tick))
    }

    /// Clears the bits of the rows that have not changed after `tick`.
    pub(super) fn forget_until(&mut self, tick: u64) {
        if tick <= self.since {
            return;
        }
        self.since = tick;
        let all = *self.latest.get_mut() <= tick;
        for (group, summary) in
            self.summary.iter_mut().enumerate().filter(|(_, summary)| summary.load(Relaxed) != 0)
        {
            if all {
                self.recent[group * 64..].iter_mut().take(64).for_each(|bits| *bits.get_mut() = 0);
                *summary.get_mut() = 0;
            }
            retain_bits(summary.get_mut(), |bit| {
                let word = group * 64 + bit;
                let bits = self.recent[word].get_mut();
                retain_bits(bits, |bit| *self.changed[word * 64 + bit].get_mut() > tick);
                *bits != 0
            });
        }
    }
}

#[inline(always)]
fn retain_bits(word: &mut u64, mut keep: impl FnMut(usize) -> bool) {
    let (mut rest, mut kept) = (*word, 0);
    while rest != 0 {
        let bit = rest.trailing_zeros();
        kept |= u64::from(keep(bit as usize)) << bit;
        rest &= rest - 1;
    }
    *word = kept;
}
