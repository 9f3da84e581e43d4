//! A small co-operative game in the terminal, built from plugins. `--help` lists the ways to run it.

mod drawing;
mod game;
#[allow(clippy::disallowed_methods, reason = "it is not simulation")]
mod terminal;

use std::fs::File;
use std::io::{BufWriter, IsTerminal, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use clutch::prelude::*;

use game::{Act, Phase, Quest, TICKS_PER_SECOND, bots};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A run with no terminal stops here, if the bots have neither won nor lost.
const LONGEST_RUN: u64 = 60 * 60 * TICKS_PER_SECOND;

/// Fight down through a dungeon with a party of bots. With no terminal, the bots play alone, as fast as they can.
#[derive(Parser)]
#[command(name = "dungeon", args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Mode>,
    #[command(flatten)]
    options: Options,
}

#[derive(Args)]
struct Options {
    /// The same seed gives the same dungeon
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many floors it has
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=20))]
    floors: u8,
    /// How many bots are in the party
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u32).range(..=3))]
    bots: u32,
    /// Draw nothing, have another bot play for you, and print the checksum at the end
    #[arg(long)]
    headless: bool,
    /// After each tick, check that a rollback and a load of a save come out the same
    #[arg(long)]
    sync_test: bool,
    /// Write a tape of the game to a new file
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Mode {
    /// Verify a tape
    Replay {
        file: PathBuf,
        /// Then draw it in the terminal
        #[arg(long)]
        watch: bool,
    },
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = match cli.command {
        None => play(&cli.options),
        Some(Mode::Replay { file, watch }) => replay(&file, watch),
    };
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn play(options: &Options) -> Outcome {
    let mut world = game::new_game(options.seed, options.floors)?;
    let mut sync_test = options.sync_test.then(|| SyncTest::new(2).through_saves(game::new_setup));
    let mut recorder = match &options.record {
        None => None,
        Some(path) => {
            let file = File::create_new(path).map_err(|error| format!("{}: {error}", path.display()))?;
            Some(Recorder::new(BufWriter::new(file), &mut world)?)
        }
    };
    let mut tick = |world: &mut World, input: &TickInput| -> Outcome {
        match &mut sync_test {
            Some(sync_test) => sync_test.tick(world, input)?,
            None => world.tick(input)?,
        }
        recorder.iter_mut().try_for_each(|recorder| Ok(recorder.append(input, world.checksum()?)?))
    };
    if options.headless || !stdout().is_terminal() {
        while *world.resource::<Phase>()? != Phase::Ending && world.current_tick() < LONGEST_RUN {
            let input = bots::input(&world, 0..options.bots + 1);
            tick(&mut world, &input)?;
        }
    } else {
        let me = SessionId::new(0);
        terminal::run(&mut world, Some(me), |world, act: Option<Act>| {
            let mut input = bots::input(world, 1..options.bots + 1);
            if world.current_tick() == 0 {
                input.join(me);
            }
            act.into_iter().for_each(|act| input.push(me, act));
            tick(world, &input).map(|()| true)
        })?;
    }
    recorder.map(Recorder::finish).transpose()?;
    report(&mut world, "ended")
}

fn replay(path: &Path, watch: bool) -> Outcome {
    let tape = File::open(path).map_err(clutch::Error::from).and_then(Tape::read);
    let (tape, mut world) =
        (tape.map_err(|error| format!("{}: {error}", path.display()))?, game::new_setup()?);
    if watch && !stdout().is_terminal() {
        return Err("--watch needs a terminal".into());
    }
    tape.verify(&mut world)?;
    report(&mut world, if tape.is_finished() { "verified" } else { "verified an unfinished tape" })?;
    if watch && !tape.ticks().is_empty() {
        tape.seek(&mut world, tape.ticks().start)?;
        terminal::run(&mut world, None, |world, _| {
            world.tick(&tape.input(world.current_tick())?)?;
            Ok(world.current_tick() < tape.ticks().end)
        })?;
    }
    Ok(())
}

fn report(world: &mut World, what: &str) -> Outcome {
    let (quest, phase) = (world.resource::<Quest>()?, *world.resource::<Phase>()?);
    let verdict = match (phase, quest.won) {
        (_, true) => "won",
        (Phase::Ending, false) => "lost",
        _ => "stopped",
    };
    println!("{verdict} on floor {}, with {} monsters slain", quest.floor, quest.slain);
    println!("{what} at tick {}, checksum {:016x}", world.current_tick(), world.checksum()?);
    Ok(())
}
