use clutch::prelude::*;

fn plain(_tick: Tick) {}

fn main() {
    let _ = Schedule::new(Update, plain);
}
