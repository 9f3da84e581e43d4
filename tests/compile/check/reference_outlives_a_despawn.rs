use clutch::prelude::*;

#[derive(Component)]
struct A(u32);

fn main() {
    let mut world = World::new();
    let entity = world.spawn(A(0));
    let a = world.get::<A>(entity).unwrap();
    world.despawn(entity).unwrap();
    println!("{}", a.0);
}
