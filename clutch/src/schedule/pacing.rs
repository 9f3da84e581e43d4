//! Whether to run some systems side by side, by what that has saved so far.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use crate::pool;

/// All times here are in nanoseconds.
const WORTH_SHARING: u64 = pool::WORTH_SHARING.as_nanos() as u64;

/// About what it costs to time one system, and to pass one between threads.
const TIMING: u64 = 100;
const HANDING_OVER: u64 = 500;

/// The most runs in a row that are not timed, and that sit out after threads have lost.
const LONGEST_PAUSE: u32 = 64;

/// The last two times of a system.
pub(super) struct Cost([AtomicU32; 2]);

impl Cost {
    /// For a system that has not run, by the rows of its queries.
    pub(super) fn guess(rows: usize) -> Self {
        Self([(); 2].map(|()| rows.saturating_mul(4).try_into().unwrap_or(u32::MAX).into()))
    }

    pub(super) fn time<R>(&self, work: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        let result = work();
        self.0[1].store(self.latest() as u32, Relaxed);
        self.0[0].store(start.elapsed().as_nanos().try_into().unwrap_or(u32::MAX), Relaxed);
        result
    }

    fn latest(&self) -> u64 {
        self.0[0].load(Relaxed).into()
    }

    /// One slow run may only have met a cold cache or a pause, so it counts for little.
    pub(super) fn estimate(&self) -> u64 {
        self.latest().min(self.0[1].load(Relaxed).into()).max(self.latest() / 16)
    }
}

#[derive(Default)]
pub(super) struct Pacing {
    /// The runs that are left before the next timed one.
    untimed: u32,
    /// Whether the systems together are too quick to share. They are then timed only as a whole.
    is_cheap: bool,
    /// What the last timed run on one thread took, if there has been one.
    alone: Option<u64>,
    /// How many shared runs in a row have been no faster than that.
    losses: u32,
    /// Whether the next timed run stays on one thread, to measure that again.
    in_doubt: bool,
}

impl Pacing {
    /// Whether this run is to be timed. The others stay on one thread.
    #[inline]
    pub(super) fn is_due(&mut self) -> bool {
        let due = self.untimed == 0;
        self.untimed = self.untimed.saturating_sub(1);
        due
    }

    /// For systems that were too quick to share: times `run`, to see if they still are. Otherwise it runs nothing.
    pub(super) fn run_if_cheap<R>(&mut self, run: impl FnOnce() -> R) -> Option<R> {
        let started = self.is_cheap.then(Instant::now)?;
        let result = run();
        self.note_total(started.elapsed().as_nanos().try_into().unwrap_or(u64::MAX));
        Some(result)
    }

    fn note_total(&mut self, total: u64) {
        self.is_cheap = total < 2 * WORTH_SHARING;
        self.untimed = if self.is_cheap { LONGEST_PAUSE } else { 0 };
    }

    /// Whether threads would save enough to be worth waking. The longest chain of waits has to run in order anyway.
    pub(super) fn pays(&self, costs: &[Cost], longest_chain: impl FnOnce() -> u64) -> bool {
        let total: u64 = costs.iter().map(Cost::estimate).sum();
        let price = WORTH_SHARING + HANDING_OVER * costs.len() as u64;
        !self.in_doubt && total >= 2 * price && pool::threads() > 1 && total - longest_chain() >= price
    }

    pub(super) fn ran_alone(&mut self, costs: &[Cost]) {
        let total: u64 = costs.iter().map(Cost::latest).sum();
        self.alone = Some(total);
        // This keeps the clock to a hundredth of the time, or near it.
        let pause = (100 * TIMING * costs.len() as u64 / total.max(1)).min(LONGEST_PAUSE.into()) as u32;
        self.note_total(total);
        self.untimed = self.untimed.max(pause);
        self.in_doubt = false;
    }

    /// Threads lose where the cores are busy, or the systems mostly move memory between them.
    pub(super) fn ran_shared(&mut self, costs: &[Cost], started: Instant) {
        let total: u64 = costs.iter().map(Cost::latest).sum();
        let has_lost = started.elapsed().as_nanos() >= total.min(self.alone.unwrap_or(total)).into();
        self.losses = if has_lost { self.losses.saturating_add(1) } else { 0 };
        // One loss may be a helper that woke late.
        self.in_doubt = self.losses > 1;
        self.untimed = if self.in_doubt { 1 << (self.losses - 2).min(LONGEST_PAUSE.ilog2()) } else { 0 };
    }
}
