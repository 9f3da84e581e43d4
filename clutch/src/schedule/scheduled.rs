//! One system in a stage, with its condition, and what happens before and after it is called.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::condition::Logic;
use crate::error::{ApplyError, BoxedError, Error, SystemError};
use crate::scope::{Actor, Core};
use crate::session::TickInput;
use crate::system::{Definition, Outcome, Prepared};

/// One call of `tick`, `run_stage` or `run_system`.
pub(super) struct Pass<'a> {
    pub(super) core: &'a mut Core,
    pub(super) input: Option<&'a TickInput>,
    /// The first error of a transient system or hook, which must not stop the simulation.
    pub(super) deferred: Option<Error>,
}

/// The position of a system in its stage.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct SystemId(pub(super) usize);

pub(super) struct ScheduledSystem {
    pub(super) prepared: Prepared,
    /// The condition that must hold for this system to run.
    pub(super) guard: Option<SystemId>,
    /// For a condition: what is done to its result.
    pub(super) logic: Box<[Logic<SystemId>]>,
    /// Whether the systems that this one guards may run: it was not skipped, and did not return `false`.
    passed: AtomicBool,
    /// Whether it can queue commands.
    pub(super) queues: bool,
    pub(super) transient: bool,
}

impl ScheduledSystem {
    pub(super) fn new(prepared: Prepared, transient: bool) -> Self {
        let queues = prepared.definition().access().queues();
        Self {
            prepared,
            guard: None,
            logic: Box::default(),
            passed: AtomicBool::new(false),
            queues,
            transient,
        }
    }

    #[inline]
    pub(super) fn definition(&self) -> &Definition {
        self.prepared.definition()
    }

    /// Whether later systems must wait for it whatever they touch.
    pub(super) fn holds_back(&self) -> bool {
        self.queues || self.definition().is_fallible()
    }

    /// Whether its condition, which is one of the systems of its `stage`, has held. If not, the systems
    /// that this one guards are skipped too.
    #[inline]
    pub(super) fn is_due(&self, stage: &[Self]) -> bool {
        let due = self.guard.is_none_or(|guard| stage[guard.0].passed.load(Relaxed));
        if !due {
            self.passed.store(false, Relaxed);
        }
        due
    }

    /// Notes what the system returned, for the systems that it guards.
    #[inline]
    pub(super) fn record(&self, outcome: Outcome, stage: &[Self]) -> Result<(), BoxedError> {
        let held = outcome?;
        self.passed.store(if self.logic.is_empty() { held } else { self.combine(held, stage) }, Relaxed);
        Ok(())
    }

    #[inline(never)]
    fn combine(&self, held: bool, stage: &[Self]) -> bool {
        let logic = self.logic.iter().map(|logic| logic.map(|side| stage[side.0].passed.load(Relaxed)));
        logic.fold(held, |held, logic| logic.apply(held))
    }

    /// Whether it looks at the result of the condition at `earlier`.
    pub(super) fn depends_on(&self, earlier: SystemId) -> bool {
        self.guard == Some(earlier) || self.logic.iter().any(|logic| logic.side() == Some(earlier))
    }

    /// Applies the commands of a system that has returned, or drops them if it failed.
    #[inline]
    pub(super) fn finish(&self, outcome: Result<(), BoxedError>, pass: &mut Pass<'_>) -> Result<(), Error> {
        let system = self.definition().name();
        if let Err(source) = outcome {
            pass.core.discard_waiting();
            return Err(SystemError { system, tick: pass.input.map(|_| pass.core.store.tick), source }.into());
        }
        if !self.queues {
            Ok(())
        } else if self.transient {
            // The error ends the system's schedule, and the executor then defers it.
            pass.core.apply().map(drop).map_err(|error| ApplyError { system: Some(system), ..error }.into())
        } else {
            pass.core.apply_deferring(Some(system), &mut pass.deferred)
        }
    }
}

/// Runs one system of a stage on the calling thread, if its condition has held.
#[inline(always)]
pub(super) fn run_system(
    stage: &mut [ScheduledSystem],
    id: SystemId,
    pass: &mut Pass<'_>,
) -> Result<(), Error> {
    if !stage[id.0].is_due(stage) {
        return Ok(());
    }
    let system = &mut stage[id.0];
    system.prepared.ready(&pass.core.store)?;
    let outcome = system.prepared.run(pass.core, pass.input);
    let system = &stage[id.0];
    match system.record(outcome, stage) {
        Ok(()) if !system.queues => Ok(()),
        outcome => system.finish(outcome, pass),
    }
}

/// The same for several, up to the first that fails.
pub(super) fn run_in_order(
    stage: &mut [ScheduledSystem],
    mut systems: Range<usize>,
    pass: &mut Pass<'_>,
) -> Result<(), Error> {
    systems.try_for_each(|index| run_system(stage, SystemId(index), pass))
}

/// The same in a tick that is traced.
#[cold]
pub(super) fn run_traced(
    stage: &mut [ScheduledSystem],
    systems: Range<usize>,
    pass: &mut Pass<'_>,
) -> Result<(), Error> {
    for position in systems {
        if stage[position].is_due(stage) {
            let (system, title) =
                (&mut stage[position], pass.core.tracer.as_ref().map(|tracer| tracer.stage.clone()));
            system.prepared.ready(&pass.core.store)?;
            let actor = Actor {
                name: system.definition().name(),
                stage: title.unwrap_or_default(),
                position,
                location: None,
            };
            let outcome = pass.core.traced(actor, |core| system.prepared.run(core, pass.input));
            stage[position].finish(stage[position].record(outcome, stage), pass)?;
        }
    }
    Ok(())
}
