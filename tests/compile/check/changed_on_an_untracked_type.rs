use clutch::prelude::*;

#[derive(Component)]
struct A(u32);

#[system]
fn step(_changed: Query<Entity, Changed<A>>) {}

fn main() {}
