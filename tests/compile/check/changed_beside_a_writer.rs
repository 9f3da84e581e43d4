use clutch::prelude::*;

#[derive(Component)]
#[component(tracked)]
struct T;

#[system]
fn step(_writer: Query<&mut T>, _watcher: Query<Entity, Changed<T>>) {}

fn main() {}
