//! When each block of a list's rows was last written, and which of its rows lately were.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::log::{GROUP, NEVER, Stamp, WriteLog};
use super::row_set::RowSet;
use crate::store::values::BLOCK;

/// How many seals a list remembers row by row. A reader that has missed more takes whole blocks.
const REMEMBERED: usize = 16;

/// A list with room for fewer rows is cheap enough to take whole.
const WORTH_REMEMBERING: usize = 64;

/// What the last seals that found anything have found, in a ring.
struct Recent {
    newest: usize,
    /// For each of those seals, the stamp of the one before it.
    before: [Stamp; REMEMBERED],
    /// For each, a [`RowSet`] for each of `blocks` blocks.
    rows: Vec<u64>,
    blocks: usize,
}

impl Recent {
    /// It takes everything to have been written so far.
    fn new(blocks: usize) -> Self {
        Self {
            newest: 0,
            before: [NEVER; REMEMBERED],
            rows: vec![RowSet::ALL.0; REMEMBERED * blocks],
            blocks,
        }
    }

    fn push(&mut self, flags: &mut [AtomicU64], before: Stamp) {
        self.newest = (self.newest + 1) % REMEMBERED;
        self.before[self.newest] = before;
        let rows = &mut self.rows[self.newest * self.blocks..];
        rows.iter_mut().zip(flags).for_each(|(rows, flags)| *rows = *flags.get_mut());
    }

    #[inline(always)]
    fn written(&self, block: usize, since: Stamp) -> RowSet {
        let mut rows = 0;
        for age in 0..REMEMBERED {
            let seal = self.newest.wrapping_sub(age) % REMEMBERED;
            rows |= self.rows[seal * self.blocks + block];
            if self.before[seal] <= since {
                return RowSet(rows);
            }
        }
        RowSet::ALL
    }
}

/// A row also counts as written when it comes or goes.
pub(crate) struct BlockVersions {
    /// For each block, the [`RowSet`] that was written since the last seal. Threads share them.
    flags: Vec<AtomicU64>,
    /// The base 2 logarithm of the rows in a block.
    shift: u32,
    remembers: bool,
    /// For a log, the blocks that may be flagged. It has many, and is written only at its end.
    flagged: Option<Range<usize>>,
    log: WriteLog,
    /// There is none for as long as blocks are written whole.
    recent: Option<Box<Recent>>,
}

impl BlockVersions {
    pub(crate) fn new() -> Self {
        let (flags, log) = (Vec::new(), WriteLog::default());
        Self { flags, shift: BLOCK.ilog2(), remembers: false, flagged: None, log, recent: None }
    }

    /// Those of a log, whose rows must not be marked through a shared borrow.
    pub(crate) fn of_log(block_rows: usize) -> Self {
        assert!(block_rows.is_power_of_two() && block_rows <= BLOCK);
        Self { shift: block_rows.ilog2(), flagged: Some(0..0), ..Self::new() }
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
        self.recent.is_some()
    }

    /// At least the rows that were written after `since`, in a block that the log gives for that stamp.
    #[inline(always)]
    pub(crate) fn written(&self, block: usize, since: Stamp) -> RowSet {
        match &self.recent {
            Some(recent) if since != NEVER => recent.written(block, since),
            _ => RowSet::ALL,
        }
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
        if self.blocks(rows) > self.flags.len() {
            self.flags.resize_with(self.blocks(rows), AtomicU64::default);
            self.log.cover(self.flags.len());
            self.recent = None;
        }
        self.remembers |= rows >= WORTH_REMEMBERING && self.flagged.is_none();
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
        if let Some(Range { start, end }) = &mut self.flagged {
            (*start, *end) = (if start < end { block.min(*start) } else { block }, (block + 1).max(*end));
        }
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
        let blocks = self.flagged.as_mut().map_or(0..self.flags.len(), std::mem::take);
        let mut any_written = false;
        for start in (blocks.start / GROUP * GROUP..blocks.end).step_by(GROUP) {
            let group = start..blocks.end.min(start + GROUP);
            if !any(&mut self.flags[group.clone()]) {
                continue;
            }
            if !std::mem::replace(&mut any_written, true) {
                self.remember();
            }
            let written = self.flags[group].iter_mut().map(|flags| std::mem::take(flags.get_mut()) != 0);
            self.log.record_group(start, written, now);
        }
        any_written
    }

    fn remember(&mut self) {
        let is_partial =
            |flags: &AtomicU64| ![RowSet::NONE, RowSet::ALL].contains(&RowSet(flags.load(Relaxed)));
        if self.recent.is_none()
            && self.remembers
            && self.log.latest() != NEVER
            && self.flags.iter().any(is_partial)
        {
            self.recent = Some(Box::new(Recent::new(self.flags.len())));
        }
        self.recent.iter_mut().for_each(|recent| recent.push(&mut self.flags, self.log.latest()));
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
        let (mut versions, len) = (BlockVersions::new(), 2 * BLOCK);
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
