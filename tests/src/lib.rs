//! What the test suites, the fuzzers, the soak and the cross-platform check share.

pub mod counting;
pub mod dungeon;
pub mod files;
#[cfg(feature = "model")]
pub mod fuzzing;
pub mod idle;
pub mod joining;
#[cfg(feature = "model")]
pub mod model;
pub mod net;
#[cfg(feature = "model")]
pub mod reshaping;
pub mod scenario;
pub mod siege;
pub mod token;

#[cfg(doctest)]
mod manual;
#[cfg(target_family = "wasm")]
mod wasm;

/// Runs `test` with `count` seeds, each printed so that a failure shows it. `CLUTCH_SEED=n` runs
/// that one alone, and `CLUTCH_SEEDS=n` runs that many.
pub fn for_each_seed(count: u64, mut test: impl FnMut(u64)) {
    let setting =
        |name| std::env::var(name).ok().map(|value: String| value.parse::<u64>().expect("a number"));
    let count = setting("CLUTCH_SEEDS").unwrap_or(if cfg!(miri) { 1 } else { count });
    for seed in setting("CLUTCH_SEED").map_or(0..count, |seed| seed..seed + 1) {
        println!("CLUTCH_SEED={seed}");
        test(seed);
    }
}
