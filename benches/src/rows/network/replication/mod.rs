//! What replication costs the server and the wire.

mod ours;
mod wire;

use crate::harness::{Row, Sample, contender, contenders, time};

/// A server, and replicas that see all of its units.
trait Match: 'static {
    fn update_server(&mut self);

    /// Has the replicas take in what was sent, and acknowledge it.
    fn deliver(&mut self);

    /// What one replica has been sent so far.
    fn bytes(&self) -> u64;

    fn positions(&mut self) -> Vec<[f32; 3]>;
}

#[cfg(feature = "peers")]
impl Match for clutch_benches_replicon::Match {
    fn update_server(&mut self) {
        self.update_server();
    }

    fn deliver(&mut self) {
        self.deliver();
    }

    fn bytes(&self) -> u64 {
        self.bytes
    }

    fn positions(&mut self) -> Vec<[f32; 3]> {
        self.positions()
    }
}

/// Positions on a field a kilometre wide, and for a scattered share of them, velocities up to a runner's.
fn units(count: usize, percent_moving: u32) -> impl Iterator<Item = [[f32; 3]; 2]> {
    let mut rng = fastrand::Rng::with_seed(count as u64);
    (0..count).map(move |_| {
        let speed = if rng.u32(..100) < percent_moving { 0.2 } else { 0.0 };
        [[(); 3].map(|()| 1000.0 * rng.f32()), [(); 3].map(|()| speed * (rng.f32() - 0.5))]
    })
}

#[derive(Clone, Copy)]
enum Measure {
    Time,
    Bytes,
}

fn sampler(mut game: impl Match, ticks: usize, measure: Measure) -> impl FnMut() -> Sample {
    move || {
        let (bytes, mut took) = (game.bytes(), 0.0);
        for _ in 0..ticks {
            took += time(1, || game.update_server());
            game.deliver();
        }
        let value = match measure {
            Measure::Time => took / 1e3,
            Measure::Bytes => (game.bytes() - bytes) as f64,
        };
        let digest = game.positions().iter().flatten().map(|axis| u64::from(axis.to_bits())).sum();
        (value / ticks as f64, digest)
    }
}

pub fn rows() -> Vec<Row> {
    let row = |name: String, target, (count, percent): (usize, u32), replicas: usize, measure| {
        let ticks = (200_000 / (count * replicas)).clamp(1, 50);
        let contenders = contenders![
            contender("clutch", move || sampler(ours::Match::new(units(count, percent), replicas), ticks, measure));
            contender("bevy_replicon", move || {
                sampler(clutch_benches_replicon::Match::new(units(count, percent), replicas), ticks, measure)
            })
        ];
        Row::new(name.leak(), target, contenders)
    };
    let (mut times, mut bytes) = (Vec::new(), Vec::new());
    for world @ (count, percent) in [(1000, 100), (1000, 5), (100_000, 100), (100_000, 5)] {
        let units = format!("{}k, {percent}% moving", count / 1000);
        for (replicas, target) in [(1, 0.5), (20, 0.25), (200, 0.25)] {
            let name =
                format!("a tick for {replicas} replica{}, {units}", if replicas > 1 { "s" } else { "" });
            times.push(row(name, target, world, replicas, Measure::Time).unit("µs"));
        }
        bytes.push(row(format!("bytes a tick, {units}"), 0.7, world, 1, Measure::Bytes).unit("B"));
    }
    times.into_iter().chain(bytes).collect()
}
