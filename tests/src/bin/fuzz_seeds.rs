//! Writes well-formed inputs to `tests/fuzz/corpus`, for the fuzzers to start from.

use std::fs;
use std::path::Path;

use clutch_tests::fuzzing::{TARGETS, samples};

fn main() -> Result<(), clutch::Error> {
    for seed in 0..32 {
        for ((name, _), sample) in TARGETS.into_iter().zip(samples(seed)?) {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/corpus").join(name);
            fs::create_dir_all(&folder)?;
            fs::write(folder.join(format!("seed-{seed}")), sample)?;
        }
    }
    Ok(())
}
