use clutch::prelude::*;

#[derive(Stage)]
enum Round {
    First,
    Later(u32),
}

fn main() {}
