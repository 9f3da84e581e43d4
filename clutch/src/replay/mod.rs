//! Running ticks again: to test that they come out the same, and from tapes.

#[cfg(feature = "save")]
mod frame;
#[cfg(feature = "save")]
mod recorder;
mod sync_test;
#[cfg(feature = "save")]
mod tape;

#[cfg(feature = "save")]
pub use recorder::Recorder;
pub use sync_test::SyncTest;
#[cfg(feature = "save")]
pub use tape::Tape;

use crate::error::Error;
use crate::session::TickInput;
use crate::world::World;

/// Runs a tick. The outer error means that it was refused; the inner one is that of a tick that
/// failed but happened, as it will again when it is replayed.
fn advance(world: &mut World, input: &TickInput) -> Result<Result<(), Error>, Error> {
    let before = world.current_tick();
    match world.tick(input) {
        Err(error) if world.current_tick() == before => Err(error),
        outcome => Ok(outcome),
    }
}
