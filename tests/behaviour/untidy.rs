//! Large worlds in which writes are scattered and tables come and go. Their caches must never show.

use clutch_tests::idle::spawn_in_tables;

use crate::*;

#[derive(Component, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[component(tracked, indexed)]
struct Name(String);

#[derive(Relation, Clone, Serialize)]
struct Likes(String);

/// A few writes and changes of every kind, each to a random entity.
fn scatter(world: &mut World, rng: &mut fastrand::Rng) {
    let entities = Vec::from_iter(world.query::<Entity>());
    for _ in 0..rng.usize(..12) {
        let ([entity, other], number) =
            ([(); 2].map(|()| entities[rng.usize(..entities.len())]), rng.u32(..));
        let name = Name(number.to_string());
        match rng.u8(..13) {
            0 => _ = world.get_mut(entity).map(|a| *a = A(number)),
            1 => _ = world.query_mut::<&mut Name>().get_mut(entity).map(|old| *old = name),
            2 => _ = world.query_mut::<Mut<Health>>().get_mut(entity).map(|mut health| health.0 = number),
            3 => _ = world.insert(entity, (name, Sparse(number))),
            4 => _ = world.insert(entity, B(number)),
            5 => _ = world.remove::<B>(entity),
            6 => _ = world.remove::<Sparse>(entity),
            7 => _ = world.despawn(entity),
            8 => _ = world.spawn((A(number), Health(number), name)),
            9 => _ = world.relate(entity, Likes(name.0), other),
            10 => _ = world.link(entity, other),
            11 => world.query_mut::<(&mut A, &Sparse)>().iter_mut().take(3).for_each(|(a, _)| a.0 = number),
            _ => world.relations_mut::<Likes>().for_each(|(source, likes, _)| {
                if source.index() % 64 == number % 64 {
                    likes.0.push('!');
                }
            }),
        }
    }
}

#[test]
fn snapshots_restores_and_indexes_miss_no_scattered_write() {
    #[system]
    fn watch(_: Query<(), (Changed<Health>, Added<Name>)>) {}
    let new_world = || world_with([Schedule::new(Update, watch)]);
    for seed in 0..4 {
        println!("seed {seed}");
        let (mut world, mut rng) = (new_world(), fastrand::Rng::with_seed(seed));
        let all = world.spawn_batch((0..700).map(|at| (A(at), Health(at), Name(at.to_string()), Sparse(at))));
        all.windows(2)
            .step_by(2)
            .for_each(|pair| world.relate(pair[0], Likes(String::new()), pair[1]).unwrap());
        // With one slot, the snapshot is brought up to date where it is.
        let mut ring = vec![(world.snapshot().unwrap(), world.checksum().unwrap()); 1 + 2 * seed as usize];
        for _ in 0..many(100) {
            scatter(&mut world, &mut rng);
            let slot = rng.usize(..ring.len());
            let (snapshot, checksum) = &mut ring[slot];
            match rng.u8(..8) {
                0..3 => {
                    *checksum = world.checksum().unwrap();
                    world.snapshot_into(snapshot).unwrap();
                    let mut copy = new_world();
                    assert_eq!(copy.restore(snapshot).and_then(|()| copy.checksum()).unwrap(), *checksum);
                    // The copy's snapshot shares nothing, so a diff can skip nothing.
                    let (own, whole, other) = (&ring[slot].0, copy.snapshot().unwrap(), &ring[0].0);
                    assert_eq!(own.diff(other).to_string(), whole.diff(other).to_string());
                }
                3 => assert_eq!(world.restore(snapshot).and_then(|()| world.checksum()).unwrap(), *checksum),
                4 => tick(&mut world),
                _ => {
                    let named = Vec::from_iter(
                        world.query::<(Entity, &Name)>().iter().map(|(entity, name)| (entity, name.clone())),
                    );
                    assert!(named.iter().all(|(entity, name)| world.get(*entity) == Ok(name)));
                    let names = world.lookup::<Name>();
                    assert!(named.iter().all(|(entity, name)| names.first(name) == Some(*entity)));
                }
            }
        }
    }
}

#[test]
fn a_system_finds_every_table_in_order_however_long_it_has_sat_out() {
    #[system]
    fn list(all: Query<Entity, Without<B>>, some: Query<(Entity, &A), With<B>>, log: &mut Log) {
        log.add((Vec::from_iter(&all), Vec::from_iter(&some)));
    }
    let new_world = || world_with([Schedule::new("list", list)]);
    let listed = |world: &mut World| world.run_stage("list").map(|()| take_log(world)).unwrap();
    let (mut world, mut rng) = (new_world(), fastrand::Rng::with_seed(1));
    for round in 0..many(120) {
        // Most of these go again at once, which takes their tables off the list.
        let (tables, kept) = (rng.u32(..300), rng.f32().powi(4));
        let spawned = spawn_in_tables(&mut world, tables, A);
        spawned.iter().filter(|_| rng.u8(..40) == 0).for_each(|&entity| world.insert(entity, B(0)).unwrap());
        let entities = Vec::from_iter(world.query::<Entity>());
        entities.into_iter().filter(|_| rng.f32() > kept).for_each(|entity| world.despawn(entity).unwrap());
        if round % 50 == 49 {
            world.shrink_to_fit();
        }
        if rng.bool() {
            let mut fresh = new_world();
            fresh.restore(&world.snapshot().unwrap()).unwrap();
            assert_eq!(listed(&mut world), listed(&mut fresh), "round {round}");
        }
    }
}

/// An overflow would abort the test.
#[test]
fn a_large_component_needs_little_stack_even_in_a_debug_build() {
    #[derive(Component)]
    struct Chunk([u8; 64 << 10]);
    #[derive(Bundle)]
    struct Terrain(A, Chunk);
    const CHUNK: Chunk = Chunk([7; _]);
    let ways: [fn(&mut World, Entity); 5] = [
        |world, _| _ = world.spawn((A(0), CHUNK)),
        |world, _| _ = world.spawn(Terrain(A(0), CHUNK)),
        |world, entity| world.insert(entity, CHUNK).unwrap(),
        |world, _| _ = world.root_scope().queue().spawn((A(0), CHUNK)),
        |world, entity| _ = world.root_scope().queue().insert(entity, CHUNK),
    ];
    for way in ways {
        let thread = std::thread::Builder::new().stack_size(448 << 10).spawn(move || {
            let mut world = World::new();
            let entity = world.spawn(A(0));
            way(&mut world, entity);
            world.apply().unwrap();
            world.query::<&Chunk>().single().unwrap().0.iter().all(|&byte| byte == 7)
        });
        assert!(thread.unwrap().join().unwrap());
    }
}
