use clutch::prelude::*;

#[derive(Component)]
#[component(tracked)]
struct T;

fn main() {
    World::new().query::<&T>().filtered::<Changed<T>>().count();
}
