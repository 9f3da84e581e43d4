use clutch::prelude::*;

#[derive(Resource)]
struct R(u32);

#[derive(SystemParam)]
struct Group<'a> {
    score: ResMut<'a, R>,
}

#[system]
fn step(_group: Group, _score: Res<R>) {}

fn main() {}
