use clutch::prelude::*;

#[derive(Component)]
#[component(sparse)]
struct S;

fn main() {
    World::new().query::<&S>().chunks().count();
}
