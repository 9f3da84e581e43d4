use clutch::conditions::in_state;
use clutch::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(States, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Phase {
    Lobby,
    Playing { level: u8 },
}

#[system]
fn greet() {}

fn main() {
    World::new().add_state(Phase::Lobby);
    let _ = Schedule::new(OnEnter(Phase::Lobby), greet.run_if(in_state(Phase::Lobby)));
}
