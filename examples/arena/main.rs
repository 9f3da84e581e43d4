//! A seeded battle: units move, find targets through a grid, shoot, die and respawn. It runs alone,
//! as a game server, or from a tape. `--help` lists the ways.

#[allow(clippy::disallowed_methods, reason = "it is not simulation")]
mod client;
#[allow(clippy::disallowed_methods, reason = "it is not simulation")]
mod drawing;
mod grid;
#[path = "../inspecting.rs"]
mod inspecting;
#[allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "it is not simulation")]
mod server;
mod simulation;

use std::io::{IsTerminal, stderr};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::{Args, Parser, Subcommand};
use clutch::prelude::*;
use clutch_inspector::Inspector;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

const DEFAULT_ADDRESS: &str = "127.0.0.1:7878";

/// A seeded battle on clutch. With no command, it runs alone and prints its speed and checksum.
#[derive(Parser)]
#[command(name = "arena", args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Mode>,
    #[command(flatten)]
    battle: Battle,
}

#[derive(Args)]
struct Battle {
    /// How many units fight
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(..=10_000_000))]
    units: u32,
    /// How many ticks to run: 500, or with --inspect no end of them, at 30 a second
    #[arg(long)]
    ticks: Option<u64>,
    /// The same seed gives the same battle
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Draw the battle in the terminal
    #[arg(long)]
    watch: bool,
    /// After each tick, roll back and check that the last ticks come out the same
    #[arg(long)]
    sync_test: bool,
    /// Keep all work on one thread (RAYON_NUM_THREADS sets any other number)
    #[arg(long)]
    single_thread: bool,
    /// Use no vector instructions beyond those that the build assumes
    #[arg(long)]
    no_vector_dispatch: bool,
    /// Print the schedule as a Graphviz graph, and stop
    #[arg(long)]
    graph: bool,
    #[command(flatten)]
    inspect: inspecting::Live,
}

#[derive(Subcommand)]
enum Mode {
    /// Run the battle as a game server, until Ctrl-C
    Serve(server::Options),
    /// Join a server, and steer a unit
    Play(client::Joining),
    /// Join a server with many bots
    Bots {
        count: u32,
        #[command(flatten)]
        joining: client::Joining,
        /// Leave after this long
        #[arg(long, default_value_t = 60)]
        seconds: u32,
    },
    /// Open a tape in the inspector, until Ctrl-C
    Inspect(inspecting::Recorded),
    /// Verify a tape
    Replay {
        file: PathBuf,
        /// Draw it in the terminal
        #[arg(long)]
        watch: bool,
        /// Seek to this tick, and stop or start drawing there
        #[arg(long)]
        seek: Option<u64>,
    },
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = match cli.command {
        None => battle(&cli.battle),
        Some(Mode::Serve(options)) => server::serve(&options),
        Some(Mode::Play(joining)) => client::play(&joining),
        Some(Mode::Bots { count, joining, seconds }) => client::bots(&joining, count, seconds),
        Some(Mode::Inspect(tape)) => tape.serve(simulation::new_world).map_err(Into::into),
        Some(Mode::Replay { file, watch, seek }) => replay(&file, watch, seek),
    };
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[allow(clippy::disallowed_methods, reason = "the clock only times the run")]
fn battle(options: &Battle) -> Outcome {
    let mut world = simulation::new_battle(options.units, options.seed)?;
    world.set_parallel(!options.single_thread);
    world.set_vector_dispatch(!options.no_vector_dispatch);
    if options.graph {
        print!("{}", world.outline().to_dot());
        return Ok(());
    }
    let (input, mut sync_test, start) = (TickInput::new(), SyncTest::new(3), Instant::now());
    let (mut inspector, mut due) = (options.inspect.serve()?, start);
    inspector.as_mut().filter(|_| !options.sync_test).map(Inspector::allow_edits);
    let is_inspected = inspector.is_some();
    let ticks = options.ticks.unwrap_or(if is_inspected { u64::MAX } else { 500 });
    let mut step = |world: &mut World| {
        if let Some(inspector) = &mut inspector {
            inspector.poll(world);
            due = Instant::now().max(due + Duration::from_secs(1) / 30);
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
        }
        if options.sync_test { sync_test.tick(world, &input) } else { world.tick(&input) }
    };
    if options.watch {
        drawing::watch(&mut world, ticks, |world| Ok(step(world)?))?;
    } else if is_inspected {
        (0..ticks).try_for_each(|_| step(&mut world))?;
    } else {
        for tick in 1..=ticks {
            step(&mut world)?;
            if tick % 10 == 0 && stderr().is_terminal() {
                eprint!("\rtick {tick} of {ticks}\r");
            } else if tick % 100 == 0 {
                eprintln!("tick {tick} of {ticks}");
            }
        }
    }
    let speed = world.current_tick() as f64 / start.elapsed().as_secs_f64();
    let deaths: u64 = world.resource::<simulation::Deaths>()?.0.iter().sum();
    println!("{} units, {deaths} deaths, {speed:.0} ticks per second", world.len());
    report(&mut world, "ended")
}

fn replay(path: &Path, watch: bool, seek: Option<u64>) -> Outcome {
    let (tape, mut world) = (inspecting::read_tape(path)?, simulation::new_world()?);
    match seek.or(watch.then_some(tape.ticks().start)) {
        Some(tick) => tape.seek(&mut world, tick)?,
        None => tape.verify(&mut world)?,
    }
    if watch {
        drawing::watch(&mut world, tape.ticks().end, |world| {
            let tick = world.current_tick();
            world.tick(&tape.input(tick)?)?;
            let same = world.checksum()? == tape.checksum(tick)?;
            if same {
                Ok(())
            } else {
                Err(format!("tick {tick} differs; replay without --watch to see how").into())
            }
        })?;
    }
    report(&mut world, if tape.is_finished() { "verified" } else { "verified an unfinished tape" })
}

fn report(world: &mut World, what: &str) -> Outcome {
    println!("{what} at tick {}, checksum {:016x}", world.current_tick(), world.checksum()?);
    Ok(())
}
