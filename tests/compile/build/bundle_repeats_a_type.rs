use clutch::prelude::*;

#[derive(Component)]
struct A(u32);

#[derive(Component)]
struct B;

fn main() {
    World::new().spawn(bundle![A(0), (B, A(1))]);
}
