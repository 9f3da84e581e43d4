//! Prints what a snapshot, a checksum and a save of a rapier world cost.

use std::hint::black_box;
use std::time::{Duration, Instant};

use clap::Parser;
use clutch::prelude::*;
use clutch_physics::{Physics, pile_of};

/// How many ticks the pile has to form in.
const WARM_UP: u32 = 100;
/// How many snapshots are kept, as a rollback of that many ticks needs.
const RING: usize = 8;

/// Times a rapier2d step against a snapshot and a checksum of its world.
#[derive(Parser)]
struct Options {
    /// How many bodies are in the pile
    #[arg(long, default_value_t = 1000)]
    bodies: u32,
    /// How many ticks to time
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..))]
    ticks: u32,
}

/// The times that one operation has taken.
#[derive(Default)]
struct Times(Vec<Duration>);

impl Times {
    #[allow(clippy::disallowed_methods, reason = "it is not simulation")]
    fn add<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let outcome = black_box(work());
        self.0.push(start.elapsed());
        outcome
    }

    fn median_micros(mut self) -> f64 {
        self.0.sort();
        self.0[self.0.len() / 2].as_secs_f64() * 1e6
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let options = Options::parse();
    let (mut world, input) = (pile_of(options.bodies)?, TickInput::new());
    (0..WARM_UP).try_for_each(|_| world.tick(&input))?;

    let [mut step, mut snapshot, mut checksum] = <[Times; 3]>::default();
    let mut ring = vec![Snapshot::default(); RING];
    for tick in 0..options.ticks as usize {
        step.add(|| world.tick(&input))?;
        snapshot.add(|| world.snapshot_into(&mut ring[tick % RING]))?;
        checksum.add(|| world.checksum())?;
    }
    let [step, snapshot, checksum] = [step, snapshot, checksum].map(Times::median_micros);
    println!("step {step:.0} µs, snapshot {snapshot:.0} µs, checksum {checksum:.0} µs");
    println!("snapshot and checksum: {:.2} times the step", (snapshot + checksum) / step);

    // What rapier's own `Clone` and `Serialize` cost, with no clutch in between.
    let physics = world.resource::<Physics>()?;
    let [mut clone, mut encode] = <[Times; 2]>::default();
    let (mut clones, mut encoded) = (vec![physics.clone(); RING], Vec::new());
    for tick in 0..options.ticks as usize {
        clone.add(|| clones[tick % RING].clone_from(physics));
        encoded.clear();
        encode.add(|| bincode::serialize_into(&mut encoded, physics))?;
    }
    println!(
        "without clutch: clone {:.0} µs, bincode {:.0} µs",
        clone.median_micros(),
        encode.median_micros()
    );

    let mut save = Vec::new();
    world.save(&mut save)?;
    let ratio = save.len() as f64 / encoded.len() as f64;
    println!("save {} bytes, bincode {} bytes: {ratio:.2} times", save.len(), encoded.len());
    Ok(())
}
