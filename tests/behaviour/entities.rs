//! Handles, bundles, components and resources.

use crate::*;

#[test]
fn handles_are_small_and_round_trip() {
    assert_eq!([size_of::<Entity>(), size_of::<Option<Entity>>()], [8, 8]);
    let entity = World::new().spawn(());
    assert_eq!(Entity::from_bits(entity.to_bits()), Some(entity));
    assert_eq!(Entity::from_bits(7), None);
}

#[test]
fn dead_and_foreign_handles_are_named_and_change_nothing() {
    let (mut world, mut other) = (World::new(), World::new());
    let (dead, alive) = (world.spawn(A(0)), world.spawn(A(1)));
    world.despawn(dead).unwrap();
    let (foreign, before) = (other.spawn_batch([A(0); 9])[8], world.checksum().unwrap());
    for entity in [dead, foreign] {
        let words = [&*entity.to_string(), "not alive"];
        assert_refused(world.despawn(entity), &words);
        assert_refused(world.insert(entity, B(1)), &words);
        assert_refused(world.remove::<A>(entity), &words);
        assert_refused(world.get_mut::<A>(entity), &words);
        assert_refused(world.link(entity, alive), &words);
        assert_refused(world.query::<&A>().get(entity), &words);
    }
    assert_refused(world.get::<B>(alive), &["1v1", "::B`"]);
    assert_eq!(world.remove::<B>(alive), Ok(None));
    assert_eq!(world.checksum().unwrap(), before);
}

#[test]
fn a_slot_keeps_its_handles_apart_past_sixteen_bits_of_generation() {
    let mut world = World::new();
    let (first, mut last) = (world.spawn(A(0)), None);
    world.despawn(first).unwrap();
    for number in 0..many(66_000) {
        let entity = world.spawn(A(number));
        assert_eq!((entity.index(), world.get(entity)), (0, Ok(&A(number))));
        assert!(!world.contains(first) && last.replace(entity).is_none_or(|last| !world.contains(last)));
        world.despawn(entity).unwrap();
    }
}

#[test]
fn a_reserved_handle_is_not_alive_and_is_spent_once_released() {
    let mut world = World::new();
    let reserved = world.reserve_entity();
    assert_refused(world.insert(reserved, A(0)), &["reserved"]);
    assert_ne!(world.spawn(()), reserved);
    assert_eq!((world.len(), world.release(reserved), world.release(reserved)), (1, true, false));
    let next = world.spawn(());
    assert!(next.index() == reserved.index() && next != reserved);
}

#[derive(Component)]
struct Slot<const N: usize>(usize);

