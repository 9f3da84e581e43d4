//! What the tests of clutch-net share.

pub mod fuzzing;
pub mod game;
pub mod raw;
pub mod referee;
pub mod replication;
pub mod rig;
pub mod simulation;
