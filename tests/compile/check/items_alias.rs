use clutch::prelude::*;

#[derive(Component)]
struct A(u32);

#[system]
fn step(_both: Query<(&mut A, Option<&A>)>) {}

fn main() {}
