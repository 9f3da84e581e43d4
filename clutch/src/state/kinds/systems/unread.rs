//! The digest of the entries that one cursor has yet to read.
//!
//! While a system sits out, those entries pile up. Each is then encoded once, when it arrives, and not
//! by every checksum. An entry never changes, so only a restore makes what is kept here out of date.

use std::collections::VecDeque;
use std::ops::Range;

use crate::error::CodecError;
use crate::hash::{Hash64, RunningDigest};
use crate::state::checksum::Digester;
use crate::store::{Channel, Stamp, Store};

/// How far apart the points are from which a digest can go on after a restore.
const ENTRIES_PER_STEP: u64 = 256;

#[derive(Default)]
pub(super) struct UnreadDigest {
    /// Where the cursor was at the last checksum, if it was behind.
    position: Option<u64>,
    seen: Stamp,
    restores: u64,
    run: Run,
    window: Window,
}

impl UnreadDigest {
    /// The digest of the encodings of the entries from `position` on, or zero if there are none.
    pub(super) fn of_run(
        &mut self,
        store: &Store,
        channel: &Channel,
        position: u64,
        digester: &mut Digester,
    ) -> Result<u64, CodecError> {
        let entries = position.max(channel.marks.start)..channel.end();
        if entries.is_empty() {
            return Ok(0);
        }
        if !self.catch_up(store, channel, position, digester.now) {
            // A reader that keeps up will not be here again, so nothing is worth keeping.
            return channel.log.values().digest(channel.rows(entries), digester.rules, &mut digester.scratch);
        }
        self.run.digest(channel, entries, digester)
    }

    /// The digest for a cursor that is more than the backlog behind, whose oldest entries keep going.
    pub(super) fn of_window(
        &mut self,
        store: &Store,
        channel: &Channel,
        position: u64,
        digester: &mut Digester,
    ) -> Result<u64, CodecError> {
        self.catch_up(store, channel, position, digester.now);
        self.window.digest(channel, position, digester)
    }

    /// Forgets what no longer holds, and says whether the cursor is where it was.
    fn catch_up(&mut self, store: &Store, channel: &Channel, position: u64, now: Stamp) -> bool {
        let stayed = self.position.replace(position) == Some(position);
        let unchanged_until = if !stayed {
            0
        } else if self.restores == store.restores {
            u64::MAX
        } else {
            let versions = channel.log.versions();
            let first_written = versions.log().next_since(self.seen, 0);
            match first_written.saturating_mul(versions.block_rows()).min(channel.log.len()) {
                0 => 0,
                rows => channel.marks.first_row + rows as u64,
            }
        };
        self.run.forget_from(unchanged_until);
        self.window.forget_from(unchanged_until);
        (self.seen, self.restores) = (now, store.restores);
        stayed
    }
}

/// One digest over a stretch of entries that grows at its end.
#[derive(Default)]
struct Run {
    start: u64,
    /// The digest up to each step, and up to where the log last ended, each after that position.
    points: Vec<(u64, RunningDigest)>,
}

impl Run {
    fn forget_from(&mut self, position: u64) {
        self.points.truncate(self.points.partition_point(|&(end, _)| end <= position));
    }

    fn digest(
        &mut self,
        channel: &Channel,
        entries: Range<u64>,
        digester: &mut Digester,
    ) -> Result<u64, CodecError> {
        if std::mem::replace(&mut self.start, entries.start) != entries.start {
            self.points.clear();
        }
        loop {
            let (at, digest) = match self.points.last() {
                Some((at, digest)) if *at == entries.end => return Ok(digest.finish()),
                Some((at, digest)) => (*at, digest.clone()),
                None => (entries.start, RunningDigest::new()),
            };
            let end = entries.end.min((at + 1).next_multiple_of(ENTRIES_PER_STEP));
            let bytes = channel.log.values().canonical(
                channel.rows(at..end),
                digester.rules,
                &mut digester.scratch,
            )?;
            self.points.pop_if(|(at, _)| !at.is_multiple_of(ENTRIES_PER_STEP));
            self.points.push((end, digest.followed_by(bytes)));
        }
    }
}

/// A sum with one term for each entry, so that entries can leave at one end as they come at the other.
#[derive(Default)]
struct Window {
    /// The position of the entry that the first term is for.
    start: u64,
    terms: VecDeque<u64>,
    sum: u64,
}

impl Window {
    fn end(&self) -> u64 {
        self.start + self.terms.len() as u64
    }

    fn forget_from(&mut self, position: u64) {
        let kept = position.clamp(self.start, self.end()) - self.start;
        self.sum = self.terms.drain(kept as usize..).fold(self.sum, u64::wrapping_sub);
    }

    fn digest(&mut self, channel: &Channel, cursor: u64, digester: &mut Digester) -> Result<u64, CodecError> {
        let start = cursor.max(channel.marks.start);
        let gone = start.clamp(self.start, self.end()) - self.start;
        self.sum = self.terms.drain(..gone as usize).fold(self.sum, u64::wrapping_sub);
        self.start = if self.terms.is_empty() { start } else { self.start + gone };

        let mut term = |at: u64| {
            let entry = channel.log.values().digest(
                channel.rows(at..at + 1),
                digester.rules,
                &mut digester.scratch,
            )?;
            Ok::<_, CodecError>(Hash64::of([at - cursor, entry]))
        };
        // A restore can bring back entries that had gone.
        while self.start > start {
            let term = term(self.start - 1)?;
            self.terms.push_front(term);
            (self.start, self.sum) = (self.start - 1, self.sum.wrapping_add(term));
        }
        while self.end() < channel.end() {
            let term = term(self.end())?;
            self.terms.push_back(term);
            self.sum = self.sum.wrapping_add(term);
        }
        Ok(self.sum)
    }
}
