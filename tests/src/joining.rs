//! A game of the scenario that another process, or another platform, joins in the middle.
//!
//! The host writes messages, each after its length: a save, and then for each tick its encoded input
//! and the checksum that it led to.

use std::io::{Read, Write};

use clutch::prelude::*;

use crate::scenario;

const JOIN_AT: u64 = 40;
const END_AT: u64 = 140;

fn send(wire: &mut impl Write, message: &[u8]) -> Result<(), clutch::Error> {
    wire.write_all(&(message.len() as u64).to_le_bytes())?;
    wire.write_all(message)?;
    Ok(wire.flush()?)
}

/// Gives an empty message at the end.
fn receive(wire: &mut impl Read) -> Result<Vec<u8>, clutch::Error> {
    let (mut length, mut message) = ([0; 8], Vec::new());
    wire.read_exact(&mut length)?;
    wire.take(u64::from_le_bytes(length)).read_to_end(&mut message)?;
    Ok(message)
}

fn summary(world: &mut World) -> Result<String, clutch::Error> {
    let (tick, setup) = (world.current_tick(), world.setup().digest());
    Ok(format!("tick {tick}, set-up {setup:016x}, checksum {:016x}\n", world.checksum()?))
}

/// Plays the game, and gives a line about its end.
pub fn host(mut wire: impl Write) -> Result<String, clutch::Error> {
    let (mut world, mut message) = (scenario::new_world()?, Vec::new());
    (0..JOIN_AT).try_for_each(|tick| world.tick(&scenario::input(tick)))?;
    world.snapshot()?.save(&mut message)?;
    send(&mut wire, &message)?;
    for input in (JOIN_AT..END_AT).map(scenario::input) {
        message.clear();
        world.encode_input(&input, &mut message)?;
        world.tick(&input)?;
        send(&mut wire, &message)?;
        send(&mut wire, &world.checksum()?.to_le_bytes())?;
    }
    send(&mut wire, &[])?;
    summary(&mut world)
}

/// Joins the game with no type registered, follows it by its inputs, and gives a line about its end.
pub fn follow(mut wire: impl Read) -> Result<String, clutch::Error> {
    let mut world = scenario::set_up(World::new())?;
    world.load_exact(&receive(&mut wire)?[..])?;
    while let message @ [_, ..] = &receive(&mut wire)?[..] {
        world.tick(&world.decode_input(message)?)?;
        if receive(&mut wire)? != world.checksum()?.to_le_bytes() {
            return Err(clutch::Error::other(format!("the host differs at {}", summary(&mut world)?)));
        }
    }
    summary(&mut world)
}
