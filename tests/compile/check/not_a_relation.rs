use clutch::prelude::*;

#[derive(Component)]
struct Likes;

#[system]
fn step(_likes: Relations<Likes>) {}

fn main() {}
