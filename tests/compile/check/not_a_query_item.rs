use clutch::prelude::*;

#[derive(Component)]
struct A(u32);

#[system]
fn step(_all: Query<A>) {}

fn main() {}
