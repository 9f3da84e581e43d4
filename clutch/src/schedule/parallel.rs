//! Runs the systems of a segment side by side, where their measured times say that it pays.
//!
//! Timing decides only where a system runs. What it sees, its change stamp included, is fixed by
//! its place in the list.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::AcqRel;
use std::time::Instant;

use parking_lot::Mutex;

use super::graph;
use super::pacing::{Cost, Pacing};
use super::scheduled::{Pass, ScheduledSystem, SystemId, run_in_order, run_system};
use crate::access::Access;
use crate::error::{BoxedError, Error};
use crate::pool;
use crate::scope::Core;
use crate::session::TickInput;

/// A longer segment is run this many systems at a time, since working out their waits takes quadratic time.
const WINDOW: usize = 256;

/// What the executor knows about running one segment on several threads.
#[derive(Default)]
pub(super) struct ParallelSegment(Vec<Window>);

impl ParallelSegment {
    #[inline]
    pub(super) fn run(
        &mut self,
        stage: &mut [ScheduledSystem],
        segment: Range<usize>,
        pass: &mut Pass<'_>,
    ) -> Result<(), Error> {
        if self.0.is_empty() {
            self.0.resize_with(segment.len().div_ceil(WINDOW), Window::default);
        }
        self.0.iter_mut().enumerate().try_for_each(|(at, window)| {
            let start = segment.start + at * WINDOW;
            let systems = start..segment.end.min(start + WINDOW);
            match window.pacing.is_due() {
                true => window.run(stage, systems, pass),
                false => run_in_order(stage, systems, pass),
            }
        })
    }
}

/// A system's place in the graph of waits. Tasks name each other by their offsets in the window.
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
    /// Scratch space for `longest_chain`: the earliest time at which this task could start.
    start: u64,
}

/// Neighbouring systems of one segment.
#[derive(Default)]
struct Window {
    pacing: Pacing,
    costs: Vec<Cost>,
    /// Built when the systems first take long enough to matter.
    tasks: Vec<Task>,
}

impl Window {
    /// Runs and times the systems, side by side if their earlier times say that it pays.
    #[inline(never)]
    fn run(
        &mut self,
        stage: &mut [ScheduledSystem],
        segment: Range<usize>,
        pass: &mut Pass<'_>,
    ) -> Result<(), Error> {
        if let Some(outcome) = self.pacing.run_if_cheap(|| run_in_order(stage, segment.clone(), pass)) {
            return outcome;
        }
        // If a resource is missing, the systems are run one by one, so that exactly those before the
        // one that needs it still run.
        let store = &pass.core.store;
        let ready = stage[segment.clone()].iter_mut().all(|system| system.prepared.ready(store).is_ok());
        if self.costs.is_empty() {
            self.costs
                .extend(stage[segment.clone()].iter().map(|system| Cost::guess(system.prepared.rows(store))));
        }
        let Self { pacing, costs, tasks } = self;
        if ready && pacing.pays(costs, || longest_chain(tasks, costs, stage, segment.clone())) {
            let started = Instant::now();
            // SAFETY: every system of the segment was found ready for this core just above.
            let outcome = unsafe { self.run_shared(stage, segment.clone(), pass) };
            self.pacing.ran_shared(&self.costs, started);
            return stage[segment.end - 1].finish(outcome, pass);
        }
        let mut timed = segment.zip(&*costs);
        let outcome =
            timed.try_for_each(|(index, cost)| cost.time(|| run_system(stage, SystemId(index), pass)));
        pacing.ran_alone(costs);
        outcome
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
    ) -> Result<(), BoxedError> {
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
            window: self,
            error: Mutex::new(None),
            #[cfg(feature = "tracing")]
            span: tracing::Span::current(),
        };
        let ready = self.tasks.iter().enumerate().filter(|(_, task)| task.waits == 0);
        pool::run(ready.map(|(offset, _)| offset).collect(), &|offset, hand_over| {
            shared.run_from(offset, hand_over)
        });
        shared.error.into_inner().map_or(Ok(()), Err)
    }
}

/// The time of the longest chain of waits. It builds the tasks, if there are none yet.
fn longest_chain(
    tasks: &mut Vec<Task>,
    costs: &[Cost],
    stage: &[ScheduledSystem],
    segment: Range<usize>,
) -> u64 {
    if tasks.is_empty() {
        tasks.resize_with(segment.len(), Task::default);
        for (offset, waits) in graph::waits(stage, segment.clone()).into_iter().enumerate() {
            tasks[offset].params = stage[segment.start + offset].definition().params();
            tasks[offset].waits = waits.len();
            waits.iter().for_each(|&(earlier, _)| tasks[earlier.0 - segment.start].followers.push(offset));
        }
    }
    let mut longest = 0;
    for (offset, cost) in costs.iter().enumerate() {
        let (task, later) = tasks[offset..].split_first_mut().expect("a task for each cost");
        let end = std::mem::take(&mut task.start) + cost.estimate();
        for follower in &task.followers {
            let start = &mut later[follower - offset - 1].start;
            *start = end.max(*start);
        }
        longest = end.max(longest);
    }
    longest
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
    window: &'a Window,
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
        let Window { costs, tasks, .. } = self.window;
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
