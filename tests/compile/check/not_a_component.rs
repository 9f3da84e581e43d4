use clutch::prelude::*;

struct Plain;

fn main() {
    World::new().spawn((Plain, "name"));
}
