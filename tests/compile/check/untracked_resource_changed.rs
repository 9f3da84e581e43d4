use clutch::conditions::resource_changed;
use clutch::prelude::*;

#[derive(Resource)]
struct Score(u32);

fn main() {
    let _ = resource_changed::<Score>();
}
