//! The methods of other types that take a [`World`]. Those types are in lower layers, which may not
//! import it.

use super::World;
use crate::error::{ApplyError, Error};
use crate::scope::{Applied, CommandBuffer, Commands};
use crate::session::{Inbox, Session};
use crate::session_id::SessionId;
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

    /// Like [`resume`](Self::resume), for a server that takes over from another: the `kept` sessions do not
    /// leave, and come back in the order given. One that the world has yet to see joins in the first drain.
    /// Their commands are numbered from 0 again.
    ///
    /// Two ids of one slot are refused, and so is a slot of 2^20 or more.
    pub fn resume_keeping(world: &World, kept: &[SessionId]) -> Result<(Self, Vec<Session>), Error> {
        Self::keeping(&world.core.store.roster, kept)
    }
}
