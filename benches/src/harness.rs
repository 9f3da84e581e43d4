//! Interleaved sampling, and the rows of the table.

use std::fmt;
use std::time::Instant;

/// Under this gap between two times, the machine's noise decides.
const TIE: f64 = 1.15;

/// One measurement for each operation, and a checksum of what was computed.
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

pub struct Row {
    pub name: &'static str,
    unit: &'static str,
    target: f64,
    /// The first is clutch. Those whose names start with "plain" are shown, but are not peers.
    contenders: Vec<Contender>,
    /// The peer that the target names, where it is not the best one.
    against: Option<&'static str>,
    most_samples: usize,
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
        }
    }

    pub fn against(self, peer: &'static str) -> Self {
        Self { against: Some(peer), ..self }
    }

    /// For what is measured once, in another unit.
    pub fn once(self, unit: &'static str) -> Self {
        Self { unit, most_samples: 1, ..self }
    }

    /// # Panics
    /// If the contenders compute different results.
    pub fn measure(self, samples: usize, only: Option<&str>) -> Measured {
        let chosen = self.contenders.into_iter().filter(|(name, _)| only.is_none_or(|only| only == *name));
        let mut contenders: Vec<_> = chosen.map(|(name, build)| (name, build(), Vec::new())).collect();
        for _ in 0..samples.min(self.most_samples) {
            let mut expected = None;
            for (name, sample, values) in &mut contenders {
                let (value, result) = sample();
                assert_eq!(
                    result,
                    *expected.get_or_insert(result),
                    "{name} computed something else in {:?}",
                    self.name
                );
                values.push(value);
            }
        }
        let mut medians = contenders.into_iter().map(|(name, _, mut values)| {
            values.sort_by(f64::total_cmp);
            (name, values[values.len() / 2])
        });
        let clutch = medians.next().map_or(f64::NAN, |(_, median)| median);
        let mut others: Vec<_> = medians.collect();
        others.sort_by(|a, b| a.1.total_cmp(&b.1));
        let rival = others.iter().position(|(name, _)| {
            self.against.map_or(!name.starts_with("plain"), |against| against == *name)
        });
        let rival = rival.map_or(("", f64::NAN), |at| others.remove(at));
        Measured { name: self.name, unit: self.unit, target: self.target, clutch, rival, others }
    }
}

pub struct Measured {
    pub name: &'static str,
    unit: &'static str,
    pub target: f64,
    clutch: f64,
    pub rival: (&'static str, f64),
    others: Vec<(&'static str, f64)>,
}

impl Measured {
    pub fn ratio(&self) -> f64 {
        self.clutch / self.rival.1
    }
}

/// Three significant digits.
fn short(value: f64) -> String {
    format!("{value:.*}", [100.0, 10.0].iter().filter(|&&bound| value < bound).count())
}

impl fmt::Display for Measured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, unit, target, rival: (rival, theirs), .. } = *self;
        let verdict = match self.ratio() {
            ratio if ratio <= target => "met",
            ratio if ratio <= target * TIE => "within noise",
            _ => "**missed**",
        };
        let others: Vec<_> =
            self.others.iter().map(|&(name, value)| format!("{name} {}", short(value))).collect();
        let (ours, theirs, ratio) = (short(self.clutch), short(theirs), self.ratio());
        write!(
            f,
            "| {name} | {ours} {unit} | {theirs} {rival} | {ratio:.2} | {target:.2} | {verdict} | {} |",
            others.join(", ")
        )
    }
}
