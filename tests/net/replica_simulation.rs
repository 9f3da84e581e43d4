//! The seeded simulation of replicas. `.ci/run` runs hundreds of seeds more, optimised.

use std::time::Duration;

use clutch_tests::for_each_seed;
use clutch_tests::net::replication::simulation::{Fault, run};

const TROUBLE: Duration = Duration::from_secs(6);

#[test]
fn the_promises_hold_through_all_trouble() {
    for_each_seed(2, |seed| _ = run(seed, TROUBLE, None));
}

#[test]
fn one_seed_gives_one_run() {
    let seen = run(1, TROUBLE, None);
    assert!(
        seen.whole * seen.partial * seen.bells > 0 && seen.edges * seen.secrets > 0 && seen.moves > 0,
        "{seen:?}"
    );
    assert_eq!(run(1, TROUBLE, None), seen);
}

#[test]
fn each_planted_fault_is_found() {
    for (fault, seed, complaint) in [
        (Fault::Leak, 0, "is not the view"),
        (Fault::LeakUnseen, 0, "a hidden value was sent"),
        (Fault::Tamper, 4, "is half-updated"),
        (Fault::LoseEvents, 0, "an event did not come once"),
        (Fault::Starve, 1, "has starved"),
    ] {
        let panic = std::panic::catch_unwind(|| run(seed, TROUBLE, Some(fault))).expect_err(complaint);
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        assert!(message.unwrap().contains(complaint), "{fault:?} gave {message:?}");
    }
}
