//! The game server. Each player is a replica, and is shown the units around its own.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::BufWriter;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use clutch::prelude::*;
use clutch_net::quic::{self, Identity};
use clutch_net::{CloseReason, Server, ServerConfig, View};

use crate::grid::Grid;
use crate::simulation::{self, Blast, Health, Pilot, Position, SIGHT, Steer, Team};
use crate::{DEFAULT_ADDRESS, Outcome, inspecting, report};

const UPDATES_PER_SECOND: u32 = 10;
const BYTES_PER_SECOND: u32 = 64 << 10;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value = DEFAULT_ADDRESS)]
    address: SocketAddr,
    /// Ticks per second
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..=1000))]
    rate: u32,
    /// How many units fight besides the players'
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(..=10_000_000))]
    units: u32,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Stop after this many ticks
    #[arg(long)]
    ticks: Option<u64>,
    /// Record a tape to this new file
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Go on from the end of this tape
    #[arg(long, value_name = "FILE", conflicts_with_all = ["units", "seed"])]
    resume: Option<PathBuf>,
    #[command(flatten)]
    inspect: inspecting::Live,
}

pub fn serve(options: &Options) -> Outcome {
    let (mut server, interrupt) = (start(options)?, Arc::<AtomicBool>::default());
    signal_hook::flag::register(signal_hook::consts::SIGINT, interrupt.clone())?;
    let (first, start) = (server.world().current_tick(), Instant::now());
    let (mut sight, mut log) = (Sight::default(), Log::new(first));
    let mut inspector = options.inspect.serve_to_look()?;
    server.update(Duration::ZERO)?;
    loop {
        let run = server.world().current_tick() - first;
        let left = options.ticks.unwrap_or(u64::MAX) - run;
        if left == 0 || interrupt.load(Ordering::Relaxed) {
            break;
        }
        let time_after = |more: u64| {
            Duration::from_secs((run + server.stats().skipped_ticks).saturating_add(more)) / options.rate
        };
        std::thread::sleep(time_after(1).saturating_sub(start.elapsed()));
        // After a pause the server catches up, but not past the last tick.
        let (now, began) = (start.elapsed().min(time_after(left)), Instant::now());
        server.update_with(now, |world, session, view| sight.aim(world, session, view))?;
        inspector.iter_mut().for_each(|inspector| inspector.poll(server.world_mut()));
        log.note(&server, began.elapsed(), options.rate);
    }
    server.close()?;
    log.print_until(u64::MAX);
    report(server.world_mut(), "stopped")
}

fn start(options: &Options) -> Outcome<Server> {
    let world = match &options.resume {
        None => simulation::new_battle(options.units, options.seed)?,
        Some(path) => {
            let (tape, mut world) = (inspecting::read_tape(path)?, simulation::new_world()?);
            tape.seek(&mut world, tape.ticks().end)?;
            report(&mut world, "resumed")?;
            world
        }
    };
    let is_local = options.address.ip().is_loopback();
    let identity = if is_local { Identity::loopback()? } else { Identity::generate()? };
    let listener = quic::listen(&options.address.to_string(), &identity)?;
    let address = listener.address();
    let config = ServerConfig::default()
        .replicas_only()
        .tick_rate(options.rate)
        .ticks_per_update(options.rate.div_ceil(UPDATES_PER_SECOND))
        .budget(BYTES_PER_SECOND)
        .grace(Duration::from_secs(5))
        .client_limit(10_000);
    let mut server = Server::new(world, listener, config)?;
    server.accept::<Steer>();
    server.accept::<Blast>();
    server.replicate::<Position>();
    server.replicate::<Team>();
    server.replicate::<Health>();
    server.replicate::<Pilot>();
    if let Some(path) = &options.record {
        let file = File::create_new(path).map_err(|error| format!("{}: {error}", path.display()))?;
        server.record(BufWriter::new(file))?;
    }
    println!("listening on {address}");
    if !is_local {
        println!("clients need --pin {}", identity.fingerprint());
    }
    Ok(server)
}

/// Where each player's unit is, as of one tick.
#[derive(Default)]
struct Sight {
    tick: u64,
    pilots: BTreeMap<SessionId, (Entity, Position)>,
}

impl Sight {
    fn aim(&mut self, world: &World, session: SessionId, view: &mut View) {
        if std::mem::replace(&mut self.tick, world.current_tick()) != self.tick {
            let pilots = world.query::<(Entity, &Pilot, &Position)>();
            self.pilots = pilots.iter().map(|(unit, pilot, at)| (pilot.0, (unit, *at))).collect();
        }
        if let (Some(&(unit, at)), Ok(grid)) = (self.pilots.get(&session), world.resource::<Grid>()) {
            // A unit that has just been recruited is not in the grid yet.
            view.set(grid.near(at.0, SIGHT, |_| true).map(|other| other.entity).chain([unit]))
                .priority(unit, 100);
        }
    }
}

/// Prints a line for each second, once its last tick is on the tape. So a crash loses no tick that was reported.
struct Log {
    /// The time, the tick and the bytes sent at the last line.
    last: (Instant, u64, u64),
    /// What each update has taken since.
    times: Vec<Duration>,
    lines: VecDeque<(u64, String)>,
}

impl Log {
    fn new(tick: u64) -> Self {
        Self { last: (Instant::now(), tick, 0), times: Vec::new(), lines: VecDeque::new() }
    }

    fn note(&mut self, server: &Server, took: Duration, rate: u32) {
        for (session, reason) in server.closed().filter(|(_, reason)| **reason != CloseReason::Left) {
            eprintln!(
                "dropped {}: {reason}",
                session.map_or("a newcomer".into(), |session| session.to_string())
            );
        }
        self.times.push(took);
        let (tick, (then, last_tick, last_bytes)) = (server.world().current_tick(), self.last);
        if tick - last_tick >= rate.into() {
            let (times, ticks, seconds) =
                (&mut self.times, (tick - last_tick) as f64, then.elapsed().as_secs_f64());
            self.last = (Instant::now(), tick, server.stats().bytes_sent);
            times.sort();
            let (median, slowest) = (times[times.len() / 2], times[times.len() - 1]);
            let mean = times.drain(..).sum::<Duration>().div_f64(ticks);
            let line = format!(
                "{} players, median tick {median:.1?}, mean {mean:.1?}, slowest {slowest:.1?}, {:.0} a second, \
                 {:.0} kB/s, at tick {tick}, checksum {:016x}",
                server.sessions().len(),
                ticks / seconds,
                (self.last.2 - last_bytes) as f64 / seconds / 1e3,
                server.checksum()
            );
            self.lines.push_back((tick, line));
        }
        self.print_until(server.recorded().unwrap_or(u64::MAX));
    }

    fn print_until(&mut self, last: u64) {
        while let Some((_, line)) = self.lines.pop_front_if(|(tick, _)| *tick <= last) {
            println!("{line}");
        }
    }
}
