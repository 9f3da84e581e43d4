use clutch::prelude::*;

#[derive(Relation)]
struct Likes(u32);

#[system]
fn step(_read: Relations<Likes>, _write: RelationsMut<Likes>) {}

fn main() {}
