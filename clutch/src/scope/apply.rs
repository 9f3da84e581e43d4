//! Running the queue, with whatever its commands and their hooks add to it.

use super::bounds::{Bounds, is_gone};
use super::command::Command;
use super::core::Core;
use super::queue::Queue;
use super::view_mut::ScopeMut;
use crate::error::{ApplyError, CommandError, Error, Failure};

/// How many rounds of commands queueing commands one `apply` runs.
const CASCADE_DEPTH: usize = 1024;

/// A cascade that doubles would exhaust memory long before that depth. So one `apply` also runs no
/// more than this many commands, plus `CASCADE_WIDTH` for each entity and each first command.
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
    commands: Queue,
}

impl Drop for Round<'_> {
    fn drop(&mut self) {
        self.commands.discard(Some(&mut self.core.store.entities));
        std::mem::swap(&mut self.commands, &mut self.core.spare_queue);
    }
}

impl Core {
    #[inline]
    pub(crate) fn has_waiting(&mut self) -> bool {
        !self.queue.get_mut().is_empty()
    }

    /// Drops the waiting commands, and releases the handles of their spawns.
    pub(crate) fn discard_waiting(&mut self) {
        self.queue.get_mut().discard(Some(&mut self.store.entities));
    }

    #[inline]
    pub(crate) fn apply(&mut self) -> Result<Applied, ApplyError> {
        if self.has_waiting() { self.guarded(Self::apply_rounds) } else { Ok(Applied::default()) }
    }

    fn apply_rounds(&mut self) -> Result<Applied, ApplyError> {
        self.skipped = 0;
        let mut failures = Vec::new();
        let mut commands = self.queue.get_mut().len();
        let budget = (commands + self.store.entities.alive())
            .saturating_mul(CASCADE_WIDTH)
            .saturating_add(CASCADE_COMMANDS);
        let mut round = Round { commands: std::mem::take(&mut self.spare_queue), core: self };
        let mut depth = 0;
        loop {
            depth += 1;
            std::mem::swap(&mut round.commands, round.core.queue.get_mut());
            round.commands.apply(round.core, &mut failures);
            let waiting = round.core.queue.get_mut();
            let Some(location) = waiting.first_location() else { break };
            if depth == CASCADE_DEPTH || commands + waiting.len() > budget {
                failures.push(Failure { error: CommandError::Cascade { depth, commands }.into(), location });
                round.core.discard_waiting();
                break;
            }
            commands += waiting.len();
        }
        // Each of the two queues keeps its rounds from one call to the next, so both stay warm.
        if depth % 2 == 1 {
            std::mem::swap(&mut round.commands, round.core.queue.get_mut());
        }
        let skipped = round.core.skipped;
        if failures.is_empty() {
            Ok(Applied { skipped })
        } else {
            Err(ApplyError { failures, skipped, system: None })
        }
    }

    #[inline(always)]
    pub(super) fn apply_one<C: Command>(&mut self, bounds: Bounds, command: C) -> Result<(), Error> {
        let Err(error) = bounds.check(&self.store, &mut self.last_nesting) else {
            return command.apply(ScopeMut::for_command(self, bounds));
        };
        if let Some(entity) = command.reservation() {
            self.store.entities.release(entity);
        }
        if !is_gone(error) && !C::NEVER_FAILS {
            return Err(error.into());
        }
        self.skipped += 1;
        Ok(())
    }
}
