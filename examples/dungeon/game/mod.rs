//! The rules of the game. They know nothing of terminals, clocks or networks, and need only clutch and serde.

mod board;
mod combat;
mod data;
mod heroes;
mod items;
mod level;
mod lobby;
mod monsters;

pub mod bots;

pub use data::*;

use clutch::prelude::*;

pub const TICKS_PER_SECOND: u64 = 20;

/// A world with the rules and no game, for a save or a tape to fill.
pub fn new_setup() -> Result<World, clutch::Error> {
    let mut world = World::new();
    let plugins =
        [lobby::plugin, level::plugin, heroes::plugin, monsters::plugin, combat::plugin, items::plugin];
    plugins.into_iter().try_for_each(|plugin| plugin(&mut world))?;
    world.register_all();
    Ok(world)
}

/// A game that waits in its lobby.
pub fn new_game(seed: u64, floors: u8) -> Result<World, clutch::Error> {
    let mut world = new_setup()?;
    world.insert_resource(Dice(seed));
    world.insert_resource(Quest { floors, ..Quest::default() });
    Ok(world)
}
