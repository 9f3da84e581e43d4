use clutch::prelude::*;

#[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Tile(u32);

#[system]
fn step(_tiles: Lookup<Tile>) {}

fn main() {}
