//! What the checksum covers, and how values fold.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::*;

#[test]
fn each_thing_that_it_covers_moves_it() {
    #[system]
    fn count(mut runs: Local<u8>) {
        *runs += 1;
    }
    #[system]
    fn read(_: EventReader<Ping>, _: Removed<Health>, _: Query<(), Changed<Health>>) {}
    fn sessions(world: &mut World, slots: &[u32]) {
        let mut input = TickInput::new();
        slots.iter().for_each(|&slot| input.join(SessionId::new(slot)));
        world.tick(&input).unwrap();
    }
    type Change = fn(&mut World, [Entity; 3]);
    let changes: [(&str, Change); 20] = [
        ("nothing", |_, _| ()),
        ("a table value", |world, [a, ..]| world.get_mut::<A>(a).unwrap().0 = 9),
        ("a sparse value", |world, [a, ..]| world.get_mut::<Sparse>(a).unwrap().0 = 9),
        ("a marker", |world, [a, ..]| world.insert(a, "").unwrap()),
        ("row order", |world, [a, ..]| world.remove::<A>(a).and_then(|_| world.insert(a, A(0))).unwrap()),
        ("sparse order", |world, [a, ..]| {
            world.remove::<Sparse>(a).and_then(|_| world.insert(a, Sparse(0))).unwrap()
        }),
        ("a resource", |world, _| world.insert_resource(Score(0))),
        ("a resource's value", |world, _| world.insert_resource(Score(1))),
        ("a local", |world, _| world.run_stage("count").unwrap()),
        ("an unread event", |world, _| world.send(Ping(0))),
        ("an unread event's value", |world, _| world.send(Ping(1))),
        ("an unread change", |world, [a, ..]| _ = world.get_mut::<Health>(a)),
        ("link order", |world, [a, b, c]| [b, c].into_iter().for_each(|child| world.link(child, a).unwrap())),
        ("another link order", |world, [a, b, c]| {
            [c, b].into_iter().for_each(|child| world.link(child, a).unwrap())
        }),
        ("the tick", |world, _| sessions(world, &[])),
        ("a session", |world, _| sessions(world, &[0])),
        ("another session", |world, _| sessions(world, &[1])),
        ("a reservation", |world, _| _ = world.reserve_entity()),
        ("the free list", |world, _| {
            [(); 2].map(|()| world.spawn(())).into_iter().for_each(|entity| world.despawn(entity).unwrap())
        }),
        ("its order", |world, _| {
            [(); 2]
                .map(|()| world.spawn(()))
                .into_iter()
                .rev()
                .for_each(|entity| world.despawn(entity).unwrap())
        }),
    ];
    let mut seen = BTreeMap::new();
    for (what, change) in changes {
        let mut world = world_with([Schedule::new("count", count), Schedule::new("read", read)]);
        let entities = [(); 3].map(|()| world.spawn((A(0), Sparse(0), Health(0))));
        world.run_stage("read").unwrap();
        let (before, _cached) = (world.snapshot().unwrap(), world.checksum().unwrap());
        change(&mut world, entities);
        assert_eq!(seen.insert(world.checksum().unwrap(), what), None, "{what}");
        assert_eq!(
            before.diff(&world.snapshot().unwrap()).is_empty(),
            what == "nothing",
            "the diff of {what}"
        );
    }
}

fn checksum_of<T: Clone + Serialize + serde::de::DeserializeOwned + Send + Sync + 'static>(value: T) -> u64 {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(serde)]
    struct Holder<T>(T);
    let mut world = World::new();
    world.spawn_batch([Holder(value.clone()), Holder(value)]);
    world.checksum().unwrap()
}

#[test]
fn hash_maps_and_sets_fold_alike_in_any_order_and_ordered_ones_do_not() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Flat {
        #[serde(flatten)]
        rest: HashMap<String, u8>,
    }
    let map = || (0..50).map(|number| (number.to_string(), number)).collect::<HashMap<_, u8>>();
    let all = || (map(), vec![map().into_values().collect::<HashSet<_>>()], Flat { rest: map() });
    assert_eq!(checksum_of(all()), checksum_of(all()));
    assert_ne!(checksum_of(HashMap::from([(1, 2), (3, 4)])), checksum_of(HashMap::from([(1, 4), (3, 2)])));
    assert_ne!(checksum_of(vec![1, 2]), checksum_of(vec![2, 1]));
    assert_ne!(
        checksum_of(indexmap::IndexMap::from([(1, 0), (2, 0)])),
        checksum_of(indexmap::IndexMap::from([(2, 0), (1, 0)]))
    );
    assert_ne!(checksum_of(indexmap::IndexSet::from([1, 2])), checksum_of(indexmap::IndexSet::from([2, 1])));
}

