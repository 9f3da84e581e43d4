use clutch::prelude::*;

#[derive(Component)]
struct A(u32);

#[system]
fn step<C: Component>(_write: Query<&mut C>, _read: Query<&A>) {}

fn main() {
    World::new().run_system(step::<A>).unwrap();
}
