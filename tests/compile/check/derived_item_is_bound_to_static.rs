#![forbid(unsafe_code)]
use clutch::prelude::*;

#[derive(Component)]
struct Label(String);

#[derive(QueryData)]
struct Bounded<'a: 'static>(&'a mut Label);

fn main() {}
