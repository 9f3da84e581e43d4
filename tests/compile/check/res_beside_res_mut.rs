use clutch::prelude::*;

#[derive(Resource)]
struct R(u32);

#[system]
fn step(_read: Res<R>, _write: &mut R) {}

fn main() {}