#[test]
fn bundles_nest_and_have_any_length() {
    #[derive(Bundle)]
    struct Kit(A, (Sparse, &'static str));
    macro_rules! slots {
        ($($n:literal)*) => { bundle![$(Slot::<$n>($n)),*] };
    }
    let mut world = World::new();
    let entity = world
        .spawn((Kit(A(1), (Sparse(2), "kit")), slots!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20)));
    assert_eq!((world.get::<Slot<20>>(entity).unwrap().0, world.get(entity)), (20, Ok(&"kit")));
    assert_eq!(world.get(entity), Ok(&Sparse(2)));
}

#[test]
fn a_generic_type_twice_in_nested_bundles_is_refused_before_any_change() {
    let mut world = World::new();
    let entity = world.spawn(A(0));
    assert_says(panic_of(|| world.spawn((Slot::<1>(0), (B(0), Slot::<1>(0))))), &["Slot<1>", "twice"]);
    assert_says(panic_of(|| world.insert(entity, ((Slot::<1>(0),), (B(0), Slot::<1>(0))))), &["twice"]);
    assert_eq!((world.len(), world.get::<B>(entity).is_ok(), world.spawn(()).index()), (1, false, 1));
}

#[test]
fn zero_sized_and_over_aligned_values_are_aligned_in_columns_and_commands() {
    #[derive(Component, Clone)]
    #[repr(align(4096))]
    struct Page(u8);
    #[derive(Component, Clone)]
    #[repr(align(256))]
    struct Nothing;
    impl Command for Page {
        fn apply(self, mut scope: ScopeMut<'_>) -> Result<(), clutch::Error> {
            assert!(std::ptr::from_ref(&self).is_aligned());
            scope.spawn((self, Nothing));
            Ok(())
        }
    }
    let mut world = World::new();
    for number in 0..9 {
        let commands = world.root_scope().queue();
        commands.insert(commands.spawn((Page(number), Nothing)), "odd");
        commands.push(Page(number));
    }
    world.apply().unwrap();
    let snapshot = world.snapshot().unwrap();
    world.restore(&snapshot.clone()).unwrap();
    let query = world.query::<(&Page, &Nothing)>();
    assert!(
        query.iter().all(|(page, nothing)| std::ptr::from_ref(page).is_aligned()
            && std::ptr::from_ref(nothing).is_aligned())
    );
    assert_eq!(query.iter().map(|(page, _)| page.0).sum::<u8>(), 72);
}

#[test]
fn values_of_every_size_survive_moving_between_tables() {
    #[derive(Component, Debug, PartialEq)]
    struct Bytes<const N: usize>([u8; N]);
    fn check<const N: usize>() {
        let (mut world, value) =
            (World::new(), |seed: usize| Bytes::<N>(std::array::from_fn(|at| (seed * 131 + at) as u8)));
        let entities = world.spawn_batch((0..3).map(value));
        world.insert(entities[0], A(0)).unwrap();
        entities
            .iter()
            .enumerate()
            .for_each(|(seed, &entity)| assert_eq!(world.get(entity), Ok(&value(seed))));
    }
    macro_rules! sizes {
        ($($n:literal)*) => { $(check::<$n>();)* };
    }
    sizes!(0 1 3 4 7 8 9 16 17 31 32 33 64 65 300);
}

#[test]
fn resources_are_inserted_replaced_and_removed() {
    let mut world = World::new();
    assert!(matches!(world.resource::<Score>(), Err(clutch::Error::ResourceNotFound { .. })));
    world.insert_resource(Score(1));
    world.insert_resource(Score(2));
    world.resource_mut::<Score>().unwrap().0 += 1;
    assert_eq!((world.remove_resource(), world.remove_resource::<Score>()), (Some(Score(3)), None));
    let error = world.resource_mut::<Score>().unwrap_err();
    assert_says(format!("{error:?}"), &["ResourceNotFound: the resource", "Score", "insert_resource"]);
}

#[test]
fn a_world_prints_readably_and_crosses_threads() {
    let mut world = World::new();
    let entity = world.spawn((B(2), Sparse(3), A(1)));
    world.insert_resource(Score(0));
    let world = std::thread::spawn(|| world).join().unwrap();
    assert_eq!(
        format!("{world:?}"),
        "World { tick: 0, entities: 1, storage: {(A, B): 1, (Sparse): 1}, resources: (Score), systems: 0 }"
    );
    assert_eq!(format!("{:?}", world.inspect(entity).unwrap()), "0v1 [A(1), B(2), Sparse(3)]");
}

#[test]
fn the_types_that_threads_share_can_be_shared() {
    fn shared<T: Send + Sync>() {}
    fn error<E: std::error::Error + Send + Sync + Into<clutch::Error> + 'static>() {}
    let _ = (
        shared::<Snapshot>,
        shared::<Inbox>,
        shared::<TickInput>,
        shared::<WorldHasher>,
        shared::<Tape>,
        shared::<Session>,
    );
    let _ = (
        shared::<Query<&mut A>>,
        shared::<CommandBatch<Fire>>,
        error::<ApplyError>,
        error::<SendError<Fire>>,
        error::<FileError>,
    );
    assert!(size_of::<clutch::Error>() <= 80, "errors are returned by value on hot paths");
}
