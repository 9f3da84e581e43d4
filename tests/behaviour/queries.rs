//! What queries yield, and in what order.

use crate::*;

fn numbers<D: ReadOnlyQueryData>(query: Query<(&Health, D), impl QueryFilter>) -> Vec<u32> {
    query.iter().map(|(health, _)| health.0).collect()
}

#[test]
fn tables_go_by_sorted_stable_names_whatever_was_met_first() {
    #[derive(Component)]
    #[component(name = "0 first")]
    struct Zebra;
    let spawns: [fn(&mut World) -> Entity; 5] = [
        |world| world.spawn((Zebra, Health(0))),
        |world| world.spawn((B(0), Health(1), A(0))),
        |world| world.spawn((Health(2), A(0), Sparse(0))),
        |world| world.spawn((Health(3), B(0), Sprite(0))),
        |world| world.spawn(Health(4)),
    ];
    for order in [[0, 1, 2, 3, 4], [4, 3, 2, 1, 0], [2, 4, 0, 3, 1]] {
        let mut world = World::new();
        order.into_iter().for_each(|at| _ = spawns[at](&mut world));
        assert_eq!(numbers::<()>(world.query()), [0, 1, 2, 3, 4]);
        world.rename::<Zebra>("Zebra");
        assert_eq!(numbers::<()>(world.query()), [1, 2, 3, 4, 0]);
    }
}

#[test]
fn the_first_required_sparse_component_sets_the_order() {
    #[derive(Component)]
    #[component(sparse)]
    struct Other;
    let mut world = World::new();
    let entities = world.spawn_batch((0..3).map(Health));
    [2, 0, 1].into_iter().for_each(|at| world.insert(entities[at], Sparse(0)).unwrap());
    [1, 0].into_iter().for_each(|at| world.insert(entities[at], Other).unwrap());
    assert_eq!(numbers::<(&Sparse, &Other)>(world.query()), [0, 1]);
    assert_eq!(numbers::<(&Other, &Sparse)>(world.query()), [1, 0]);
    assert_eq!(numbers::<()>(world.query().filtered::<With<Sparse>>()), [2, 0, 1]);
    assert_eq!(numbers::<Option<&Sparse>>(world.query()), [0, 1, 2]);
    assert_eq!(numbers::<()>(world.query().filtered::<Or<(Without<Other>, With<A>)>>()), [2]);
}

#[test]
fn getters_refuse_what_does_not_match_or_would_alias() {
    let mut world = World::new();
    let (a, b, other) = (world.spawn(A(1)), world.spawn((A(2), B(0))), world.spawn(B(0)));
    let mut query = world.query_mut::<&mut A>();
    let [first, second] = query.get_many_mut([b, a]).unwrap();
    std::mem::swap(first, second);
    assert_eq!((query.get(a), query.count()), (Ok(&A(2)), 2));
    assert_eq!(query.get_many_mut([a, b, a]), Err(EntityAccessError::Duplicate(a)));
    assert_refused(query.get_mut(other), &["2v1", "does not match"]);
    assert_refused(query.single_mut(), &["several"]);
    assert_eq!(query.reborrow().filtered::<With<B>>().single_mut(), Ok(&mut A(1)));
    assert_refused(query.filtered::<With<Sparse>>().single(), &["none"]);
}

#[derive(Component)]
struct Generic<T>(T);

#[test]
fn aliasing_that_no_const_can_see_is_refused_at_every_entry() {
    #[system]
    fn items(_: Query<(&mut Generic<u8>, Option<&Generic<u8>>)>) {}
    #[system]
    fn branches(
        _: Query<&mut A, Or<(Without<Generic<u8>>, Without<Generic<i8>>)>>,
        _: Query<&A, With<Generic<u8>>>,
    ) {
    }
    #[system]
    fn disjoint(_: Query<(&mut A, &mut Generic<i8>), Without<Generic<u8>>>, _: Query<(&A, &Generic<u8>)>) {}
    let mut world = World::new();
    assert_says(panic_of(|| world.query_mut::<(&mut Generic<u8>, &Generic<u8>)>().count()), &["Generic<u8>"]);
    assert_refused(world.run_system(items), &["`items`", "Generic<u8>"]);
    assert_refused(
        world.add_schedule(Schedule::new(Update, (disjoint, branches))),
        &["`branches`", "ParamSet"],
    );
    assert_eq!(world.outline().to_string(), "", "nothing was added");
    world.run_system(disjoint).unwrap();
}

