use clutch::prelude::*;

#[derive(Component)]
struct Health(u32);

impl Tracked for Health {}

fn main() {}
