//! The methods of other types that take a [`World`]. Those types are in lower layers, which may not
//! import it.

use super::World;
use crate::error::ApplyError;
use crate::scope::{Applied, CommandBuffer, Commands};
use crate::session::Inbox;
use crate::state::WorldHasher;

impl CommandBuffer {
    /// Queues into this buffer, in the root scope of `world`. If the buffer is bound elsewhere, it
    /// takes nothing, and reports that when it is applied.
    pub fn commands<'a>(&'a mut self, world: &'a World) -> Commands<'a> {
        self.commands_for(&world.core.store)
    }

    /// Moves the commands to the back of the world's queue, and [applies](World::apply) that.
    ///
    /// Another world is refused, and the commands are kept. A world that has been restored or loaded
    /// since they were queued is refused, and they are dropped.
    #[track_caller]
    pub fn apply(&mut self, world: &mut World) -> Result<Applied, ApplyError> {
        self.apply_to(&mut world.core)
    }

    /// Drops the commands, and releases the handles that they had reserved in `world`.
    pub fn discard(&mut self, world: &mut World) {
        self.discard_in(&mut world.core.store);
    }
}

impl WorldHasher {
    /// The digest of the registered state of `world`.
    pub fn hash(&self, world: &World) -> u64 {
        self.hash_store(&world.core.store)
    }
}

impl Inbox {
    /// An inbox for a world that has just been loaded. It issues no id that the world has seen, and
    /// its first drain reports the world's sessions as left.
    pub fn resume(world: &World) -> Self {
        Self::after(&world.core.store.roster)
    }
}
