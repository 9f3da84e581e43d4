use clutch::prelude::*;

#[derive(Resource)]
struct R(u32);

#[system]
fn step(_forever: &'static R) {}

fn main() {}
