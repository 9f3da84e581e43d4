use clutch::prelude::*;

#[derive(Component)]
struct A(u32);

#[derive(Component)]
struct B;

#[system]
fn step(_all: Query<&A, &B>) {}

fn main() {}
