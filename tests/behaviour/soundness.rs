//! What the unsafe code relies on, and the auto traits that it could take away unnoticed.

use std::panic::catch_unwind;

use clutch::prelude::*;

#[test]
fn a_snapshot_can_be_moved_into_catch_unwind() {
    let snapshot = World::new().snapshot().unwrap();
    assert_eq!(catch_unwind(move || snapshot.tick()).unwrap(), 0);
}
