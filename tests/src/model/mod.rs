//! A reference model of a world, made of maps and vectors, and a driver that puts random
//! operations through both it and clutch.
#![forbid(unsafe_code)]

mod compare;
pub mod digests;
mod driver;
mod edges;
mod game;
mod ops;
mod plain;
mod ties;

pub use driver::{Checkpoint, Driver};
pub use game::{Sprite, hasher, new_world};
pub use ops::{Change, Dice, Op};
pub use plain::Model;
