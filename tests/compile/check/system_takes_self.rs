use clutch::prelude::*;

struct Game;

impl Game {
    #[system]
    fn step(&self) {}
}

fn main() {}
