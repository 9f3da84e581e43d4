//! Rollback netcode on `ggrs`: two peers duel over loopback UDP, with delay and loss.
//!
//! `peer.rs` is the part to copy. Both peers run in this one process, each with its own socket.

mod game;
mod network;
mod peer;

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;

use network::BadLink;
use peer::Peer;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Two ggrs peers over a bad loopback link, with clutch snapshots as their state.
#[derive(Parser)]
struct Options {
    /// How many frames to confirm
    #[arg(long, default_value_t = 2000)]
    frames: u16,
    /// How many frames each packet is held back
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(..=20))]
    delay: u32,
    /// The percentage of packets that are lost
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(..=50))]
    loss: u8,
    /// By how many frames in a thousand the first peer's clock gains on the second's, or loses
    #[arg(long, default_value_t = 0, allow_negative_numbers = true, value_parser = clap::value_parser!(i32).range(-500..=500))]
    drift: i32,
    /// How many microseconds to sleep between frames. A game at 60 Hz has 16,667 for each
    #[arg(long, default_value_t = 500, value_parser = clap::value_parser!(u64).range(..=100_000))]
    pause: u64,
    /// Make the second peer compute this frame wrongly
    #[arg(long, value_name = "FRAME")]
    fault: Option<u64>,
    /// Write the first peer's confirmed ticks to this new file
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

fn main() -> ExitCode {
    duel(&Options::parse())
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[allow(clippy::disallowed_methods, reason = "the clock only notices a stall")]
fn duel(options: &Options) -> Outcome {
    let file = options
        .record
        .as_ref()
        .map(|path| File::create_new(path).map_err(|error| format!("{}: {error}", path.display())))
        .transpose()?;
    let [first, second] = [0, 1].map(|seed| BadLink::bind(options.delay, options.loss, seed));
    let (first, second) = (first?, second?);
    let addresses = [first.address()?, second.address()?];
    let mut peers = [
        Peer::new(0, first, addresses[1], game::new_world(None)?)?,
        Peer::new(1, second, addresses[0], game::new_world(options.fault)?)?,
    ];

    let (frames, mut progress) = (usize::from(options.frames), (0, Instant::now()));
    // Each clock counts thousandths of a frame. The faster one counts 1,000 in each round.
    let (rates, mut clocks) = ([-options.drift, options.drift].map(|loss| 1000 - loss.max(0)), [0; 2]);
    let (mut rounds, mut total_lead) = (0, 0);
    while peers.iter().any(|peer| peer.confirmed.len() <= frames) {
        for ((peer, clock), rate) in peers.iter_mut().zip(&mut clocks).zip(rates) {
            *clock += rate;
            if *clock >= 1000 {
                *clock -= 1000;
                peer.step()?;
            }
        }
        (rounds, total_lead) = (rounds + 1, total_lead + peers[0].frame() - peers[1].frame());
        std::thread::sleep(Duration::from_micros(options.pause));
        if peers[0].confirmed.len() > progress.0 {
            progress = (peers[0].confirmed.len(), Instant::now());
        } else if progress.1.elapsed() > Duration::from_secs(30) {
            return Err("the peers have stopped making progress".into());
        }
    }
    for (number, peer) in peers.iter().enumerate() {
        let checksum = peer.confirmed[frames];
        println!(
            "peer {number}: {} rollbacks of {} ticks, waited {} frames, {}, checksum {checksum:016x} after {frames} frames",
            peer.rollbacks, peer.undone, peer.waited, peer.speaker
        );
    }
    println!("peer 0 led by {:.1} frames on average", f64::from(total_lead) / f64::from(rounds));
    if let Some(frame) = (0..=frames).find(|&frame| peers[0].confirmed[frame] != peers[1].confirmed[frame]) {
        return Err(format!("desync after {frame} frames").into());
    }

    let [first, _] = peers;
    let bytes = first.finish()?;
    let tape = clutch::Tape::read(&bytes[..])?;
    tape.verify(&mut game::new_world(None)?)?;
    println!("a tape of {} confirmed ticks replays exactly", tape.len());
    if let Some(mut file) = file {
        file.write_all(&bytes)?;
    }
    Ok(())
}
