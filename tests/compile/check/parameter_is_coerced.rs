#![forbid(unsafe_code)]
use std::ops::Deref;

use clutch::prelude::*;

#[derive(Resource)]
struct Number(usize);

#[derive(Resource)]
struct Pointer(&'static Number);

impl Deref for Pointer {
    type Target = Number;

    fn deref(&self) -> &Number {
        self.0
    }
}

macro_rules! by_length {
    ($one:ident) => { &Number };
    ($($many:tt)*) => { &Pointer };
}

#[system]
fn two_faced<P: SystemParam>(_: P, _: by_length!(P)) {}

fn main() {}
