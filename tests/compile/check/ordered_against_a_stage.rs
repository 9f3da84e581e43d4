use clutch::prelude::*;

#[system]
fn steer() {}

fn main() {
    let _ = Schedule::new(Update, steer.after(PreUpdate));
}
