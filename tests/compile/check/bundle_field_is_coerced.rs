#![forbid(unsafe_code)]
use clutch::prelude::*;

struct Trap;

impl std::ops::Deref for Trap {
    type Target = str;

    fn deref(&self) -> &str {
        panic!("in the middle of a row")
    }
}

macro_rules! pick {
    (Self) => { &'static Trap };
    ($other:ident) => { &'static str };
}

#[derive(Bundle)]
struct Named(pick!(Self));

fn main() {}
