use clutch::prelude::*;

#[system]
fn step() {}

fn main() {
    let _ = step.run_if(step);
}
