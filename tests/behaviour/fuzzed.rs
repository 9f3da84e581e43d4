//! The fuzz targets, on their starting inputs with small changes.

use clutch_tests::fuzzing::{self, TARGETS, samples};
use clutch_tests::{for_each_seed, reshaping};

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

#[test]
fn the_file_targets_hold_for_reshaped_samples() {
    for_each_seed(8, |seed| {
        let (mut rng, [save, tape, ..]) = (fastrand::Rng::with_seed(seed), samples(seed).unwrap());
        std::iter::repeat_with(|| reshaping::cbor(&save, &mut rng))
            .flatten()
            .take(60)
            .for_each(|save| fuzzing::load(&save));
        std::iter::repeat_with(|| reshaping::tape(&tape, &mut rng))
            .flatten()
            .take(20)
            .for_each(|tape| fuzzing::tape(&tape));
    });
}
