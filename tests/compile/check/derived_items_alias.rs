use clutch::prelude::*;

#[derive(Component)]
struct A(u32);

#[derive(QueryData)]
struct Both<'a> {
    write: &'a mut A,
    read: &'a A,
}

fn main() {}
