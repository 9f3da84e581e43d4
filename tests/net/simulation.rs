//! The seeded simulation. `.ci/run` runs hundreds of seeds more, optimised.

use std::time::Duration;

use clutch_tests::for_each_seed;
use clutch_tests::net::simulation::{Fault, run};

const TROUBLE: Duration = Duration::from_secs(8);

#[test]
fn the_promises_hold_through_all_trouble() {
    for_each_seed(6, |seed| assert!(run(seed, TROUBLE, None).ticks > 0));
}

#[test]
fn one_seed_gives_one_run() {
    let coverage = run(1, TROUBLE, None);
    assert!(coverage.commands > 0 && coverage.rollbacks > 0 && coverage.confirmed > 0, "{coverage:?}");
    assert_eq!(run(1, TROUBLE, None), coverage);
}

#[test]
fn each_planted_fault_is_found() {
    for (fault, complaint) in [
        (Fault::LoseCommands, "a command did not run once"),
        (Fault::RepeatCommands, "a command did not run once"),
        (Fault::LoseEvents, "an event was not settled once"),
        (Fault::LeakSession, "a join had no leave"),
        (Fault::ChangeServer, "a checksum does not follow"),
        (Fault::ChangeClient, "a client desynced by itself"),
    ] {
        let panic =
            (0..20).find_map(|seed| std::panic::catch_unwind(|| run(seed, TROUBLE, Some(fault))).err());
        let panic = panic.unwrap_or_else(|| panic!("{fault:?} was not found"));
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        assert!(message.unwrap().contains(complaint), "{fault:?} gave {message:?}");
    }
}
