//! The dungeon example as a scenario for `.ci/platforms`: one platform records its bots, and each replays that.

#[allow(dead_code, reason = "some of it is only for drawing")]
#[path = "../../examples/dungeon/game/mod.rs"]
mod game;

use clutch::prelude::*;

/// Verifies `tape`, or one of a whole game of three bots. Gives a report of how it ends, and the tape.
pub fn play(tape: Option<&[u8]>) -> Result<(String, Vec<u8>), clutch::Error> {
    let bytes = tape.map_or_else(record, |tape| Ok(tape.to_vec()))?;
    let mut world = game::new_setup()?;
    Tape::read(&bytes[..])?.verify(&mut world)?;
    let game::Quest { won, slain, .. } = *world.resource()?;
    let report =
        format!("won: {won}, slain: {slain}, tick {}: {:016x}\n", world.current_tick(), world.checksum()?);
    Ok((report, bytes))
}

fn record() -> Result<Vec<u8>, clutch::Error> {
    let mut world = game::new_game(1, 2)?;
    let mut recorder = Recorder::new(Vec::new(), &mut world)?;
    while *world.resource::<game::Phase>()? != game::Phase::Ending && world.current_tick() < 10_000 {
        let input = game::bots::input(&world, 0..3);
        recorder.tick(&mut world, &input)?;
    }
    recorder.finish()
}
