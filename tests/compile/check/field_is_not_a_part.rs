use clutch::prelude::*;

#[derive(Bundle)]
struct Kit(u8);

#[derive(QueryData)]
struct Item(u16);

#[derive(SystemParam)]
struct Group(u32);

fn main() {}
