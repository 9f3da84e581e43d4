use clutch::prelude::*;

#[derive(Bundle)]
enum Kit {}

fn main() {}
