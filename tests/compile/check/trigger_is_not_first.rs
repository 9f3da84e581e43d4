use clutch::prelude::*;

#[derive(Event)]
struct Hit;

#[system]
fn hurt(_commands: Commands, _hit: On<Hit>) {}

fn main() {}
