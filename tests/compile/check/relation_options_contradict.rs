use clutch::prelude::*;

#[derive(Relation)]
#[relation(symmetric, acyclic)]
struct Allied;

fn main() {}
