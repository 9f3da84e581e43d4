use clutch::prelude::*;

#[system]
async fn step() {}

fn main() {
    World::new().run_system(step).unwrap();
}
