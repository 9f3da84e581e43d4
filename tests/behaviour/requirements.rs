//! Components that bring others along.

use clutch_tests::token::{self, Token, catch_fault, fault_point, set_fuse};

use crate::*;

numbers! {
    #[component(requires(A = A(1), Sparse = Sparse(1), Sprite))] Component Chassis;
    #[component(requires(Chassis, A = A(2), Health = Health(2)))] Component Unit;
    #[component(sparse, requires(A = A(3), Health = Health(3)))] Component Cursed;
}

fn values(world: &World, entity: Entity) -> [Option<u32>; 3] {
    let a = world.get::<A>(entity).ok().map(|a| a.0);
    [a, world.get::<Sparse>(entity).ok().map(|s| s.0), world.get::<Health>(entity).ok().map(|h| h.0)]
}

#[test]
fn every_way_of_spawning_and_inserting_adds_what_is_absent() {
    #[system]
    fn queued(commands: Commands, mut bare: Query<Entity, With<B>>) {
        commands.spawn(Unit(0));
        commands.spawn_batch([Unit(0); 2]);
        bare.par_for_each_with(&commands, |entity, commands| {
            commands.spawn(Unit(0));
            commands.insert(entity, Unit(0));
        });
    }
    let mut world = World::new();
    let (room, other) = (world.spawn(B(0)), world.spawn(()));
    world.spawn(Unit(0));
    world.spawn_batch([Unit(0); 300]);
    world.scope_mut(room).unwrap().spawn(Unit(0));
    world.insert(other, Unit(0)).unwrap();
    world.run_system(queued).unwrap();
    assert_eq!(world.query::<(&Unit, &Chassis, &Sprite)>().count(), world.len());
    assert!(world.query::<Entity>().iter().all(|entity| values(&world, entity) == [2, 1, 2].map(Some)));
}

#[test]
fn the_bundle_wins_then_the_nearest_then_the_first_listed() {
    let mut world = World::new();
    let spawned = [
        world.spawn((Chassis(0), Unit(0))),
        world.spawn((Unit(0), Chassis(0))),
        world.spawn((Unit(0), A(9), Sparse(9))),
        world.spawn((Cursed(0), Unit(0))),
    ];
    let expected = [[1, 1, 2], [2, 1, 2], [9, 9, 2], [3, 1, 3]];
    assert_eq!(spawned.map(|entity| values(&world, entity)), expected.map(|row| row.map(Some)));
}

#[test]
fn what_the_entity_has_is_kept_and_is_not_marked_as_changed() {
    #[system]
    fn watch(changed: Query<&Health, Changed<Health>>, log: &mut Log) {
        changed.iter().for_each(|health| log.add(health));
    }
    let mut world = world_with([Schedule::new(Update, watch)]);
    let (old, bare) = (world.spawn((A(7), Sparse(7), Health(7))), world.spawn(()));
    tick(&mut world);
    take_log(&mut world);
    world.insert(old, Unit(0)).and_then(|()| world.insert(bare, Cursed(0))).unwrap();
    tick(&mut world);
    assert_eq!([values(&world, old), values(&world, bare)], [[Some(7); 3], [Some(3), None, Some(3)]]);
    assert_eq!(take_log(&mut world), "Health(3)");
}

#[test]
fn all_is_in_place_before_any_hook_and_the_required_have_hooks_too() {
    let mut world = World::new();
    world.on_add::<Unit>(|scope, entity| scope.queue().send(Ping(scope.get::<Sparse>(entity).unwrap().0)));
    world.on_add::<Health>(|scope, entity| scope.queue().send(Ping(scope.get::<Health>(entity).unwrap().0)));
    world.spawn(Unit(0));
    world.apply().unwrap();
    assert!(world.events::<Ping>().eq(&[Ping(2), Ping(1)]));
}

#[test]
fn they_roll_back_and_a_load_adds_nothing() {
    let mut world = World::new();
    let entity = world.spawn(Unit(0));
    world.remove::<A>(entity).unwrap();
    let (snapshot, checksum, save) =
        (world.snapshot().unwrap(), world.checksum().unwrap(), saved(&mut world));
    world.insert(entity, Unit(1)).unwrap();
    assert_eq!(values(&world, entity)[0], Some(2));
    world.restore(&snapshot).unwrap();
    assert_eq!(world.checksum().unwrap(), checksum);
    world.load_exact(&save[..]).unwrap();
    assert_eq!(values(&world, entity), [None, Some(1), Some(2)]);
}

#[test]
fn a_cycle_is_refused_by_name_before_anything_changes() {
    numbers! {
        #[component(requires(Egg))] Component Hen;
        #[component(requires(A, Hen))] Component Egg;
    }
    let mut world = World::new();
    let (entity, before) = (world.spawn(B(0)), world.checksum().unwrap());
    assert_says(panic_of(|| world.spawn(Hen(0))), &["`Hen` -> `Egg` -> `Hen`"]);
    assert_says(panic_of(|| world.insert(entity, Egg(0))), &["`Egg` -> `Hen` -> `Egg`"]);
    assert_eq!(world.checksum().unwrap(), before);
}

#[test]
fn a_value_that_panics_leaves_the_entity_as_it_was() {
    #[derive(Component, Clone, Serialize)]
    struct Heavy(Token);
    #[derive(Component, Clone, Serialize)]
    #[component(sparse)]
    struct Light(Token);
    #[derive(Component, Clone, Serialize)]
    #[component(requires(Heavy = Heavy(risky()), Light = Light(risky()), A = A({ fault_point(); 0 })))]
    struct Cart;
    fn risky() -> Token {
        fault_point();
        Token::default()
    }
    let mut world = World::new();
    let (entity, before) = (world.spawn(B(0)), world.checksum().unwrap());
    for fuse in 0..3 {
        set_fuse(Some(fuse));
        assert!(catch_fault(|| world.spawn(Cart)).is_none());
        set_fuse(Some(fuse));
        assert!(catch_fault(|| world.insert(entity, Cart)).is_none());
        assert_eq!((world.checksum().unwrap(), token::alive()), (before, 0));
    }
    world.insert(entity, Cart).unwrap();
    assert_eq!((world.query::<(&Heavy, &Light, &A, &B)>().count(), token::alive()), (1, 2));
}
