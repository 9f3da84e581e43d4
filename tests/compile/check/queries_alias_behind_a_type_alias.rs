use clutch::prelude::*;

#[derive(Component)]
struct A(u32);

type Movers<'a> = Query<'a, &'a mut A>;

#[system]
fn step(_targets: Query<&A>, _movers: Movers) {}

fn main() {}
