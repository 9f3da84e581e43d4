use clutch::prelude::*;

#[derive(Component)]
struct A(u32);

#[derive(Component)]
struct B;

#[system]
fn step(_one: Query<(&mut A, Option<&B>)>, _other: Query<&A, Without<B>>) {}

fn main() {}
