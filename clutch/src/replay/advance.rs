//! Running one tick, and telling a refused tick from a failed one.

use crate::error::Error;
use crate::session::TickInput;
use crate::world::World;

/// Runs a tick. The outer error means that the tick was refused and never began. The inner error
/// means that it ran and failed, which it will do again when it is replayed.
pub(super) fn advance(world: &mut World, input: &TickInput) -> Result<Result<(), Error>, Error> {
    let before = world.current_tick();
    match world.tick(input) {
        Err(error) if world.current_tick() == before => Err(error),
        outcome => Ok(outcome),
    }
}
