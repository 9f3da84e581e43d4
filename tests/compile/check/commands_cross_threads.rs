use clutch::prelude::*;

#[system]
fn step(commands: Commands, mut all: Query<Entity>) {
    all.par_for_each(|entity| _ = commands.despawn(entity));
}

fn main() {}
