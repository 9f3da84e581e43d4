//! Units that all move, and players who hold a stick.

use clutch::prelude::*;
use serde::{Deserialize, Serialize};

use crate::components::{Position, Velocity, advance, pair};

#[derive(Input, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[input(latest_per_session)]
pub struct Stick(pub [f32; 2]);

/// The sum of all steering, so that a wrong guess shows.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub struct Wind(pub f32);

#[system]
fn step(sticks: CommandBatch<Stick>, mut wind: ResMut<Wind>, mut units: Query<(&mut Position, &Velocity)>) {
    wind.0 += sticks.iter().map(|stick| stick.value.0[0] + stick.value.0[1]).sum::<f32>();
    units.for_each(|(position, velocity)| advance(position, velocity));
}

pub fn new_world(units: usize) -> World {
    let mut world = World::new();
    world.insert_resource(Wind::default());
    world.spawn_batch((0..units).map(pair));
    world.add_schedule(Schedule::new(Update, step)).unwrap();
    world
}

/// How the players steer.
#[derive(Clone, Copy)]
pub enum Play {
    Steady,
    /// Each changes five times a second, and not in step with the others.
    Lively,
}

impl Play {
    pub fn stick(self, player: usize, frame: u64) -> Stick {
        let turn = match self {
            Self::Steady => 0,
            Self::Lively => (frame + 5 * player as u64) / 12,
        };
        let mut rng = fastrand::Rng::with_seed(turn << 8 | player as u64);
        Stick([rng.f32(), rng.f32()])
    }
}

pub fn input_of(sticks: impl IntoIterator<Item = Stick>, input: &mut TickInput, is_first: bool) {
    input.clear();
    for (session, stick) in (0..).map(SessionId::new).zip(sticks) {
        if is_first {
            input.join(session);
        }
        input.push(session, stick);
    }
}
