use clutch::prelude::*;

#[derive(Component)]
struct A(u32);

#[system]
fn step(mut set: ParamSet<(Query<&mut A>, Query<&mut A>)>) {
    let _both = (set.p0(), set.p1());
}

fn main() {}