#[test]
fn values_fold_as_the_bytes_that_the_manual_gives() {
    #[derive(Clone, Serialize, Deserialize)]
    enum Shape {
        Dot,
        Line { length: u8 },
    }
    let xxh3 = twox_hash::XxHash3_64::oneshot;
    assert_eq!(checksum_of((f32::NAN, -f64::NAN)), checksum_of([0xff_u8; 12]));
    assert_ne!(checksum_of(0.0), checksum_of(-0.0));
    assert_eq!(
        checksum_of((true, 258_u16, 'a', 1_usize)),
        checksum_of(*b"\x01\x02\x01a\0\0\0\x01\0\0\0\0\0\0\0")
    );
    assert_eq!(
        checksum_of((Some(7_u8), None::<u8>, Shape::Dot, Shape::Line { length: 9 })),
        checksum_of(*b"\x01\x07\0\0\0\0\0\x01\0\0\0\x09")
    );
    assert_eq!(
        checksum_of((String::from("hi"), BTreeMap::from([(1_u8, 2_u8)]))),
        checksum_of((2_u64, *b"hi", 1_u64, [1_u8, 2]))
    );
    assert_eq!(
        checksum_of(HashMap::from([(1_u8, 2_u8), (3, 4)])),
        checksum_of((2_u64, xxh3(&[1, 2]).wrapping_add(xxh3(&[3, 4]))))
    );
}

#[test]
fn rows_of_differing_lengths_all_count() {
    #[derive(Component, Serialize)]
    struct Maybe(Option<u16>);
    let sums =
        [[Some(1), None], [Some(1), Some(0)], [None, Some(1)], [None, Some(2)], [None, None]].map(|values| {
            let mut world = World::new();
            world.spawn_batch(values.map(Maybe));
            world.checksum().unwrap()
        });
    assert_eq!(HashSet::from(sums).len(), 5);
}

#[test]
fn what_cannot_be_covered_is_named_with_its_fix() {
    #[derive(Component)]
    struct Marker;
    #[derive(Default)]
    struct Scratch;
    #[system]
    fn keep(_: Local<Scratch>) {}
    #[system]
    fn nest(_: (Local<u8>,)) {}
    let mut world = World::new();
    let bullet = world.spawn((A(0), Marker));
    assert_refused(world.checksum(), &["Marker", "`Serialize`", "transient"]);
    assert_refused(world.snapshot(), &["Marker", "`Clone`"]);
    assert_refused(world.save(Vec::new()), &["Marker"]);
    world.root_scope().queue().despawn(bullet);
    assert_refused(world.checksum(), &["world.apply()"]);
    assert_refused(world.snapshot(), &["world.apply()"]);
    world.apply().unwrap();
    world.checksum().expect("a type with no values needs nothing");
    assert_refused(world_with([Schedule::new(Update, keep)]).snapshot(), &["Scratch", "`keep`"]);
    assert_refused(world_with([Schedule::new(Update, nest)]).snapshot(), &["a parameter of its own"]);
}

#[test]
fn a_shared_name_is_an_error_until_one_type_is_renamed() {
    mod foreign {
        #[derive(clutch::Component, serde::Serialize)]
        pub struct A;
    }
    let mut world = World::new();
    world.spawn((A(0), foreign::A));
    assert_refused(world.checksum(), &["behaviour::A", "foreign::A", "rename"]);
    world.rename::<foreign::A>("foreign A");
    world.checksum().unwrap();
}

#[test]
fn glam_vectors_work_with_checksum_diff_and_save() {
    #[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
    struct Transform {
        position: glam::Vec3A,
        rotation: glam::Quat,
    }
    let (mut world, mut later) = (World::new(), World::new());
    let entity = world.spawn(Transform { position: glam::Vec3A::ONE, rotation: glam::Quat::IDENTITY });
    let (before, checksum) = (world.snapshot().unwrap(), world.checksum().unwrap());
    world.get_mut::<Transform>(entity).unwrap().position.y = 2.5;
    assert_ne!(world.checksum().unwrap(), checksum);
    assert_eq!(
        before.diff(&world.snapshot().unwrap()).to_string(),
        "entity 0v1, Transform.position.1: 1.0 != 2.5"
    );
    later.register_component::<Transform>();
    assert!(later.load(&saved(&mut world)[..]).unwrap().exact());
    assert_eq!(later.get::<Transform>(entity), world.get(entity));
}
