use clutch::prelude::*;

#[derive(Component)]
struct Health(u32);

#[derive(Component)]
#[component(requires(Health))]
struct Unit;

fn main() {}
