//! Rooms as scopes: each sees and changes only what it holds. It prints:
//!
//! ```text
//! hall: ["hall", "cat", "mouse"]
//! cellar: ["cellar", "barrel"]
//! the cellar's trap can take the mouse: false
//! the hall's trap can take the mouse: true
//! skipped, because the mouse had left: 1
//! hall: ["hall", "cat"]
//! cellar: ["cellar", "barrel", "mouse"]
//! ```

use clutch::prelude::*;

fn main() -> Result<(), clutch::Error> {
    let mut world = World::new();
    let (hall, cellar) = (world.spawn("hall"), world.spawn("cellar"));
    let mouse = world.scope_mut(hall)?.spawn_batch(["cat", "mouse"])[1];
    world.scope_mut(cellar)?.spawn("barrel");
    describe(&world, [hall, cellar])?;

    world.root_scope().queue().link(mouse, cellar);
    println!("the cellar's trap can take the mouse: {}", world.scope(cellar)?.queue().despawn(mouse));
    println!("the hall's trap can take the mouse: {}", world.scope(hall)?.queue().despawn(mouse));
    println!("skipped, because the mouse had left: {}", world.apply()?.skipped());
    describe(&world, [hall, cellar])
}

fn describe(world: &World, rooms: [Entity; 2]) -> Result<(), clutch::Error> {
    for room in rooms {
        let names: Vec<_> = world.scope(room)?.query::<&&str>().into_iter().collect();
        println!("{}: {names:?}", names[0]);
    }
    Ok(())
}
