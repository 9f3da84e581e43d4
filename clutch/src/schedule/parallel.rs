//! Runs the systems of a segment side by side, where their measured times say that it pays.
//!
//! Timing decides only where a system runs. What it sees, its change stamp included, is fixed by
//! its place in the list.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::time::Instant;

use parking_lot::Mutex;

use super::graph;
use super::scheduled::{Pass, ScheduledSystem, SystemId, run_system};
use crate::access::Access;
use crate::error::{BoxedError, Error};
use crate::pool;
use crate::scope::Core;
use crate::session::TickInput;

/// A segment of cheap systems is timed once in this many runs, so the clock costs next to nothing.
const CHEAP_INTERVAL: u32 = 64;

/// Before its first run, a system is taken to cost this many nanoseconds for each row of its queries.
const GUESS_PER_ROW: usize = 4;

const WORTH_SHARING: u64 = pool::WORTH_SHARING.as_nanos() as u64;

/// The last two times of a system, in nanoseconds.
#[derive(Default)]
struct Cost([AtomicU32; 2]);

impl Cost {
    fn time<R>(&self, work: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        let result = work();
        self.record(start.elapsed().as_nanos());
        result
    }

    fn record(&self, nanos: u128) {
        self.0[1].store(self.latest(), Relaxed);
        self.0[0].store(nanos.try_into().unwrap_or(u32::MAX), Relaxed);
    }

    fn latest(&self) -> u32 {
        self.0[0].load(Relaxed)
    }

    /// One slow run may only have met a cold cache or a pause, so it counts for little.
    fn estimate(&self) -> u64 {
        self.latest().min(self.0[1].load(Relaxed)).max(self.latest() / 16).into()
    }
}

/// A system's place in the graph of waits. Tasks name each other by their offsets in the segment.
#[derive(Default)]
struct Task {
    /// The access of the system that the waits were worked out for.
    params: &'static [Access],
    /// How many tasks this one waits for.
    waits: usize,
    /// During a run: how many of those have not finished.
    waiting: AtomicUsize,
    /// The tasks that wait for this one.
    followers: Vec<usize>,
    /// Scratch space for `pays`: the earliest time at which this task could start.
    start: u64,
}

/// What the executor knows about running one segment on several threads.
#[derive(Default)]
pub(super) struct ParallelSegment {
    /// The runs that are left before the next timed one.
    untimed: u32,
    costs: Vec<Cost>,
    /// Built when the segment first takes long enough to matter.
    tasks: Vec<Task>,
}

impl ParallelSegment {
    /// Whether this run should go through [`run`](Self::run). The others are neither timed nor shared.
    #[inline]
    pub(super) fn is_due(&mut self) -> bool {
        let due = self.untimed == 0;
        self.untimed = self.untimed.saturating_sub(1);
        due
    }

    /// Runs and times the systems of the segment, side by side if their earlier times say that it pays.
    pub(super) fn run(
        &mut self,
        stage: &mut [ScheduledSystem],
        segment: Range<usize>,
        pass: &mut Pass<'_>,
    ) -> Result<(), Error> {
        // If a resource is missing, the systems are run one by one, so that exactly those before the
        // one that needs it still run.
        let store = &pass.core.store;
        let ready = stage[segment.clone()].iter_mut().all(|system| system.prepared.ready(store).is_ok());
        if self.costs.is_empty() {
            let guess = |system: &ScheduledSystem| {
                system.prepared.rows(store).saturating_mul(GUESS_PER_ROW).try_into().unwrap_or(u32::MAX)
            };
            self.costs = stage[segment.clone()]
                .iter()
                .map(|system| Cost([guess(system).into(), guess(system).into()]))
                .collect();
        }
        let outcome = if ready && self.pays(stage, segment.clone()) {
            // SAFETY: every system of the segment was found ready for this core just above.
            unsafe { self.run_shared(stage, segment, pass) }
        } else {
            let mut timed = segment.zip(&self.costs);
            timed.try_for_each(|(index, cost)| cost.time(|| run_system(stage, SystemId(index), pass)))
        };
        let total: u64 = self.costs.iter().map(|cost| u64::from(cost.latest())).sum();
        self.untimed = if total < 2 * WORTH_SHARING { CHEAP_INTERVAL } else { 0 };
        outcome
    }

