//! A queue that the caller holds.

use std::cell::RefCell;
use std::fmt;
use std::panic::Location;

use super::apply::Applied;
use super::bounds::Bounds;
use super::commands::{Commands, QueuePermission};
use super::core::Core;
use super::queue::Queue;
use crate::error::{ApplyError, CommandError, Failure};
use crate::store::{Store, WorldId};

/// A command queue that is applied when its holder says so.
///
/// While it holds commands it is bound to one world, as that world was: it refuses another, and one
/// that has been restored or loaded since. The handles of its spawns stay reserved until it is
/// applied or [discarded](Self::discard).
///
/// ```
/// # use clutch::prelude::*;
/// let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
/// let entity = buffer.commands(&world).spawn("later");
/// assert!(!world.contains(entity));
/// buffer.apply(&mut world)?;
/// assert!(world.contains(entity));
/// # Ok::<(), clutch::Error>(())
/// ```
#[derive(Default)]
pub struct CommandBuffer {
    queue: RefCell<Queue<Core>>,
    /// The world that the commands are for, and how often it had been restored when they were queued.
    owner: Option<(WorldId, u64)>,
}

impl CommandBuffer {
    /// An empty buffer, for any world.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether no command is waiting.
    pub fn is_empty(&self) -> bool {
        self.queue.borrow().is_empty()
    }

    fn check(&self, store: &Store) -> Result<(), CommandError> {
        match self.owner.as_ref().filter(|_| !self.is_empty()) {
            Some((world, _)) if *world != store.id => Err(CommandError::OtherWorld),
            Some((_, restores)) if *restores != store.restores => Err(CommandError::Restored),
            _ => Ok(()),
        }
    }

    pub(crate) fn commands_for<'a>(&'a mut self, store: &'a Store) -> Commands<'a> {
        if self.is_empty() {
            self.owner = Some((store.id.clone(), store.restores));
        }
        let permission =
            if self.check(store).is_ok() { QueuePermission::Anything } else { QueuePermission::Nothing };
        Commands { store, queue: &self.queue, bounds: Bounds::ROOT, permission }
    }

    #[track_caller]
    pub(crate) fn apply_to(&mut self, core: &mut Core) -> Result<Applied, ApplyError> {
        let Err(refusal) = self.check(&core.store) else {
            core.queue.get_mut().append(self.queue.get_mut());
            return core.apply();
        };
        let location = self.queue.get_mut().first_location().unwrap_or(Location::caller());
        if refusal == CommandError::Restored {
            self.discard_in(&mut core.store);
        }
        Err(ApplyError {
            failures: vec![Failure { error: refusal.into(), location }],
            skipped: 0,
            system: None,
        })
    }

    pub(crate) fn discard_in(&mut self, store: &mut Store) {
        // In another world, or after a restore, the same handles may have been issued again, so they
        // must not be released there.
        let entities = self.check(store).is_ok().then_some(&mut store.entities);
        self.queue.get_mut().discard(entities);
    }
}

impl fmt::Debug for CommandBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let commands = self.queue.borrow().len();
        f.debug_struct("CommandBuffer").field("commands", &commands).finish_non_exhaustive()
    }
}
