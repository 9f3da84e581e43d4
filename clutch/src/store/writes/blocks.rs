//! When each block of a list's rows was last written, and which of its rows lately were.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::log::{GROUP, NEVER, Stamp, WriteLog};
use super::row_set::{BLOCK, RowSet};

/// How many of its seals a block remembers row by row. A reader that has missed more takes the whole block.
const REMEMBERED: usize = 15;

/// A list with room for fewer rows is cheap enough to take whole.
const WORTH_REMEMBERING: usize = 64;

/// The rows that one block's last seals found written, in a ring.
#[derive(Clone, Copy)]
#[repr(C)]
struct Recent {
    newest: usize,
    /// Each comes with the stamp that the block had before.
    seals: [(RowSet, Stamp); REMEMBERED],
}

impl Recent {
    const UNKNOWN: Self = Self { newest: 0, seals: [(RowSet::ALL, NEVER); REMEMBERED] };
}

/// A row also counts as written when it comes or goes.
pub(crate) struct BlockVersions {
    /// For each block, the [`RowSet`] that was written since the last seal. Threads share them.
    flags: Vec<AtomicU64>,
    /// The base 2 logarithm of the rows in a block.
    shift: u32,
    remembers: bool,
    log: WriteLog,
    /// One for each block. It stays empty for as long as blocks are written whole.
    recent: Vec<Recent>,
}

impl BlockVersions {
    pub(crate) fn new(block_rows: usize) -> Self {
        assert!(block_rows.is_power_of_two() && block_rows <= BLOCK);
        let shift = block_rows.ilog2();
        Self { flags: Vec::new(), shift, remembers: false, log: WriteLog::default(), recent: Vec::new() }
    }

    #[inline]
    pub(crate) fn block_rows(&self) -> usize {
        1 << self.shift
    }

    /// How many blocks this many rows take.
    #[inline]
    pub(crate) fn blocks(&self, rows: usize) -> usize {
        (rows + self.block_rows() - 1) >> self.shift
    }

    /// The rows of a block, in a list of `len` rows. There are none if the list ends before it.
    #[inline]
    pub(crate) fn rows_of(&self, block: usize, len: usize) -> Range<usize> {
        len.min(block << self.shift)..len.min((block + 1) << self.shift)
    }

    /// The log, whose entries are blocks.
    #[inline]
    pub(crate) fn log(&self) -> &WriteLog {
        &self.log
    }

    /// Whether [`written`](Self::written) can give less than a whole block.
    #[inline]
    pub(crate) fn knows_rows(&self) -> bool {
        !self.recent.is_empty()
    }

    /// At least the rows that were written after `since`, in a block that the log gives for that stamp.
    #[inline]
    pub(crate) fn written(&self, block: usize, since: Stamp) -> RowSet {
        let Some(recent) = self.recent.get(block).filter(|_| since != NEVER) else { return RowSet::ALL };
        let (mut rows, mut at) = (0, recent.newest);
        for _ in 0..REMEMBERED {
            let (written, before) = recent.seals[at];
            rows |= written.0;
            if before <= since {
                return RowSet(rows);
            }
            at = at.checked_sub(1).unwrap_or(REMEMBERED - 1);
        }
        RowSet::ALL
    }

    /// At least those of the first `len` rows that were written after `since`, in rising runs.
    #[inline]
    pub(crate) fn since(&self, since: Stamp, len: usize) -> impl Iterator<Item = Range<usize>> + Clone {
        let blocks = self.log.since(since, self.blocks(len));
        blocks.flat_map(move |block| self.written(block, since).spans(self.rows_of(block, len)))
    }

    /// The same for what was written since the last seal.
    pub(crate) fn flagged(&self, len: usize) -> impl Iterator<Item = Range<usize>> {
        let blocks = self.flags.iter().map(|flags| RowSet(flags.load(Relaxed))).enumerate();
        blocks.flat_map(move |(block, rows)| rows.spans(self.rows_of(block, len)))
    }

