//! A physics engine as simulation state: a rapier2d world in one resource.
//!
//! `state.rs` is the part to copy. `main.rs` measures what it costs.

mod pile;
mod state;

pub use pile::{Kick, new_world, pile_of};
pub use state::{Physics, Workspace, step};

/// The code in the manual's page, as a doctest.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/physics.md")]
mod manual {}
