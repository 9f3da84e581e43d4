//! Runs the steps of a segment side by side, where their measured times say that it pays.
//!
//! Timing decides only where a system runs. What it sees, its change tick included, is fixed by
//! its place in the list.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::time::Instant;

use parking_lot::Mutex;

use super::executor::{Pass, Step, run_step};
use super::graph;
use crate::error::{BoxedError, Error};
use crate::pool;
use crate::scope::Core;
use crate::session::TickInput;

/// A segment of cheap systems is timed once in this many runs, so the clock costs next to nothing.
const CHEAP_INTERVAL: u32 = 64;

/// Before its first run, a system is taken to cost this many nanoseconds for each row of its queries.
const GUESS_PER_ROW: usize = 4;

const WORTH_SHARING: u64 = pool::WORTH_SHARING.as_nanos() as u64;

/// The last two times of a step, in nanoseconds.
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

/// A step, by its offset in the segment.
#[derive(Default)]
struct Node {
    waits: usize,
    /// During a run: how many of those have not finished.
    waiting: AtomicUsize,
    followers: Vec<usize>,
    /// While the gain is worked out: the earliest time at which it could start.
    start: u64,
}

#[derive(Default)]
pub(super) struct ParallelSegment {
    /// The runs that are left before the next timed one.
    untimed: u32,
    costs: Vec<Cost>,
    /// Built when the segment first takes long enough to matter.
    nodes: Vec<Node>,
}

impl ParallelSegment {
    /// Whether this run should go through [`run`](Self::run).
    #[inline]
    pub(super) fn is_due(&mut self) -> bool {
        let due = self.untimed == 0;
        self.untimed = self.untimed.saturating_sub(1);
        due
    }

    pub(super) fn run(
        &mut self,
        steps: &mut [Step],
        segment: Range<usize>,
        pass: &mut Pass<'_>,
    ) -> Result<(), Error> {
        // With a resource missing, the plain order finds out which systems still get to run.
        let store = &pass.core.store;
        let ready = steps[segment.clone()].iter_mut().all(|step| step.system.ready(store).is_ok());
        if self.costs.is_empty() {
            let guess = |step: &Step| {
                step.system.rows(store).saturating_mul(GUESS_PER_ROW).try_into().unwrap_or(u32::MAX)
            };
            self.costs = steps[segment.clone()]
                .iter()
                .map(|step| Cost([guess(step).into(), guess(step).into()]))
                .collect();
        }
        let outcome = if ready && self.pays(steps, segment.clone()) {
            self.run_shared(steps, segment, pass)
        } else {
            let mut timed = segment.zip(&self.costs);
            timed.try_for_each(|(at, cost)| cost.time(|| run_step(steps, at, pass)))
        };
        let total: u64 = self.costs.iter().map(|cost| u64::from(cost.latest())).sum();
        self.untimed = if total < 2 * WORTH_SHARING { CHEAP_INTERVAL } else { 0 };
        outcome
    }

    /// Whether the work off the longest chain of waits is worth waking the pool for.
    fn pays(&mut self, steps: &[Step], segment: Range<usize>) -> bool {
        let total: u64 = self.costs.iter().map(Cost::estimate).sum();
        if total < 2 * WORTH_SHARING || pool::threads() < 2 {
            return false;
        }
        if self.nodes.is_empty() {
            self.nodes.resize_with(segment.len(), Node::default);
            for (offset, waits) in graph::waits(steps, segment.clone()).into_iter().enumerate() {
                self.nodes[offset].waits = waits.len();
                waits
                    .iter()
                    .for_each(|&(earlier, _)| self.nodes[earlier - segment.start].followers.push(offset));
            }
        }
        let mut longest = 0;
        for (offset, cost) in self.costs.iter().enumerate() {
            let (node, later) = self.nodes[offset..].split_first_mut().expect("a node for each cost");
            let end = std::mem::take(&mut node.start) + cost.estimate();
            for follower in &node.followers {
                let start = &mut later[follower - offset - 1].start;
                *start = end.max(*start);
            }
            longest = end.max(longest);
        }
        total - longest >= WORTH_SHARING
    }

    fn run_shared(
        &mut self,
        steps: &[Step],
        segment: Range<usize>,
        pass: &mut Pass<'_>,
    ) -> Result<(), Error> {
        self.nodes.iter_mut().for_each(|node| *node.waiting.get_mut() = node.waits);
        let first_run = pass.core.store.clock;
        pass.core.store.clock += segment.len() as u64;
        let shared = Shared {
            core: NonNull::from_mut(pass.core),
            input: pass.input,
            steps,
            first: segment.start,
            first_run,
            sharing: self,
            error: Mutex::new(None),
            #[cfg(feature = "tracing")]
            span: tracing::Span::current(),
        };
        rayon::in_place_scope(|scope| {
            let shared = &shared;
            for (offset, _) in self.nodes.iter().enumerate().skip(1).filter(|(_, node)| node.waits == 0) {
                scope.spawn(move |scope| shared.run_from(offset, scope));
            }
            // The first step waits for nothing, and this thread is awake already.
            shared.run_from(0, scope);
        });
        let outcome = shared.error.into_inner().map_or(Ok(()), Err);
        steps[segment.end - 1].finish(outcome, pass)
    }
}

/// A segment while its steps run side by side.
struct Shared<'a> {
    core: NonNull<Core>,
    input: Option<&'a TickInput>,
    steps: &'a [Step],
    first: usize,
    first_run: u64,
    sharing: &'a ParallelSegment,
    /// Only the last step can fail.
    error: Mutex<Option<BoxedError>>,
    #[cfg(feature = "tracing")]
    span: tracing::Span,
}

// SAFETY: the core is `Send`, and its store is `Sync`. Its queue is not, but only the last step of
// a segment can reach that, and the hooks are reached only by an exclusive step, which runs alone.
unsafe impl Sync for Shared<'_> {}

impl<'a> Shared<'a> {
    /// Runs a step whose waits are over, and then whatever that frees.
    fn run_from(&'a self, first: usize, scope: &rayon::Scope<'a>) {
        #[cfg(feature = "tracing")]
        let _span = self.span.enter();
        let ParallelSegment { costs, nodes, .. } = self.sharing;
        let mut next = Some(first);
        while let Some(offset) = next.take() {
            let step = &self.steps[self.first + offset];
            let outcome = costs[offset].time(|| match step.is_due(self.steps) {
                // SAFETY: every step is ready, and only the last can change the structure, when all
                // the others are done. Those that conflict with this one have finished or are
                // waiting for it. The pointer comes from the pass's exclusive borrow.
                true => unsafe { step.call(self.core, self.input, self.first_run + offset as u64) },
                false => Ok(()),
            });
            if let Err(error) = outcome {
                *self.error.lock() = Some(error);
            }
            for &follower in &nodes[offset].followers {
                if nodes[follower].waiting.fetch_sub(1, AcqRel) == 1
                    && let Some(other) = next.replace(follower)
                {
                    scope.spawn(move |scope| self.run_from(other, scope));
                }
            }
        }
    }
}
