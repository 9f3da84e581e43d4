use clutch::prelude::*;

#[derive(Clone)]
struct Wave(u32);

#[system]
fn spawner(#[arg] wave: Wave, commands: Commands) {
    commands.spawn_batch((0..wave.0).map(|_| "goblin"));
}

fn main() {
    let _ = Schedule::new(Update, spawner(Wave(30)));
}
