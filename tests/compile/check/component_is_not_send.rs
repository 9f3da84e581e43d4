use clutch::prelude::*;

#[derive(Component)]
struct Shared(std::sync::MutexGuard<'static, u8>);

fn main() {}