    /// Whether threads would save enough time to be worth waking. The longest chain of waits has to run
    /// in order anyway, so at best they save the time of the systems outside it.
    fn pays(&mut self, stage: &[ScheduledSystem], segment: Range<usize>) -> bool {
        let total: u64 = self.costs.iter().map(Cost::estimate).sum();
        if total < 2 * WORTH_SHARING || pool::threads() < 2 {
            return false;
        }
        if self.tasks.is_empty() {
            self.tasks.resize_with(segment.len(), Task::default);
            for (offset, waits) in graph::waits(stage, segment.clone()).into_iter().enumerate() {
                self.tasks[offset].params = stage[segment.start + offset].definition().params();
                self.tasks[offset].waits = waits.len();
                waits
                    .iter()
                    .for_each(|&(earlier, _)| self.tasks[earlier.0 - segment.start].followers.push(offset));
            }
        }
        let mut longest = 0;
        for (offset, cost) in self.costs.iter().enumerate() {
            let (task, later) = self.tasks[offset..].split_first_mut().expect("a task for each cost");
            let end = std::mem::take(&mut task.start) + cost.estimate();
            for follower in &task.followers {
                let start = &mut later[follower - offset - 1].start;
                *start = end.max(*start);
            }
            longest = end.max(longest);
        }
        total - longest >= WORTH_SHARING
    }

    /// Whether the tasks were built for systems with this very access, and only the last can queue
    /// commands. The executor always arranges that; checking it here keeps `run` safe to call.
    fn fits(&self, segment: &[ScheduledSystem]) -> bool {
        let same_access =
            |(task, system): (&Task, &ScheduledSystem)| ptr::eq(task.params, system.definition().params());
        self.tasks.len() == segment.len()
            && self.tasks.iter().zip(segment).all(same_access)
            && segment.iter().rev().skip(1).all(|system| !system.definition().access().queues())
    }

    /// # Safety
    /// Every system of the segment must be ready for the pass's core.
    unsafe fn run_shared(
        &mut self,
        stage: &[ScheduledSystem],
        segment: Range<usize>,
        pass: &mut Pass<'_>,
    ) -> Result<(), Error> {
        assert!(self.fits(&stage[segment.clone()]), "the waits were worked out for other systems");
        self.tasks.iter_mut().for_each(|task| *task.waiting.get_mut() = task.waits);
        // The executor starts a new segment where an earlier system could outdate an index.
        stage[segment.clone()]
            .iter()
            .for_each(|system| system.prepared.refresh_indexes(&mut pass.core.store));
        let first_stamp = pass.core.store.clock;
        pass.core.store.clock += segment.len() as u64;
        let shared = SharedRun {
            core: NonNull::from_mut(pass.core),
            input: pass.input,
            stage,
            first: segment.start,
            first_stamp,
            segment: self,
            error: Mutex::new(None),
            #[cfg(feature = "tracing")]
            span: tracing::Span::current(),
        };
        let ready = self.tasks.iter().enumerate().filter(|(_, task)| task.waits == 0);
        pool::run(ready.map(|(offset, _)| offset).collect(), &|offset, hand_over| {
            shared.run_from(offset, hand_over)
        });
        let outcome = shared.error.into_inner().map_or(Ok(()), Err);
        stage[segment.end - 1].finish(outcome, pass)
    }
}

/// A segment while its systems run side by side.
struct SharedRun<'a> {
    core: NonNull<Core>,
    input: Option<&'a TickInput>,
    stage: &'a [ScheduledSystem],
    /// The position in the stage of the segment's first system.
    first: usize,
    /// The stamp of that system's writes. Each later system gets the next one.
    first_stamp: u64,
    segment: &'a ParallelSegment,
    /// Only the last system can fail.
    error: Mutex<Option<BoxedError>>,
    #[cfg(feature = "tracing")]
    span: tracing::Span,
}

// SAFETY: the core is `Send`, and its store is `Sync`. Its queue is not, but only the last system of
// a segment can reach that, and the hooks are reached only by an exclusive system, which runs alone.
unsafe impl Sync for SharedRun<'_> {}

impl SharedRun<'_> {
    /// Runs a system whose waits are over. Of the systems that this frees, it goes on with one itself,
    /// and hands the others to the pool.
    fn run_from(&self, first: usize, hand_over: &dyn Fn(usize)) {
        #[cfg(feature = "tracing")]
        let _span = self.span.enter();
        let ParallelSegment { costs, tasks, .. } = self.segment;
        let mut next = Some(first);
        while let Some(offset) = next.take() {
            let system = &self.stage[self.first + offset];
            let outcome = costs[offset].time(|| match system.is_due(self.stage) {
                // SAFETY: every system is ready, and only the last can change the structure, when all
                // the others are done. Those that conflict with this one have finished or are
                // waiting for it, and each is run once. The pointer comes from the pass's exclusive
                // borrow.
                true => system.record(
                    unsafe {
                        system.prepared.call(self.core, self.input, None, self.first_stamp + offset as u64)
                    },
                    self.stage,
                ),
                false => Ok(()),
            });
            if let Err(error) = outcome {
                *self.error.lock() = Some(error);
            }
            for &follower in &tasks[offset].followers {
                if tasks[follower].waiting.fetch_sub(1, AcqRel) == 1
                    && let Some(other) = next.replace(follower)
                {
                    hand_over(other);
                }
            }
        }
    }
}
