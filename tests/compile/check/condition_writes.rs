use clutch::prelude::*;

#[derive(Resource)]
struct R(u32);

#[system]
fn ready(_score: ResMut<R>) -> bool {
    true
}

fn main() {}
