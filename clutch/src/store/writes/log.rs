//! When each of a numbered list of things was last written.

/// A reading of the store's clock, which only ever rises.
pub(crate) type Stamp = u64;

/// The stamp of a reader that has never looked. Everything counts as written since then.
pub(crate) const NEVER: Stamp = 0;

/// How many entries a search skips at once.
pub(super) const GROUP: usize = 64;

#[derive(Default)]
pub(crate) struct WriteLog {
    /// How many entries there are.
    entries: usize,
    /// When each entry was last written. It stays empty in a store that is never sealed.
    stamps: Vec<Stamp>,
    /// The latest stamp in each `GROUP` entries. A log of only one group needs none.
    groups: Vec<Stamp>,
    latest: Stamp,
}

impl WriteLog {
    /// Makes room for at least this many entries.
    pub(crate) fn cover(&mut self, entries: usize) {
        self.entries = self.entries.max(entries);
    }

    /// Gives an entry the stamp of the seal that is under way.
    #[inline]
    pub(super) fn record(&mut self, entry: usize, now: Stamp) {
        self.record_group(entry, std::iter::once(true), now);
    }

    /// The same for the `written` ones among the entries of one group from `first` on. There must be some.
    #[inline]
    pub(super) fn record_group(&mut self, first: usize, written: impl Iterator<Item = bool>, now: Stamp) {
        if self.stamps.len() < self.entries {
            self.grow_stamps();
        }
        let stamps = self.stamps[first..].iter_mut().zip(written);
        stamps.for_each(|(stamp, written)| *stamp = std::hint::select_unpredictable(written, now, *stamp));
        if let Some(group) = self.groups.get_mut(first / GROUP) {
            *group = now;
        }
        self.latest = now;
    }

    pub(super) fn latest(&self) -> Stamp {
        self.latest
    }

    #[cold]
    fn grow_stamps(&mut self) {
        self.stamps.resize(self.entries, NEVER);
        if self.stamps.len() > GROUP {
            self.groups.resize(self.groups.len().max(1), self.latest);
            self.groups.resize(self.stamps.len().div_ceil(GROUP), NEVER);
        }
    }

    #[inline]
    pub(crate) fn any_since(&self, since: Stamp) -> bool {
        since == NEVER || self.latest > since
    }

    /// The first entry from `from` on that was written after `since`, or `usize::MAX`.
    ///
    /// Since [`NEVER`] that is always `from` itself, so the caller says where to stop.
    #[inline]
    pub(crate) fn next_since(&self, since: Stamp, mut from: usize) -> usize {
        if since == NEVER {
            return from;
        }
        if self.stamps.get(from).is_some_and(|&stamp| stamp > since) {
            return from;
        }
        while self.latest > since && from < self.stamps.len() {
            let end = self.stamps.len().min((from / GROUP + 1) * GROUP);
            if self.groups.get(from / GROUP).is_none_or(|&latest| latest > since)
                && let Some(offset) = self.stamps[from..end].iter().position(|&stamp| stamp > since)
            {
                return from + offset;
            }
            from = end;
        }
        usize::MAX
    }

    /// The entries below `end` that were written after `since`, in rising order.
    #[inline]
    pub(crate) fn since(&self, since: Stamp, end: usize) -> impl Iterator<Item = usize> + Clone {
        let mut from = 0;
        std::iter::from_fn(move || {
            let entry = Some(self.next_since(since, from)).filter(|&entry| entry < end)?;
            from = entry + 1;
            Some(entry)
        })
    }

    /// How many entries there is room for.
    pub(crate) fn covered(&self) -> usize {
        self.entries
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_reader_gets_exactly_what_was_written_since_it_looked() {
        let (mut log, mut truth) = (WriteLog::default(), Vec::new());
        for now in 1..=60_u64 {
            // The log grows from one group to several on the way.
            truth.resize(5 * now as usize, NEVER);
            log.cover(truth.len());
            for write in 0..now % 4 {
                let entry = (now * 37 + write * 101) as usize % truth.len();
                log.record(entry, now);
                truth[entry] = now;
            }
            for since in 1..=now {
                let expected = (0..truth.len()).filter(|&entry| truth[entry] > since);
                assert!(log.since(since, usize::MAX).eq(expected), "at {now}, since {since}");
            }
            assert!(log.since(NEVER, truth.len()).eq(0..truth.len()));
        }
    }
}
