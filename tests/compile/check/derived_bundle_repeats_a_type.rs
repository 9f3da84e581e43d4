use clutch::prelude::*;

#[derive(Component)]
struct A(u32);

#[derive(Component)]
struct B;

#[derive(Bundle)]
struct Kit(A, (B, A));

fn main() {}
