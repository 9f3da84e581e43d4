//! Rolling back and running again, with transient components on the entities that come and go.

use clutch_tests::for_each_seed;
use clutch_tests::token::{self, Token, catch_fault, fault_point, set_fuse};

use crate::*;

#[derive(Component)]
#[component(transient, tracked)]
struct Mesh(u32, #[expect(dead_code)] Token);

fn mesh(number: u32) -> Mesh {
    Mesh(number, Token::default())
}

fn meshes(world: &World) -> Vec<(Entity, u32)> {
    let mut all =
        Vec::from_iter(world.query::<(Entity, &Mesh)>().iter().map(|(entity, mesh)| (entity, mesh.0)));
    all.sort();
    all
}

/// A world whose "draw" stage logs the entities that have lost their `Mesh`, and then their `Health`.
fn drawn_world() -> World {
    #[system]
    fn draw(mut meshes: Removed<Mesh>, mut healths: Removed<Health>, log: &mut Log) {
        let indices =
            |entities: &mut dyn Iterator<Item = Entity>| Vec::from_iter(entities.map(Entity::index));
        log.add((indices(&mut meshes.read()), indices(&mut healths.read())));
    }
    world_with([Schedule::new("draw", draw).transient()])
}

fn drawn(world: &mut World) -> String {
    world.run_stage("draw").unwrap();
    take_log(world)
}

#[test]
fn an_entity_keeps_its_transient_components_only_if_it_comes_back_as_it_was() {
    let mut world = drawn_world();
    let old = world.spawn((A(0), mesh(0)));
    let snapshot = world.snapshot().unwrap();
    let [same, other_table, fewer_sparse, more_sparse, gone] =
        [1, 2, 3, 4, 5].map(|number| world.spawn((Health(0), mesh(number))));
    [same, fewer_sparse].into_iter().for_each(|entity| world.insert(entity, Sparse(0)).unwrap());

    let spawned = world.resimulate(&snapshot, |world| {
        world.insert(old, B(0))?;
        Ok([
            world.spawn((Health(9), Sparse(9))),
            world.spawn((Health(0), B(0))),
            world.spawn(Health(0)),
            world.spawn((Health(0), Sparse(0))),
        ])
    });
    assert_eq!(spawned.unwrap(), [same, other_table, fewer_sparse, more_sparse]);
    assert!(!world.contains(gone));
    assert_eq!((meshes(&world), token::alive()), (vec![(old, 0), (same, 1)], 2));
    assert_eq!(drawn(&mut world), "([5, 4, 3, 2], [5])");
}

#[test]
fn a_value_that_is_inserted_meanwhile_wins() {
    let mut world = drawn_world();
    let snapshot = world.snapshot().unwrap();
    let entities = [1, 2].map(|number| world.spawn((A(0), mesh(number), Sprite(number))));
    world
        .resimulate(&snapshot, |world| Ok([world.spawn((A(0), mesh(7))), world.spawn((B(0), mesh(8)))]))
        .unwrap();
    assert_eq!((meshes(&world), token::alive()), (vec![(entities[0], 7), (entities[1], 8)], 2));
    assert!(world.query::<(Entity, &Sprite)>().iter().eq([(entities[0], &Sprite(1))]));
    assert_eq!(drawn(&mut world), "([], [])");
}

#[test]
fn transient_systems_sit_it_out_and_then_miss_no_event() {
    #[system]
    fn send(mut pings: EventWriter<Ping>, tick: Tick) {
        pings.send(Ping(tick.get() as u32));
    }
    #[system]
    fn hear(mut pings: EventReader<Ping>, log: &mut Log) {
        log.add(Vec::from_iter(pings.read().map(|ping| ping.0)));
    }
    let mut world = world_with([Schedule::new(Update, send), Schedule::new(Update, hear).transient()]);
    let snapshot = world.snapshot().unwrap();
    world.resimulate(&snapshot, |world| (0..3).try_for_each(|_| world.tick(&TickInput::new()))).unwrap();
    assert_eq!(take_log(&mut world), "");
    tick(&mut world);
    assert_eq!(take_log(&mut world), "[0, 1, 2, 3]");
}

#[test]
fn it_settles_after_an_error_a_panic_and_a_refusal() {
    let mut world = drawn_world();
    let snapshot = world.snapshot().unwrap();
    let kept = [1, 2].map(|number| world.spawn((A(0), mesh(number))))[0];
    let failed = world.resimulate(&snapshot, |world| {
        let _ = world.spawn(A(0));
        world.run_stage("unknown")
    });
    assert_refused(failed, &["unknown"]);
    assert_eq!(drawn(&mut world), "([1], [])");

    set_fuse(Some(0));
    let panicked =
        catch_fault(|| world.resimulate(&snapshot, |world| Ok((world.spawn(A(0)), fault_point()))));
    assert!(panicked.is_none());
    assert_refused(world.resimulate(&Snapshot::default(), |_| Ok(())), &["empty"]);
    assert_eq!((meshes(&world), drawn(&mut world)), (vec![(kept, 1)], "([], [])".into()));
}

#[test]
fn only_the_outermost_one_settles() {
    let mut world = drawn_world();
    let snapshot = world.snapshot().unwrap();
    let entity = world.spawn((A(0), mesh(1)));
    let again = |world: &mut World| {
        world.resimulate(&snapshot, |world| Ok(world.spawn(B(0))))?;
        world.restore(&snapshot).map(|()| world.spawn(A(0)))
    };
    assert_eq!(world.resimulate(&snapshot, again).unwrap(), entity);
    assert_eq!((meshes(&world), drawn(&mut world)), (vec![(entity, 1)], "([], [])".into()));
}

/// With the right guess a rollback must be invisible, in worlds of several blocks.
#[test]
fn running_the_same_ticks_again_changes_nothing() {
    fn play(world: &mut World, seed: u64) {
        let (mut rng, entities) = (fastrand::Rng::with_seed(seed), Vec::from_iter(world.query::<Entity>()));
        for entity in entities {
            match rng.u32(..40) {
                0 => world.despawn(entity).unwrap(),
                1 => world.insert(entity, Sparse(1)).unwrap(),
                2 => world.insert(entity, B(1)).unwrap(),
                _ => {}
            }
        }
        world.spawn_batch((0..rng.u32(..200)).map(Health));
    }
    for_each_seed(3, |seed| {
        let (mut world, mut ring) = (drawn_world(), Vec::new());
        for tick in 0..20 {
            ring.push(world.snapshot().unwrap());
            play(&mut world, seed << 8 | tick);
            let bare = Vec::from_iter(world.query::<Entity>().filtered::<Without<Mesh>>());
            bare.into_iter()
                .for_each(|entity| world.insert(entity, mesh(entity.index() + tick as u32)).unwrap());
            drawn(&mut world);

            let (before, from) = ((meshes(&world), world.checksum().unwrap()), tick.saturating_sub(4));
            let again = |world: &mut World| {
                (from..=tick).for_each(|tick| play(world, seed << 8 | tick));
                Ok(())
            };
            world.resimulate(&ring[from as usize], again).unwrap();
            assert_eq!((meshes(&world), world.checksum().unwrap()), before);
            assert!(drawn(&mut world).starts_with("([], ") && token::alive() == world.len());
        }
    });
}
