//! The fuzz targets, on their starting inputs with a few bytes changed.

use clutch_tests::for_each_seed;
use clutch_tests::fuzzing::{TARGETS, samples};

#[test]
fn the_fuzz_targets_hold_near_their_samples() {
    for_each_seed(16, |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        for ((_, target), sample) in TARGETS.into_iter().zip(samples(seed).unwrap()) {
            for changes in [0, 1, 1, 1, 1, 1, 2, 2, 3] {
                let mut input = sample.clone();
                (0..changes).for_each(|_| input[rng.usize(..sample.len())] ^= 1 << rng.u8(..8));
                target(&input);
            }
        }
    });
}
