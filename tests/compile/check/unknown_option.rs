use clutch::prelude::*;

#[derive(Component)]
#[component(spares)]
struct A;

fn main() {
    World::new().spawn(A);
}
