use clutch::prelude::*;

#[derive(Component, Clone)]
#[component(indexed)]
struct Tile(f32);

fn main() {}
