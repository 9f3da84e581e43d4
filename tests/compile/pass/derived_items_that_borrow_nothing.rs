use clutch::prelude::*;

#[derive(Component)]
struct Label;

#[derive(QueryData)]
struct Plain(Entity, Has<Label>);

#[derive(QueryData)]
struct Nothing;

#[derive(QueryData)]
struct Converted<D: QueryData + for<'w> From<D::Item<'w>>>(D);

#[derive(QueryData)]
struct Named<'a>(&'a &'static str);

fn main() {
    let mut world = World::new();
    let entity = world.spawn((Label, "name"));
    let (plain, Nothing, converted, named) =
        world.query_mut::<(Plain, Nothing, Converted<Has<Label>>, Named)>().into_iter().next().unwrap();
    assert_eq!((plain.0, *plain.1, *converted.0, *named.0), (entity, true, true, "name"));
}
