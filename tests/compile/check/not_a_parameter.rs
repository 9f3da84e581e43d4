use clutch::prelude::*;

#[system]
fn step(_count: u32) {}

fn main() {}
