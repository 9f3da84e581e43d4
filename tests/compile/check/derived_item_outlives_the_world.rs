#![forbid(unsafe_code)]
use clutch::prelude::*;

#[derive(Component)]
struct Label(String);

#[derive(QueryData)]
struct WrittenOut {
    label: &'static mut Label,
}

#[derive(QueryData)]
struct BesideABorrow<'a> {
    entity: Entity,
    name: &'a String,
    label: Option<&'static Label>,
}

type Forever = Mut<'static, Label>;

#[derive(QueryData)]
struct BehindAnAlias(Forever);

trait Pick {
    type Item;
}

impl Pick for Label {
    type Item = &'static Label;
}

#[derive(QueryData)]
struct BehindAnAssociatedType(<Label as Pick>::Item);

#[derive(QueryData)]
struct Sound<'a>(&'a mut Label);

#[derive(QueryData)]
struct Nested(Sound<'static>);

#[derive(QueryData)]
struct Converted<D: QueryData + From<D::Item<'static>>>(D);

#[derive(QueryData)]
struct Equated<D: QueryData<Item<'static> = D>>(D);

fn main() {}
