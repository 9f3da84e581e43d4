use clutch::prelude::*;

struct Physics;

fn main() {
    World::new().run_stage(Physics).unwrap();
}
