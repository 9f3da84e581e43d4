use clutch::prelude::*;

#[system]
fn count() -> u32 {
    0
}

fn main() {}
