use clutch::prelude::*;

#[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[component(indexed)]
struct Tile(u32);

#[system]
fn step(_find: Lookup<Tile>, _move: Query<&mut Tile>) {}

fn main() {}
