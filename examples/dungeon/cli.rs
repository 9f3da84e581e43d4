//! The command line.

use std::fmt::Display;
use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, Parser, Subcommand, value_parser};
use clutch::World;
use clutch_net::quic::{Conditions, Fingerprint};

use crate::{game, inspecting};

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// For `map_err`: says which file an error is about.
pub fn about<E: Display>(path: &Path) -> impl Fn(E) -> String {
    move |error| format!("{}: {error}", path.display())
}

pub const MOST_FLOORS: u8 = 20;

/// Fight down through a dungeon with a party of bots, or of friends. With no terminal, the bots play alone, as
/// fast as they can.
#[derive(Parser)]
#[command(name = "dungeon", args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Mode>,
    #[command(flatten)]
    pub game: Game,
    #[command(flatten)]
    pub alone: Alone,
}

#[derive(Subcommand)]
pub enum Mode {
    /// Run a server, and print the command that joins it
    Serve(Serving),
    /// Play on a server
    Join(Joining),
    /// Watch a server's game
    Watch(Joining),
    /// Have bots play on a server until it stops
    Bots {
        #[arg(value_parser = value_parser!(u32).range(1..=16))]
        count: u32,
        #[command(flatten)]
        joining: Joining,
    },
    /// Open a tape in the inspector, until Ctrl-C
    Inspect(inspecting::Recorded),
    /// Verify a tape
    Replay {
        file: PathBuf,
        /// Then draw it in the terminal
        #[arg(long)]
        watch: bool,
    },
}

#[derive(Args)]
pub struct Game {
    /// The same seed gives the same dungeon
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// How many floors it has
    #[arg(long, default_value_t = 4, value_parser = value_parser!(u8).range(1..=i64::from(MOST_FLOORS)))]
    pub floors: u8,
    /// Write a tape of the game to a new file
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[command(flatten)]
    pub inspect: inspecting::Live,
}

impl Game {
    pub fn new_world(&self) -> Result<World, clutch::Error> {
        game::new_game(self.seed, self.floors)
    }

    pub fn new_tape(&self) -> Outcome<Option<BufWriter<File>>> {
        let Some(path) = &self.record else { return Ok(None) };
        let file = File::create_new(path).map_err(about(path))?;
        Ok(Some(BufWriter::new(file)))
    }
}

#[derive(Args)]
pub struct Alone {
    /// How many bots are in the party
    #[arg(long, default_value_t = 2, value_parser = value_parser!(u32).range(..=3))]
    pub bots: u32,
    /// Draw nothing, have another bot play for you, and print the checksum at the end
    #[arg(long)]
    pub headless: bool,
    /// After each tick, check that a rollback and a load of a save come out the same
    #[arg(long)]
    pub sync_test: bool,
}

#[derive(Args)]
pub struct Serving {
    /// Where to listen; `0.0.0.0:7778` lets other machines in
    #[arg(long, default_value = "127.0.0.1:7778")]
    pub address: String,
    /// Stop after this many ticks, of which there are 20 a second
    #[arg(long)]
    pub ticks: Option<u64>,
    /// The certificate, as PEM, for a pin that lasts. Without it a game can move only on this machine
    #[arg(long, value_name = "FILE", requires = "key")]
    pub chain: Option<PathBuf>,
    /// The certificate's private key, as PEM
    #[arg(long, value_name = "FILE", requires = "chain")]
    pub key: Option<PathBuf>,
    /// On Ctrl-C, on SIGTERM or after `--ticks`, write the game here for another server to resume
    #[arg(long, value_name = "FILE", requires = "redirect")]
    pub hand_over: Option<PathBuf>,
    /// Then send the players to that server
    #[arg(long, value_name = "ADDRESS", requires = "hand_over")]
    pub redirect: Option<String>,
    /// Wait for another server to hand its game over in this file, go on with it, and remove the file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["seed", "floors"])]
    pub resume: Option<PathBuf>,
    #[command(flatten)]
    pub game: Game,
    #[cfg(feature = "agones")]
    #[command(flatten)]
    pub fleet: Fleet,
}

impl Serving {
    pub fn may_move(&self) -> bool {
        #[cfg(feature = "agones")]
        if self.fleet.agones.is_some() {
            return true;
        }
        self.hand_over.is_some() || self.resume.is_some()
    }
}

#[cfg(feature = "agones")]
#[derive(Args)]
pub struct Fleet {
    /// Serve one game in an Agones fleet, whose servers share this folder
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["hand_over", "resume", "ticks"])]
    pub agones: Option<PathBuf>,
    /// The pod's `terminationGracePeriodSeconds`
    #[arg(long, value_name = "SECONDS", default_value_t = 30, requires = "agones")]
    pub grace_period: u64,
    /// Finish once nobody has played for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 90, requires = "agones")]
    pub deserted: u64,
}

#[derive(Args)]
pub struct Joining {
    /// The server's host and port
    #[arg(default_value = "127.0.0.1:7778")]
    pub address: String,
    /// The fingerprint that the server has printed
    #[arg(long)]
    pub pin: Fingerprint,
    /// Add this many milliseconds each way
    #[arg(long, value_name = "MS", default_value_t = 0, value_parser = value_parser!(u64).range(..=500))]
    delay: u64,
    /// Lose this many packets in a hundred, each way
    #[arg(long, value_name = "PERCENT", default_value_t = 0, value_parser = value_parser!(u8).range(..=100))]
    loss: u8,
}

impl Joining {
    /// What to add to the network's own delay and loss, if anything.
    pub fn conditions(&self) -> Option<Conditions> {
        let conditions =
            Conditions::default().delay(Duration::from_millis(self.delay)).loss(f64::from(self.loss) / 100.0);
        (conditions != Conditions::default()).then_some(conditions)
    }
}
