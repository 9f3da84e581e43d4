//! `despawn_all`, `insert_all`, `remove_all` and `shrink_to_fit`. The model has them in small worlds.

use clutch_tests::for_each_seed;
use clutch_tests::token::{self, Token, catch_fault, set_fuse};

use crate::*;

#[derive(Component, Clone, Default, Serialize)]
#[component(tracked)]
struct Owned(Token);

#[system]
fn watch(
    changed: Query<Entity, Or<(Changed<Health>, Added<Owned>)>>,
    mut removed: (Removed<Health>, Removed<Owned>),
    log: &mut Log,
) {
    log.add(Vec::from_iter(changed.iter().chain(removed.0.read()).chain(removed.1.read())));
}

/// Makes one change to all of the first world, and to each match in the second.
fn change<F: QueryFilter + 'static>([all, each]: &mut [World; 2], choice: u32) {
    fn insert<F: QueryFilter + 'static>(
        all: &mut World,
        each: &mut World,
        matches: &[Entity],
        bundle: impl Bundle + Clone,
    ) {
        matches.iter().for_each(|&entity| each.insert(entity, bundle.clone()).unwrap());
        all.insert_all::<F, _>(bundle);
    }
    fn remove<F: QueryFilter + 'static, C: Component>(all: &mut World, each: &mut World, matches: &[Entity]) {
        matches.iter().for_each(|&entity| _ = each.remove::<C>(entity).unwrap());
        all.remove_all::<F, C>();
    }
    let matches = Vec::from_iter(each.query::<Entity>().filtered::<F>());
    match choice % 8 {
        0 => insert::<F>(all, each, &matches, B(choice)),
        1 => insert::<F>(all, each, &matches, (Health(choice), Owned::default())),
        2 => insert::<F>(all, each, &matches, (A(choice), Health(choice))),
        3 => insert::<F>(all, each, &matches, Sparse(choice)),
        4 => remove::<F, B>(all, each, &matches),
        5 => remove::<F, Health>(all, each, &matches),
        6 => remove::<F, Owned>(all, each, &matches),
        _ => {
            matches.iter().for_each(|&entity| _ = each.despawn(entity));
            all.despawn_all::<F>();
        }
    }
}

#[test]
fn the_outcome_is_that_of_one_by_one_through_rollbacks_and_shrinking() {
    for_each_seed(6, |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut worlds = [(); 2].map(|()| world_with([Schedule::new(Update, watch)]));
        let mut snapshots = worlds.each_mut().map(|world| world.snapshot().unwrap());
        for _ in 0..60 {
            let (choice, count) =
                (rng.u32(..1000), many(if rng.bool() { rng.u32(..300) } else { rng.u32(4000..6000) }));
            match rng.u8(..12) {
                _ if worlds[0].len() < 100 => worlds.iter_mut().for_each(|world| {
                    world.spawn_batch((0..count).map(|number| (A(number), Health(number))));
                }),
                0 => worlds.iter_mut().for_each(|world| _ = world.spawn_batch((0..count / 9).map(B))),
                1 => worlds.iter_mut().for_each(tick),
                2 => snapshots = worlds.each_mut().map(|world| world.snapshot().unwrap()),
                3 => worlds.iter_mut().zip(&snapshots).for_each(|(world, old)| world.restore(old).unwrap()),
                4 => worlds[0].shrink_to_fit(),
                5..8 => change::<With<A>>(&mut worlds, choice),
                8..11 => change::<Or<(With<B>, Without<Owned>)>>(&mut worlds, choice),
                _ => change::<(With<Sparse>, Without<B>)>(&mut worlds, choice),
            }
            let [all, each] = &mut worlds;
            assert_eq!((all.checksum().unwrap(), take_log(all)), (each.checksum().unwrap(), take_log(each)));
            assert!(each.query::<(Entity, &A)>().iter().all(|(entity, a)| all.get(entity) == Ok(a)));
        }
        drop((worlds, snapshots));
        assert_eq!(token::alive(), 0);
    });
}

#[test]
fn a_clone_that_panics_changes_nothing_and_a_drop_that_does_finishes() {
    let mut world = World::new();
    world.spawn_batch((0..3).map(A));
    world.spawn((A(3), B(3)));
    let before = world.checksum().unwrap();
    set_fuse(Some(2));
    assert!(catch_fault(|| world.insert_all::<(), _>(Owned::default())).is_none());
    assert_eq!((world.checksum().unwrap(), token::alive()), (before, 0));
    for change in [World::remove_all::<(), Owned>, World::despawn_all::<()>] {
        world.insert_all::<(), _>(Owned::default());
        set_fuse(Some(1));
        assert!(catch_fault(|| change(&mut world)).is_none());
        assert_eq!((world.query::<&Owned>().count(), token::alive()), (0, 0));
    }
}

#[test]
fn a_queue_keeps_transient_and_simulation_types_apart() {
    #[system]
    fn by_sprite(commands: Commands) {
        commands.despawn_all::<With<Sprite>>();
    }
    #[system]
    fn draw(commands: Commands) {
        commands.insert_all::<Without<Sprite>, _>(Sprite(1));
        commands.remove_all::<(), A>();
    }
    let mut world = world_with([Schedule::new("draw", draw).transient(), Schedule::new(Update, by_sprite)]);
    let entity = world.spawn(A(0));
    assert_refused(world.run_stage("draw"), &["remove_all", "transient"]);
    assert_refused(world.tick(&TickInput::new()), &["despawn_all", "its filter names a transient"]);
    assert_eq!((world.get(entity), world.get(entity)), (Ok(&A(0)), Ok(&Sprite(1))));
}
