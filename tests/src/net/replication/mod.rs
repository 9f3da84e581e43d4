//! What the tests of replicas share.

pub mod picture;
pub mod realm;
pub mod rig;
pub mod simulation;
mod view_model;
