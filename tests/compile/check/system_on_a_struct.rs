use clutch::prelude::*;

#[system]
struct Step;

fn main() {}
