use clutch::prelude::*;

#[derive(Component)]
struct Health(u32);

#[system]
fn share(_boss: Single<&mut Health>, _others: Query<&Health>) {}

fn main() {}
