use clutch::prelude::*;

#[derive(Component)]
struct A(u32);

#[system]
fn step(_set: ParamSet<(ScopeMut, Query<&A>)>) {}

fn main() {}