    pub(crate) fn cover(&mut self, rows: usize) {
        self.flags.resize_with(self.blocks(rows).max(self.flags.len()), AtomicU64::default);
        self.log.cover(self.flags.len());
        self.remembers |= rows >= WORTH_REMEMBERING && self.block_rows() == BLOCK;
    }

    /// The flags of the first block. The address holds until the list grows.
    #[inline]
    pub(crate) fn flags_ptr(&self) -> *const AtomicU64 {
        self.flags.as_ptr()
    }

    #[inline]
    pub(crate) fn mark_shared(&self, row: usize) {
        RowSet::of(row).add_to(&self.flags[row >> self.shift]);
    }

    #[inline]
    pub(crate) fn mark(&mut self, row: usize) {
        self.mark_set(row >> self.shift, RowSet::of(row));
    }

    #[inline]
    pub(crate) fn mark_set(&mut self, block: usize, rows: RowSet) {
        *self.flags[block].get_mut() |= rows.0;
    }

    #[inline]
    pub(crate) fn mark_all(&mut self, mut rows: Range<usize>) {
        while !rows.is_empty() {
            let block = rows.start >> self.shift;
            let end = self.rows_of(block, rows.end).end;
            self.mark_set(block, RowSet::of_all(rows.start..end));
            rows.start = end;
        }
    }

    /// Marks the rows that are flagged in `leader`, a list whose rows move with these.
    pub(crate) fn follow(&mut self, leader: &mut Self) {
        self.flags
            .iter_mut()
            .zip(&mut leader.flags)
            .for_each(|(ours, theirs)| *ours.get_mut() |= *theirs.get_mut());
    }

    /// Whether any row was written since the last seal.
    pub(crate) fn any_flagged(&mut self) -> bool {
        any(&mut self.flags)
    }

    /// Stamps the flagged blocks, and says whether there were any.
    pub(crate) fn seal(&mut self, now: Stamp) -> bool {
        for start in (0..self.flags.len()).step_by(GROUP) {
            let group = start..self.flags.len().min(start + GROUP);
            if !any(&mut self.flags[group.clone()]) {
                continue;
            }
            for block in group {
                let rows = RowSet(std::mem::take(self.flags[block].get_mut()));
                if rows != RowSet::NONE {
                    let before = self.log.record(block, now);
                    self.remember(block, rows, before);
                }
            }
        }
        self.log.any_since(now - 1)
    }

    #[inline]
    fn remember(&mut self, block: usize, rows: RowSet, before: Stamp) {
        if block >= self.recent.len() {
            if !self.remembers || rows == RowSet::ALL || before == NEVER {
                return;
            }
            self.recent.resize(self.flags.len(), Recent::UNKNOWN);
        }
        let recent = &mut self.recent[block];
        recent.newest = if recent.newest + 1 < REMEMBERED { recent.newest + 1 } else { 0 };
        recent.seals[recent.newest] = (rows, before);
    }
}

/// This compiles to a few vector loads, where stopping at the first flag would not.
#[inline]
fn any(flags: &mut [AtomicU64]) -> bool {
    flags.iter_mut().fold(0, |any, flags| any | *flags.get_mut()) != 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_gets_the_written_rows_and_few_others_until_it_falls_far_behind() {
        let (mut versions, len) = (BlockVersions::new(BLOCK), 2 * BLOCK);
        versions.cover(len);
        versions.mark_all(0..len);
        versions.seal(1);
        for now in 2..50 {
            versions.mark(8 * now as usize);
            versions.seal(now);
            for since in 1..=now {
                let rows = Vec::from_iter(versions.since(since, len).flatten());
                assert!((since + 1..=now).all(|stamp| rows.contains(&(8 * stamp as usize))));
                assert!(now - since > REMEMBERED as u64 || rows.len() as u64 == 4 * (now - since));
            }
        }
    }
}
