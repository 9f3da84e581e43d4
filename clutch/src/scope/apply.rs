//! Running the queue, with whatever its commands and their hooks add to it.
//!
//! The hooks of transient components queue commands in the midst of the simulation's, but only on the
//! peers that have those components. So their commands are counted apart, and so are their failures.

use super::core::Core;
use super::queue::Queue;
use crate::error::{ApplyError, CommandError, Error, Failure};

/// The most rounds that one `apply` runs. Each round runs the commands that the last one queued.
const CASCADE_DEPTH: usize = 1024;

/// A cascade that doubles in each round would exhaust memory long before that depth. So one `apply`
/// also runs no more than this many commands, plus `CASCADE_WIDTH` for each entity and for each
/// command that was waiting at the start. The simulation and transient work each have that many.
const CASCADE_COMMANDS: usize = 1 << 20;
const CASCADE_WIDTH: usize = 16;

/// What became of a queue in which nothing failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Applied {
    skipped: usize,
}

impl Applied {
    /// How many commands were skipped because their target, parent or scope had died or had left
    /// the scope.
    pub fn skipped(&self) -> usize {
        self.skipped
    }
}

/// The commands that are being applied, while new ones gather in the core's own queue.
struct Round<'a> {
    core: &'a mut Core,
    commands: Queue<Core>,
}

impl Drop for Round<'_> {
    fn drop(&mut self) {
        self.commands.discard(Some(&mut self.core.store.entities));
        std::mem::swap(&mut self.commands, &mut self.core.spare_queue);
    }
}

/// The commands of one side, the simulation or transient work, during one `apply`.
struct Cascade {
    transient: bool,
    commands: usize,
    budget: usize,
}

impl Cascade {
    fn new(transient: bool, commands: usize, entities: usize) -> Self {
        let budget = (commands + entities).saturating_mul(CASCADE_WIDTH).saturating_add(CASCADE_COMMANDS);
        Self { transient, commands, budget }
    }

    /// Counts this side's `count` commands in `waiting`, which would run in the round after `depth`.
    /// If they would pass a limit, it returns the failure instead.
    fn admit(&mut self, count: usize, waiting: &Queue<Core>, depth: usize) -> Option<Failure> {
        if depth < CASCADE_DEPTH && self.commands + count <= self.budget {
            self.commands += count;
            return None;
        }
        let location = waiting.origins().find(|origin| origin.transient == self.transient)?.location;
        Some(Failure { error: CommandError::Cascade { depth, commands: self.commands }.into(), location })
    }
}

/// An `apply` in which commands failed.
struct Failed {
    error: ApplyError,
    /// Whether the simulation queued any of them.
    in_simulation: bool,
}

impl Core {
    #[inline]
    pub(crate) fn apply(&mut self) -> Result<Applied, ApplyError> {
        if !self.has_waiting() {
            return Ok(Applied::default());
        }
        self.guarded(Self::apply_rounds).map_err(|failed| failed.error)
    }

    /// Applies the queue for a caller that is to go on unless the simulation has failed. If only
    /// transient work fails, the error goes to `deferred`, unless that holds an earlier one.
    #[inline]
    pub(crate) fn apply_deferring(
        &mut self,
        system: Option<&'static str>,
        deferred: &mut Option<Error>,
    ) -> Result<(), Error> {
        if self.has_waiting()
            && let Err(Failed { error, in_simulation }) = self.guarded(Self::apply_rounds)
        {
            let error = ApplyError { system, ..error }.into();
            if in_simulation {
                return Err(error);
            }
            deferred.get_or_insert(error);
        }
        Ok(())
    }

    fn apply_rounds(&mut self) -> Result<Applied, Failed> {
        self.skipped = 0;
        let (mut failures, mut in_simulation) = (Vec::new(), false);
        let (first, entities) = (self.queue.get_mut().counts(), self.store.entities.alive());
        let mut simulation = Cascade::new(false, first.simulation, entities);
        // Once it has been cut off, it is `None`. Any of the first commands may set off transient hooks.
        let mut transient = Some(Cascade::new(true, first.transient, entities + first.simulation));
        let mut round = Round { commands: std::mem::take(&mut self.spare_queue), core: self };
        let mut depth = 0;
        loop {
            depth += 1;
            std::mem::swap(&mut round.commands, round.core.queue.get_mut());
            in_simulation |= round.commands.apply(round.core, transient.is_some(), &mut failures);
            let waiting = round.core.queue.get_mut();
            if waiting.is_empty() {
                break;
            }
            let counts = waiting.counts();
            if let Some(failure) = simulation.admit(counts.simulation, waiting, depth) {
                failures.push(failure);
                in_simulation = true;
                round.core.discard_waiting();
                break;
            }
            if let Some(failure) =
                transient.as_mut().and_then(|side| side.admit(counts.transient, waiting, depth))
            {
                failures.push(failure);
                transient = None;
            }
        }
        // The two queues swap roles in every round. Put them back as they started, so that the next
        // call gives each the same rounds, and neither has to grow again.
        if depth % 2 == 1 {
            std::mem::swap(&mut round.commands, round.core.queue.get_mut());
        }
        let skipped = round.core.skipped;
        if failures.is_empty() {
            Ok(Applied { skipped })
        } else {
            Err(Failed { error: ApplyError { failures, skipped, system: None }, in_simulation })
        }
    }
}
