use clutch::prelude::*;

struct Score;

#[system]
fn step(_score: Res<Score>) {}

fn main() {}
