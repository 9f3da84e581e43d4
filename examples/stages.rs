//! Stages of your own: attached to a built-in one, or named by a string and run by hand. It prints:
//!
//! ```text
//! tick 0: think
//! tick 0: collide
//! tick 0: tidy
//! tick 1: think
//! tick 1: tidy
//! draw
//! ```

use clutch::prelude::*;

#[derive(Stage)]
#[stage(after = Update)]
struct Physics;

#[system]
fn think(tick: Tick) {
    println!("tick {}: think", tick.get());
}

#[system]
fn on_even_ticks(tick: Tick) -> bool {
    tick.get().is_multiple_of(2)
}

#[system]
fn collide(tick: Tick) {
    println!("tick {}: collide", tick.get());
}

#[system]
fn tidy(tick: Tick) {
    println!("tick {}: tidy", tick.get());
}

#[system]
fn draw() {
    println!("draw");
}

fn main() -> Result<(), clutch::Error> {
    let mut world = World::new();
    world.add_schedule(Schedule::new(PostUpdate, tidy))?;
    world.add_schedule(Schedule::new(Physics, collide.run_if(on_even_ticks)))?;
    world.add_schedule(Schedule::new(Update, think))?;
    world.add_schedule(Schedule::new("render", draw).transient())?;
    for _ in 0..2 {
        world.tick(&TickInput::new())?;
    }
    world.run_stage("render")
}
