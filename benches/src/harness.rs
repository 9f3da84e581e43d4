//! Interleaved sampling, and the checks of what was computed.

use std::time::Instant;

use crate::report::{Measured, Series};

/// Whether everyone is built with AVX2, as by `-C target-cpu=native`. If not, only clutch finds it at run time.
pub const AVX2: bool = cfg!(target_feature = "avx2");

/// One measurement, and a result that tells what the work did. Doing nothing must give zero.
pub type Sample = (f64, u64);

/// Takes one sample. All the contenders of a row are called equally often, so their state may move on.
pub type Sampler = Box<dyn FnMut() -> Sample>;

/// A name, and what builds its sampler.
pub type Contender = (&'static str, Box<dyn FnOnce() -> Sampler>);

pub fn contender<S: FnMut() -> Sample + 'static>(
    name: &'static str,
    build: impl FnOnce() -> S + 'static,
) -> Contender {
    (name, Box::new(|| Box::new(build())))
}

/// A list of contenders. Those after the semicolon need the feature `peers`, and are left out without it.
macro_rules! contenders {
    ($($own:expr),*; $($peer:expr),+) => {
        [$($own,)* $(#[cfg(feature = "peers")] $peer,)+]
    };
}

pub(crate) use contenders;

/// The nanoseconds that `work` takes for each of its `operations`.
#[inline(never)]
pub fn time(operations: usize, work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e9 / operations as f64
}

/// Like [`time`], for `work` repeated after one run that warms the caches.
pub fn time_warm(operations: usize, mut work: impl FnMut()) -> f64 {
    let repeats = (1_000_000 / operations).clamp(1, 1000);
    work();
    time(operations * repeats, || (0..repeats).for_each(|_| std::hint::black_box(&mut work)()))
}

/// What the results of a round must be, beside not zero.
#[derive(Clone, Copy)]
enum Check {
    Alike,
    Exactly(u64),
    Apart,
}

pub struct Row {
    pub name: &'static str,
    unit: &'static str,
    target: f64,
    /// The first is clutch. One named "plain" is shown, but is not a peer.
    contenders: Vec<Contender>,
    /// The peer that the row's name gives, where it is not the fastest one.
    against: Option<&'static str>,
    most_samples: usize,
    check: Check,
    note: Box<dyn FnOnce() -> String>,
}

impl Row {
    pub fn new(name: &'static str, target: f64, contenders: impl IntoIterator<Item = Contender>) -> Self {
        Self {
            name,
            unit: "ns",
            target,
            contenders: contenders.into_iter().collect(),
            against: None,
            most_samples: usize::MAX,
            check: Check::Alike,
            note: Box::new(String::new),
        }
    }

    pub fn against(self, peer: &'static str) -> Self {
        Self { against: Some(peer), ..self }
    }

    pub fn unit(self, unit: &'static str) -> Self {
        Self { unit, ..self }
    }

    /// For what is measured once, in another unit.
    pub fn once(self, unit: &'static str) -> Self {
        Self { unit, most_samples: 1, ..self }
    }

    pub fn expect(self, result: u64) -> Self {
        Self { check: Check::Exactly(result), ..self }
    }

    /// For contenders whose results differ by design.
    pub fn apart(self) -> Self {
        Self { check: Check::Apart, ..self }
    }

    pub fn note(self, note: &'static str) -> Self {
        self.note_with(|| note.into())
    }

    /// A note that is written once the row has been measured.
    pub fn note_with(self, note: impl FnOnce() -> String + 'static) -> Self {
        Self { note: Box::new(note), ..self }
    }

    /// Samples each contender once a round. The first to run is another in each round.
    ///
    /// # Panics
    /// If a contender's result is wrong.
    pub fn measure(self, rounds: usize, only: Option<&str>) -> Measured {
        let Self { name: row, unit, target, against, .. } = self;
        let chosen = self.contenders.into_iter().filter(|(name, _)| only.is_none_or(|only| only == *name));
        let mut running: Vec<_> = chosen.map(|(name, build)| (Series::new(name), build())).collect();
        let count = running.len();
        for round in 0..rounds.min(self.most_samples) {
            let mut first = None;
            for turn in round..round + count {
                let (Series { name, values }, sample) = &mut running[turn % count];
                let (value, result) = sample();
                let expected = match self.check {
                    Check::Alike => *first.get_or_insert(result),
                    Check::Exactly(expected) => expected,
                    Check::Apart => result,
                };
                assert_ne!(result, 0, "{name} did nothing in {row:?}");
                assert_eq!(result, expected, "{name} computed something else in {row:?}");
                values.push(value);
            }
        }
        let mut others: Vec<_> = running.into_iter().map(|(series, _)| series).collect();
        others.sort_by(|a, b| a.median().total_cmp(&b.median()));
        let mut take =
            |wanted: &dyn Fn(&str) -> bool| others.extract_if(.., |other| wanted(other.name)).next();
        let clutch = take(&|name| name == "clutch");
        let rival = take(&|name| against.map_or(name != "plain", |peer| peer == name));
        Measured { name: row, unit, target, clutch, rival, others, note: (self.note)() }
    }
}
