//! A small co-operative game in the terminal, built from plugins. `--help` lists the ways to run it.

mod cli;
mod drawing;
#[cfg(feature = "agones")]
#[allow(clippy::disallowed_methods, reason = "it is not simulation")]
mod fleet;
mod game;
#[allow(clippy::disallowed_methods, reason = "it is not simulation")]
mod host;
#[path = "../inspecting.rs"]
mod inspecting;
#[allow(clippy::disallowed_methods, reason = "it is not simulation")]
mod online;
#[allow(clippy::disallowed_methods, reason = "it is not simulation")]
mod report;
#[allow(clippy::disallowed_methods, reason = "it is not simulation")]
mod serving;
#[allow(clippy::disallowed_methods, reason = "it is not simulation")]
mod terminal;

use std::io::{IsTerminal, stdout};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use clutch::prelude::*;
use clutch_inspector::Inspector;
use clutch_net::ClientConfig;

use cli::{Alone, Cli, Game, Mode, Outcome};
use game::{Act, Phase, TICKS_PER_SECOND, bots};

/// A run with no terminal stops here, if the bots have neither won nor lost.
const LONGEST_RUN: u64 = 60 * 60 * TICKS_PER_SECOND;

fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = match cli.command {
        None => play(&cli.game, &cli.alone),
        #[cfg(feature = "agones")]
        Some(Mode::Serve(options)) if options.fleet.agones.is_some() => fleet::serve(&options),
        Some(Mode::Serve(options)) => serving::serve(&options),
        Some(Mode::Join(_) | Mode::Watch(_)) if !stdout().is_terminal() => {
            Err("that needs a terminal; `bots 1` plays without one".into())
        }
        Some(Mode::Join(options)) => online::visit(&options, ClientConfig::default()),
        Some(Mode::Watch(options)) => online::visit(&options, ClientConfig::default().spectate()),
        Some(Mode::Bots { count, joining }) => online::run_bots(count, &joining),
        Some(Mode::Inspect(tape)) => tape.serve(game::new_setup).map_err(Into::into),
        Some(Mode::Replay { file, watch }) => replay(&file, watch),
    };
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn play(game: &Game, options: &Alone) -> Outcome {
    let mut world = game.new_world()?;
    let mut sync_test = options.sync_test.then(|| SyncTest::new(2).through_saves(game::new_setup));
    let mut recorder = game.new_tape()?.map(|file| Recorder::new(file, &mut world)).transpose()?;
    let mut inspector = game.inspect.serve()?;
    // An edit would be on no tape, and a sync test would take it for a fault.
    inspector.as_mut().filter(|_| recorder.is_none() && sync_test.is_none()).map(Inspector::allow_edits);
    let url = inspector.as_ref().map(|inspector| inspector.url().to_owned());
    let mut tick = |world: &mut World, input: &TickInput| -> Outcome {
        match (&mut sync_test, &mut recorder) {
            (None, None) => world.tick(input)?,
            (None, Some(recorder)) => recorder.tick(world, input)?,
            (Some(sync_test), recorder) => {
                sync_test.tick(world, input)?;
                recorder.iter_mut().try_for_each(|recorder| recorder.append(input, world.checksum()?))?;
            }
        }
        inspector.iter_mut().for_each(|inspector| inspector.poll(world));
        Ok(())
    };
    if options.headless || !stdout().is_terminal() {
        while *world.resource::<Phase>()? != Phase::Ending && world.current_tick() < LONGEST_RUN {
            let input = bots::input(&world, 0..options.bots + 1);
            tick(&mut world, &input)?;
            if url.is_some() {
                std::thread::sleep(Duration::from_secs(1) / TICKS_PER_SECOND as u32);
            }
        }
    } else {
        let me = SessionId::new(0);
        terminal::run(&mut world, Some(me), &url.unwrap_or_default(), |world, act: Option<Act>| {
            let mut input = bots::input(world, 1..options.bots + 1);
            if world.current_tick() == 0 {
                input.join(me);
            }
            act.into_iter().for_each(|act| input.push(me, act));
            tick(world, &input).map(|()| true)
        })?;
    }
    recorder.map(Recorder::finish).transpose()?;
    report::ending(&mut world, "ended")
}

fn replay(path: &Path, watch: bool) -> Outcome {
    let (tape, mut world) = (inspecting::read_tape(path)?, game::new_setup()?);
    if watch && !stdout().is_terminal() {
        return Err("--watch needs a terminal".into());
    }
    tape.verify(&mut world)?;
    report::ending(&mut world, if tape.is_finished() { "verified" } else { "verified an unfinished tape" })?;
    if watch && !tape.ticks().is_empty() {
        tape.seek(&mut world, tape.ticks().start)?;
        terminal::run(&mut world, None, "", |world, _| {
            world.tick(&tape.input(world.current_tick())?)?;
            Ok(world.current_tick() < tape.ticks().end)
        })?;
    }
    Ok(())
}
