use clutch::prelude::*;

#[derive(Bundle)]
struct Kit(&'static str);

impl Drop for Kit {
    fn drop(&mut self) {}
}

fn main() {}
