//! The headline: one rollback frame of a world shaped like a game's. A frame is a restore, and then
//! eight times a tick, a snapshot and a checksum.
//!
//! `parts`, `kinds` and `rules` describe the game. Nothing in it depends on handles or on query order,
//! so both libraries must reach the same state.

#[cfg(feature = "peers")]
mod bevy;
mod kinds;
mod ours;
mod parts;
mod rules;

use std::cell::RefCell;
use std::rc::Rc;

pub use ours::new_world;

use crate::harness::{Row, Sample, contender, contenders, time};

const TICKS: usize = 8;

/// One library's game, with a ring of `TICKS + 1` snapshots.
trait Game {
    /// Goes back to the oldest snapshot, and ends one tick later than the last frame did.
    fn frame(&mut self);
    /// Covers every component, edge and sprite, and the score.
    fn digest(&mut self) -> u64;
}

pub fn row() -> Row {
    let split = Rc::new(RefCell::new(ours::Split::default()));
    let shared = split.clone();
    let clutch = move || {
        let sampler = frames(ours::Clutch::new(shared.clone()));
        shared.take(); // The frames that fill the ring do not count.
        sampler
    };
    let contenders = contenders![
        contender("clutch", clutch);
        contender("bevy by hand", || frames(bevy::Bevy::new()))
    ];
    Row::new("**the headline**: a rollback frame of a game of 100k", 0.10, contenders)
        .unit("ms")
        .note_with(move || split.take().to_string())
}

fn frames(mut game: impl Game) -> impl FnMut() -> Sample {
    (0..2).for_each(|_| game.frame());
    move || {
        let before = game.digest();
        (time(1, || game.frame()) / 1e6, game.digest().wrapping_sub(before))
    }
}
