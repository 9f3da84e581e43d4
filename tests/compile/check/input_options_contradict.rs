use clutch::prelude::*;

#[derive(Input, Clone)]
#[input(per_tick = 4, latest_per_session)]
struct Steer;

fn main() {}
