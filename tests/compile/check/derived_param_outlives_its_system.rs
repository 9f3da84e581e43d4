#![forbid(unsafe_code)]
use clutch::prelude::*;

#[derive(Resource)]
struct Score(u32);

#[derive(SystemParam)]
struct WrittenOut(ResMut<'static, Score>);

type Forever = Query<'static, &'static mut String>;

#[derive(SystemParam)]
struct BehindAnAlias<'a>(Commands<'a>, Forever);

trait Pick {
    type Param;
}

impl Pick for Score {
    type Param = Local<'static, u32>;
}

#[derive(SystemParam)]
struct BehindAnAssociatedType(<Score as Pick>::Param);

fn main() {}
