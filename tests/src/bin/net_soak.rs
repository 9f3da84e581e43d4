//! `net_soak SEEDS SECONDS`: runs clutch-net's two simulations for that many seeds, each with that much game time.
//! That of the replicas keeps a picture of every tick, and so stops at 10 seconds. `CLUTCH_SEED=n` runs one seed alone.

use std::time::Duration;

use clutch_tests::for_each_seed;
use clutch_tests::net::{replication, simulation};

fn main() {
    let number = |at| {
        std::env::args().nth(at).and_then(|text| text.parse().ok()).expect("usage: net_soak SEEDS SECONDS")
    };
    for_each_seed(number(1), |seed| {
        let trouble = Duration::from_secs(number(2));
        println!("{:?}", simulation::run(seed, trouble, None));
        println!("{:?}", replication::simulation::run(seed, trouble.min(Duration::from_secs(10)), None));
    });
}
