use clutch::prelude::*;

#[derive(Component)]
struct A(u32);

fn main() {
    World::new().query_mut::<(&mut A, &A)>().count();
}
