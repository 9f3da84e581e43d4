//! Runs the systems of one stage, with the outcome of their listed order.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::systems::Systems;
use crate::error::{BoxedError, Error, ScheduleError, SystemError};
use crate::scope::Core;
use crate::session::TickInput;
use crate::store::{Memory, Store};
use crate::system::{Prepared, SystemKind};

/// One call of `tick`, `run_stage` or `run_system`.
pub(super) struct Pass<'a> {
    pub(super) core: &'a mut Core,
    pub(super) input: Option<&'a TickInput>,
    /// The first error of a transient system, which must not stop the simulation.
    pub(super) deferred: Option<Error>,
}

enum Home {
    Store(usize),
    /// A system that is run once leaves nothing in the store.
    Own(Box<Memory>),
}

pub(super) struct Step {
    pub(super) system: Prepared,
    home: Home,
    /// The place in the stage of the condition that must hold for it to run.
    pub(super) guard: Option<usize>,
    /// It ran, and it is no condition that returned `false`.
    passed: AtomicBool,
    pub(super) queues: bool,
}

impl Step {
    /// Whether later systems must wait for it whatever they touch.
    pub(super) fn holds_back(&self) -> bool {
        self.queues || self.system.definition.fallible
    }

    /// Whether its condition, among the `steps` of its stage, has held. If not, it counts as failed
    /// for the steps that it guards in turn.
    #[inline(always)]
    pub(super) fn is_due(&self, steps: &[Self]) -> bool {
        let due = self.guard.is_none_or(|guard| steps[guard].passed.load(Relaxed));
        self.passed.store(due, Relaxed);
        due
    }

    /// # Safety
    /// As for [`Prepared::call`].
    #[inline(always)]
    pub(super) unsafe fn call(
        &self,
        core: NonNull<Core>,
        input: Option<&TickInput>,
        this_run: u64,
    ) -> Result<(), BoxedError> {
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("system", name = self.system.definition.name).entered();
        let memory = match &self.home {
            // SAFETY: the core is valid. The memories are in an allocation of their own, which not
            // even an exclusive system can reach.
            Home::Store(index) => unsafe { &core.as_ref().store.memories[*index] },
            Home::Own(memory) => memory,
        };
        // SAFETY: the memory is this system's; the rest is passed on to the caller.
        let passed = unsafe { self.system.call(core, memory, input, this_run) }?;
        self.passed.store(passed, Relaxed);
        Ok(())
    }

    /// Applies the commands of a system that has returned, or drops them if it failed.
    #[inline(always)]
    pub(super) fn finish(&self, outcome: Result<(), BoxedError>, pass: &mut Pass<'_>) -> Result<(), Error> {
        let system = self.system.definition.name;
        if let Err(source) = outcome {
            pass.core.discard_waiting();
            return Err(SystemError { system, tick: pass.input.map(|_| pass.core.store.tick), source }.into());
        }
        if self.queues
            && let Err(mut error) = pass.core.apply()
        {
            error.system = Some(system);
            return Err(error.into());
        }
        Ok(())
    }
}

/// Neighbouring steps: a transient schedule, or simulation systems of which only the last can queue
/// commands or fail. The structure of the world stands still during those, so they may overlap.
pub(super) struct Segment {
    pub(super) steps: Range<usize>,
    pub(super) transient: bool,
    #[cfg(feature = "parallel")]
    pub(super) sharing: super::sharing::ParallelSegment,
}

/// The systems of one stage. They all belong to one world.
#[derive(Default)]
pub(super) struct Sequence {
    pub(super) steps: Vec<Step>,
    pub(super) segments: Vec<Segment>,
}

/// Systems that have passed their checks, and have not been added yet.
pub(super) struct Checked {
    systems: Vec<(Prepared, Memory, Option<usize>)>,
    kind: SystemKind,
}

impl Checked {
    pub(super) fn new(
        systems: &Systems,
        kind: SystemKind,
        stage: &str,
        store: &mut Store,
    ) -> Result<Self, ScheduleError> {
        let valid: Vec<_> =
            systems.0.iter().map(|listed| listed.definition.checked(kind)).collect::<Result<_, _>>()?;
        let stage = Arc::from(stage);
        let systems = valid.into_iter().zip(&systems.0).map(|(valid, listed)| {
            let (system, memory) = valid.prepare(&stage, store);
            (system, memory, listed.guard)
        });
        Ok(Self { systems: systems.collect(), kind })
    }
}

impl Sequence {
    pub(super) fn extend(&mut self, Checked { systems, kind }: Checked, store: &mut Store) {
        let (transient, first) = (kind == SystemKind::Transient, self.steps.len());
        for (system, memory, distance) in systems {
            let at = self.steps.len();
            let joins = match self.segments.last() {
                Some(_) if transient => at > first,
                Some(segment) => !segment.transient && !self.steps[at - 1].holds_back(),
                None => false,
            };
            let start = self.segments.pop_if(|_| joins).map_or(at, |segment| segment.steps.start);
            self.segments.push(Segment {
                steps: start..at + 1,
                transient,
                #[cfg(feature = "parallel")]
                sharing: Default::default(),
            });
            self.steps.push(Step {
                home: if kind == SystemKind::OneOff {
                    Home::Own(Box::new(memory))
                } else {
                    Home::Store(store.memories.add(memory))
                },
                guard: distance.map(|distance| at - distance),
                passed: AtomicBool::new(false),
                queues: system.definition.queues(),
                system,
            });
        }
    }

    pub(super) fn run(&mut self, pass: &mut Pass<'_>) -> Result<(), Error> {
        for segment in &mut self.segments {
            #[cfg(feature = "parallel")]
            if segment.steps.len() > 1
                && !segment.transient
                && pass.core.store.parallel
                && segment.sharing.is_due()
            {
                segment.sharing.run(&mut self.steps, segment.steps.clone(), pass)?;
                continue;
            }
            match segment.steps.clone().try_for_each(|at| run_step(&mut self.steps, at, pass)) {
                Err(error) if segment.transient => _ = pass.deferred.get_or_insert(error),
                outcome => outcome?,
            }
        }
        Ok(())
    }
}

/// Runs one step on the calling thread.
#[inline(always)]
pub(super) fn run_step(steps: &mut [Step], at: usize, pass: &mut Pass<'_>) -> Result<(), Error> {
    if !steps[at].is_due(steps) {
        return Ok(());
    }
    let step = &mut steps[at];
    step.system.ready(&pass.core.store)?;
    let this_run = pass.core.store.clock;
    pass.core.store.clock += 1;
    // SAFETY: a sequence is run only on the world that it was built for, the system is ready, and
    // the core is borrowed exclusively.
    let outcome = unsafe { step.call(NonNull::from_mut(pass.core), pass.input, this_run) };
    step.finish(outcome, pass)
}
