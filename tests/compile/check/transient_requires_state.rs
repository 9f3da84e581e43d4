use clutch::prelude::*;

#[derive(Component, Default)]
struct Position;

#[derive(Component)]
#[component(transient, requires(Position))]
struct Sprite;

fn main() {}