#[test]
fn chunks_are_whole_tables() {
    let mut world = World::new();
    world.spawn_batch((0..3).map(A));
    let last = world.spawn((A(3), B(7)));
    let mut query = world.query_mut::<(Entity, &mut A, Option<&B>, Has<B>)>();
    query.chunks_mut().for_each(|(_, values, ..)| values.reverse());
    let chunks: Vec<_> = query.chunks().collect();
    assert_eq!((chunks[0].1, chunks[0].2, chunks[0].3), (&[A(2), A(1), A(0)][..], None, false));
    assert_eq!(chunks[1..], [(&[last][..], &[A(3)][..], Some(&[B(7)][..]), true)]);
}

#[test]
fn derived_items_have_a_read_only_twin() {
    #[derive(QueryData)]
    struct Inner<'a>(&'a mut A, Has<Sparse>);
    #[derive(QueryData, Debug, PartialEq)]
    struct Reads<'a> {
        b: Option<&'a B>,
    }
    #[derive(QueryData)]
    struct Outer<'a> {
        inner: Inner<'a>,
        health: Mut<'a, Health>,
        reads: Reads<'a>,
    }
    let mut world = World::new();
    world.spawn((A(1), Health(1), Sparse(0)));
    let mut query = world.query_mut::<Outer>();
    query.for_each(|mut item| (item.inner.0.0, item.health.0) = (5, u32::from(*item.inner.1) + 5));
    let item = query.single().unwrap();
    assert_eq!(
        (item.inner.0, item.inner.1, item.health, item.reads),
        (&A(5), true, &Health(6), Reads { b: None })
    );
}

#[test]
fn an_iterator_can_be_stepped_cloned_and_then_folded() {
    let mut world = World::new();
    world.spawn_batch((0..600).map(A));
    world.spawn((A(600), B(0)));
    let mut query = world.query_mut::<&mut A>();
    let mut items = query.iter_mut();
    assert_eq!((items.nth(299), items.size_hint()), (Some(&mut A(299)), (301, Some(301))));
    assert_eq!(items.map(|a| a.0).sum::<u32>(), (300..=600).sum::<u32>());
    let mut items = query.iter();
    items.next();
    assert!(items.clone().eq(items));
}

#[test]
fn queries_follow_tables_that_empty_and_fill_again() {
    macro_rules! spawn_in {
        ($world:ident, $mask:ident; $($bit:literal)*) => {{
            let entity = $world.spawn(Health($mask));
            $(if $mask >> $bit & 1 == 1 { $world.insert(entity, Generic([0_u8; $bit])).unwrap() })*
            entity
        }};
    }
    let mut world = World::new();
    for _ in 0..2 {
        let entities: Vec<_> =
            (0..many(2048)).map(|mask| spawn_in!(world, mask; 0 1 2 3 4 5 6 7 8 9 10)).collect();
        assert_eq!(world.query::<&Health>().count(), entities.len());
        entities[1..].iter().for_each(|&entity| world.despawn(entity).unwrap());
        assert_eq!((numbers::<()>(world.query()), world.query::<&Health>().chunks().count()), (vec![0], 1));
        world.despawn(entities[0]).unwrap();
    }
}

#[test]
fn the_diehard_pattern_vanishes_at_generation_130() {
    #[derive(Component, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    struct Cell(i32, i32);
    #[system]
    fn live(commands: Commands, cells: Query<(Entity, &Cell)>) {
        let mut neighbours = std::collections::BTreeMap::<Cell, u8>::new();
        for (_, &Cell(x, y)) in &cells {
            (0..9)
                .filter(|&at| at != 4)
                .for_each(|at| *neighbours.entry(Cell(x + at % 3 - 1, y + at / 3 - 1)).or_default() += 1);
        }
        for (entity, cell) in &cells {
            if !matches!(neighbours.remove(cell), Some(2 | 3)) {
                commands.despawn(entity);
            }
        }
        commands.spawn_batch(neighbours.into_iter().filter(|&(_, count)| count == 3).map(|(cell, _)| cell));
    }
    let mut world = world_with([Schedule::new(Update, live)]);
    world.spawn_batch([(6, 0), (0, 1), (1, 1), (1, 2), (5, 2), (6, 2), (7, 2)].map(|(x, y)| Cell(x, y)));
    while !world.is_empty() && world.current_tick() < 200 {
        tick(&mut world);
    }
    assert_eq!(world.current_tick(), 130);
}
