use clutch::prelude::*;

#[derive(Stage)]
#[stage(after = Update, before = Init)]
struct Physics;

fn main() {}
