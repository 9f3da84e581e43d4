use clutch::prelude::*;

#[derive(Event)]
struct E;

#[system]
fn step(_read: EventReader<E>, _write: EventWriter<E>) {}

fn main() {}
