use clutch::prelude::*;

#[system]
fn spawner(commands: Commands, #[arg] count: u32) {
    commands.spawn_batch((0..count).map(|_| "goblin"));
}

fn main() {
    let _ = Schedule::new(Update, spawner(30));
}
