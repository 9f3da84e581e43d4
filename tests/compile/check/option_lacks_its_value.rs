use clutch::prelude::*;

#[derive(Resource)]
#[resource(name)]
struct R;

fn main() {}
