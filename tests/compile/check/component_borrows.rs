use clutch::prelude::*;

#[derive(Component)]
struct Name<'a>(&'a str);

fn main() {}
