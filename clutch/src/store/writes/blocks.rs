//! When each block of a list's rows was last written.

use std::ops::Range;
use std::sync::atomic::AtomicU8;

use super::log::{Stamp, WriteLog, raise};

/// The rows in a block. Queries and the checksum format depend on it. Only logs use another size.
pub(crate) const BLOCK: usize = 256;

/// A block also counts as written when it gains or loses rows, even if it loses all of them.
pub(crate) struct BlockVersions {
    log: WriteLog,
    /// The base 2 logarithm of the rows in a block.
    shift: u32,
}

impl BlockVersions {
    pub(crate) fn new(block_rows: usize) -> Self {
        assert!(block_rows.is_power_of_two() && block_rows <= BLOCK);
        Self { log: WriteLog::default(), shift: block_rows.ilog2() }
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

    /// The blocks of the first `len` rows that were written after `since`, each as its rows.
    pub(crate) fn since(&self, since: Stamp, len: usize) -> impl Iterator<Item = Range<usize>> + Clone {
        self.log.since(since, self.blocks(len)).map(move |block| self.rows_of(block, len))
    }

    pub(crate) fn cover(&mut self, rows: usize) {
        self.log.cover(self.blocks(rows));
    }

    #[inline(always)]
    pub(crate) fn flag(&self, row: usize) -> &AtomicU8 {
        self.log.flag(row >> self.shift)
    }

    #[inline(always)]
    pub(crate) fn mark(&self, row: usize) {
        raise(self.flag(row));
    }

    pub(crate) fn mark_all(&mut self, rows: Range<usize>) {
        if !rows.is_empty() {
            (rows.start >> self.shift..self.blocks(rows.end)).for_each(|block| self.log.mark(block));
        }
    }

    /// Stamps the flagged blocks, and says whether any block has the stamp `now`.
    pub(crate) fn seal(&mut self, now: Stamp) -> bool {
        self.log.seal(now, |_| true);
        self.log.any_since(now - 1)
    }

    /// Gives `now` to the blocks that have just got it in `leader`, a list whose rows move with these.
    pub(crate) fn follow(&mut self, leader: &Self, now: Stamp) {
        leader.log.since(now - 1, self.log.covered()).for_each(|block| self.log.record(block, now));
    }
}
