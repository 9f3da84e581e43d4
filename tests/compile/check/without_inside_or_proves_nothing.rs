use clutch::prelude::*;

#[derive(Component)]
struct A(u32);

#[derive(Component)]
struct B;

#[derive(Component)]
struct C;

#[system]
fn step(_one: Query<&mut A, Or<(Without<B>, With<C>)>>, _other: Query<&A, With<B>>) {}

fn main() {}
