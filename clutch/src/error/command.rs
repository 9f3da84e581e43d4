//! Errors from the command queue itself.

use crate::entity::Entity;

/// Why the queue itself refused a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CommandError {
    /// A [`Spawn`](crate::Spawn) named a handle that is spent or was never reserved.
    #[error("entity {0} is not reserved; get a fresh handle from `reserve_entity` for each spawn")]
    NotReserved(Entity),
    /// A transient system, hook or observer queued this command, which could change simulation state.
    #[error(
        "`{0}` could change simulation state, but was queued by a transient system, hook or observer, \
         which may only change transient types"
    )]
    NotTransient(&'static str),
    /// This command would change simulation state wherever a transient component is, or is not.
    #[error(
        "`{0}` would change simulation state, but its filter names a transient component, which may differ \
         between peers; filter by simulation types"
    )]
    TransientFilter(&'static str),
    /// Commands kept queueing commands. The rest were dropped.
    #[error(
        "a cascade of commands had not ended at depth {depth}, after {commands} commands, and the \
         rest were dropped; look for a hook, observer or command that triggers itself"
    )]
    #[non_exhaustive]
    Cascade {
        /// How many rounds had been applied.
        depth: usize,
        /// How many commands had been applied.
        commands: usize,
    },
    /// A [`CommandBuffer`](crate::CommandBuffer) holds commands for another world.
    #[error("the buffer holds commands for another world; apply it to that world first")]
    OtherWorld,
    /// The world was restored or loaded after a [`CommandBuffer`](crate::CommandBuffer) was filled.
    #[error(
        "the world was restored or loaded after the buffer was filled, so its commands were \
         dropped; queue them again"
    )]
    Restored,
}
