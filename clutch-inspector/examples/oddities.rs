//! What the browser tests look at. `oddities ADDRESS` runs a game with awkward values, and `oddities ADDRESS TICKS`
//! shows a tape of it that stops verifying in its last tick but five.

#[path = "../tests/inspector/game.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod game;

use std::time::Duration;

use clutch::TickInput;
use clutch_inspector::{Inspector, Timeline};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let mut inspector = Inspector::serve(arguments.next().ok_or("usage: oddities ADDRESS [TICKS]")?)?;
    if let Some(ticks) = arguments.next().map(|ticks| ticks.parse::<u64>()).transpose()? {
        inspector.open(Timeline::new(game::record(ticks, ticks.checked_sub(5))?, game::new_setup)?)?;
    }
    println!("inspect at {}", inspector.allow_edits().url());
    let (mut world, _) = game::new_game()?;
    loop {
        inspector.poll(&mut world);
        // It stops short of the goblin's adventures.
        if world.current_tick() < 9 {
            world.tick(&TickInput::new())?;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}
