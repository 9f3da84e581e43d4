//! Running the queue, with whatever its commands and their hooks add to it.

use super::core::Core;
use super::queue::Queue;
use crate::error::{ApplyError, CommandError, Failure};

/// The most rounds that one `apply` runs. Each round runs the commands that the last one queued.
const CASCADE_DEPTH: usize = 1024;

/// A cascade that doubles in each round would exhaust memory long before that depth. So one `apply`
/// also runs no more than this many commands, plus `CASCADE_WIDTH` for each entity and for each
/// command that was waiting at the start.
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

impl Core {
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
        // The two queues swap roles in every round. Put them back as they started, so that the next
        // call gives each the same rounds, and neither has to grow again.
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
}
