use clutch::prelude::*;

#[derive(Component)]
struct A(u32);

#[system]
fn step(_movers: Query<&mut A>, _targets: Query<&A>) {}

fn main() {}
