use clutch::prelude::*;

#[system]
fn step(_tick: Tick, _world: (ScopeMut,)) {}

fn main() {}
