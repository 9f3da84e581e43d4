use clutch::prelude::*;

#[derive(Event)]
struct Hit;

#[system]
fn hurt(_hit: On<Hit>, _scope: ScopeMut) {}

fn main() {}
