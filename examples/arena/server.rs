//! The game server. Network tasks feed an `Inbox`; the main thread ticks at a fixed rate, and never
//! waits for a client.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::BufWriter;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use clutch::prelude::*;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use crate::grid::Grid;
use crate::protocol::{self, Request, SIGHT, View};
use crate::simulation::{self, Health, Pilot, Position, Team};
use crate::{DEFAULT_ADDRESS, Outcome, read_tape, report, status};

const LONGEST_REQUEST: usize = 16;
const REQUESTS_PER_SECOND: u32 = 300;
/// Each client is sent a view in one tick of this many.
const VIEW_INTERVAL: u64 = 3;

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
}

/// Each client's latest view. A newer one replaces it, so a slow client only misses views.
#[derive(Clone, Default)]
struct Views(Arc<Mutex<BTreeMap<SessionId, watch::Sender<View>>>>);

impl Views {
    fn subscribe(&self, session: SessionId) -> watch::Receiver<View> {
        let (sender, receiver) = watch::channel(View::default());
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(session, sender);
        receiver
    }

    fn publish(&self, world: &World) -> Outcome {
        let (grid, tick) = (world.resource::<Grid>()?, world.current_tick());
        let mut clients = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        clients.retain(|_, client| !client.is_closed());
        for (pilot, &Position(at), team, health) in world.query::<(&Pilot, &Position, &Team, &Health)>() {
            if let Some(client) = clients
                .get(&pilot.0)
                .filter(|_| (tick + u64::from(pilot.0.slot())).is_multiple_of(VIEW_INTERVAL))
            {
                let nearby = grid
                    .near(at, SIGHT, |_| true)
                    .map(|other| ([0, 1].map(|axis| (other.at[axis] - at[axis]) as i8), other.team));
                client.send_replace(View { tick, team: team.0, health: health.0, nearby: nearby.collect() });
            }
        }
        Ok(())
    }
}

pub fn serve(options: &Options) -> Outcome {
    let mut world = match &options.resume {
        None => simulation::new_battle(options.units, options.seed)?,
        Some(path) => {
            let (tape, mut world) = (read_tape(path)?, simulation::new_world()?);
            tape.seek(&mut world, tape.ticks().end)?;
            report(&mut world, "resumed")?;
            world
        }
    };
    let (inbox, views) = (Inbox::resume(&world), Views::default());
    let network = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let listener = network
        .block_on(TcpListener::bind(options.address))
        .map_err(|error| format!("{}: {error}", options.address))?;
    let mut recorder = match &options.record {
        None => None,
        Some(path) => {
            let file = File::create_new(path).map_err(|error| format!("{}: {error}", path.display()))?;
            Some(BackgroundRecorder::new(BufWriter::new(file), &mut world)?)
        }
    };
    println!("listening on {}", listener.local_addr()?);
    network.spawn(accept(listener, inbox.clone(), views.clone()));
    let interrupt = network.spawn(tokio::signal::ctrl_c());

    let (mut input, mut times, mut due) = (TickInput::new(), Vec::new(), Instant::now());
    // A tick is reported only once it is on the tape, so that a crash cannot lose one that was.
    let mut reports = VecDeque::new();
    for _ in (0..options.ticks.unwrap_or(u64::MAX)).take_while(|_| !interrupt.is_finished()) {
        // After a long pause the schedule starts afresh, and does not race to catch up.
        due = Instant::now().max(due + Duration::from_secs(1) / options.rate);
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        let start = Instant::now();
        inbox.drain(&mut input);
        match &mut recorder {
            Some(recorder) => recorder.tick(&mut world, &input)?,
            None => world.tick(&input)?,
        }
        views.publish(&world)?;
        times.push(start.elapsed());
        if times.len() == options.rate as usize {
            times.sort();
            let (players, median, slowest) =
                (world.query::<&Pilot>().count(), times[times.len() / 2], times[times.len() - 1]);
            let what = format!("{players} players, median tick {median:.1?}, slowest {slowest:.1?},");
            reports.push_back((world.current_tick(), status(&mut world, &what)?));
            times.clear();
        }
        let flushed = recorder.as_ref().map_or(u64::MAX, BackgroundRecorder::flushed);
        while let Some((_, line)) = reports.pop_front_if(|(tick, _)| *tick <= flushed) {
            println!("{line}");
        }
    }
    recorder.map(BackgroundRecorder::finish).transpose()?;
    reports.into_iter().for_each(|(_, line)| println!("{line}"));
    report(&mut world, "stopped")
}

async fn accept(listener: TcpListener, inbox: Inbox, views: Views) {
    loop {
        match listener.accept().await {
            Ok((stream, address)) => {
                let client = attend(stream, inbox.clone(), views.clone());
                tokio::spawn(async move {
                    client.await.inspect_err(|error| eprintln!("dropped {address}: {error}"))
                });
            }
            Err(error) => {
                eprintln!("could not accept a client: {error}");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

/// Serves one client until it leaves or misbehaves. Its session ends with this task.
async fn attend(stream: TcpStream, inbox: Inbox, views: Views) -> Outcome {
    let (mut receiver, mut sender) = protocol::split(stream, LONGEST_REQUEST)?;
    // A client joins the game only once it has said something sensible.
    let Some(Request::Steer(hello)) = receiver.receive().await? else {
        return Err("it did not begin by steering".into());
    };
    let mut session = inbox.connect_with(hello)?;
    let mut view = views.subscribe(session.id());
    let listen = async {
        let (mut second, mut requests) = (Instant::now(), 0);
        while let Some(request) = receiver.receive().await? {
            if second.elapsed() >= Duration::from_secs(1) {
                (second, requests) = (Instant::now(), 0);
            }
            requests += 1;
            match request {
                _ if requests > REQUESTS_PER_SECOND => return Err("it is flooding".into()),
                Request::Steer(steer) => _ = session.send(steer)?,
                // One too many for this tick is refused, and the client stays.
                Request::Blast(blast) => _ = session.send(blast),
            }
        }
        Ok(())
    };
    let speak = async {
        while view.changed().await.is_ok() {
            let latest = view.borrow_and_update().clone();
            sender.send(&latest).await?;
        }
        Ok(())
    };
    tokio::select! {
        outcome = listen => outcome,
        outcome = speak => outcome,
    }
}
