//! `Hash64` and `WorldHasher`.

use std::hash::{Hash, Hasher};

use clutch_tests::for_each_seed;
use clutch_tests::model::digests::Stream;

use crate::*;

fn hash(fold: impl FnOnce(&mut Hash64)) -> u64 {
    let mut hash = Hash64::new();
    fold(&mut hash);
    hash.finish()
}

#[test]
fn hash64_is_the_hash_of_its_little_endian_bytes() {
    for_each_seed(200, |seed| {
        let (mut rng, mut hash, mut bytes) = (fastrand::Rng::with_seed(seed), Hash64::new(), Vec::new());
        for _ in 0..rng.usize(..12) {
            macro_rules! one_of {
                ($($ty:ident)*) => {
                    let folds: &[fn(u128, &mut Hash64, &mut Vec<u8>)] = &[$(|value, hash, bytes| {
                        hash.$ty(value as $ty);
                        bytes.extend((value as $ty).to_le_bytes());
                    }),*];
                    folds[rng.usize(..folds.len())](rng.u128(..), &mut hash, &mut bytes);
                };
            }
            one_of!(u8 u16 u32 u64 u128 i8 i16 i32 i64 i128 f32 f64);
        }
        assert_eq!([hash.finish(), self::hash(|hash| hash.write(&bytes))], [Stream(bytes).hash(); 2]);
    });
}

#[test]
fn hash64_is_pinned_and_unambiguous() {
    assert_eq!(
        [hash(|_| ()), hash(|hash| hash.str("clutch"))],
        [9_089_205_949_411_343_203, 12_560_208_393_185_205_441]
    );
    assert_eq!(hash(|hash| (7_usize, -7_isize).hash(hash)), hash(|hash| (7_u64, -7_i64).hash(hash)));
    assert_ne!(hash(|hash| hash.f32(0.0)), hash(|hash| hash.f32(-0.0)));
    assert_ne!(hash(|hash| hash.u8(0)), hash(|hash| hash.u16(0)));
    assert_ne!(
        hash(|hash| ["a", ""].into_iter().for_each(|text| hash.str(text))),
        hash(|hash| ["", "a"].into_iter().for_each(|text| hash.str(text)))
    );
}

#[test]
fn the_digest_ignores_history_and_the_order_of_registration() {
    let (mut direct, mut winding) = (World::new(), World::new());
    direct.spawn_batch([(A(1), B(1)), (A(2), B(2))]);
    let [a, b, extra] = winding.spawn_batch([A(1), A(2), A(3)])[..] else { unreachable!() };
    winding.despawn(extra).unwrap();
    [(b, 2), (a, 1)]
        .into_iter()
        .for_each(|(entity, number)| winding.insert(entity, (B(number), Sparse(0))).unwrap());
    let (mut one, mut other) = (WorldHasher::new(), WorldHasher::default());
    one.register_hashed::<A>().register_hashed::<B>();
    other.register::<B>(|b, hash| hash.u32(b.0)).register_hashed::<A>();
    assert_eq!(one.hash(&direct), other.clone().hash(&winding));
    assert_ne!(direct.checksum().unwrap(), winding.checksum().unwrap());
}

#[test]
fn whatever_is_registered_moves_the_digest() {
    let mut hasher = WorldHasher::new();
    hasher
        .register_hashed::<A>()
        .register_hashed::<B>()
        .register_hashed_resource::<Score>()
        .register_hierarchy();
    let changes: [fn(&mut World, [Entity; 3]); 8] = [
        |_, _| (),
        |world, [a, b, _]| {
            world.query_mut::<&mut A>().get_many_mut([a, b]).map(|[a, b]| std::mem::swap(a, b)).unwrap()
        },
        |world, [a, b, _]| [a, b].into_iter().for_each(|entity| world.insert(entity, B(5)).unwrap()),
        |world, [a, ..]| world.remove::<A>(a).and_then(|_| world.insert(a, B(0))).unwrap(),
        |world, _| world.insert_resource(Score(0)),
        |world, _| _ = world.spawn(()),
        |world, [a, b, c]| [b, c].into_iter().for_each(|child| world.link(child, a).unwrap()),
        |world, [a, b, c]| [c, b].into_iter().for_each(|child| world.link(child, a).unwrap()),
    ];
    let digests = changes.map(|change| {
        let mut world = World::new();
        let entities = [0, 1, 2].map(|number| world.spawn(A(number)));
        change(&mut world, entities);
        hasher.hash(&world)
    });
    assert_eq!(std::collections::BTreeSet::from(digests).len(), digests.len());
}

#[test]
fn without_handles_only_the_grouping_and_the_shape_count() {
    #[derive(Component)]
    struct Target(Entity);
    let mut hasher = WorldHasher::new();
    hasher
        .register_hashed::<A>()
        .register_hashed::<B>()
        .register::<Target>(|target, hash| hash.entity(target.0));
    hasher.register_hierarchy().ignore_handles();
    let digest = |offset: usize, [first, second]: [u32; 2], linked: bool| {
        let mut world = World::new();
        world.spawn_batch(vec![(); offset]).into_iter().for_each(|entity| world.despawn(entity).unwrap());
        let parent = world.spawn((A(1), B(first)));
        let child = world.spawn((A(2), B(second), Target(parent)));
        linked.then(|| world.link(child, parent));
        hasher.hash(&world)
    };
    assert_eq!(digest(0, [1, 2], true), digest(5, [1, 2], true));
    assert_ne!(digest(0, [1, 2], true), digest(0, [2, 1], true));
    assert_ne!(digest(0, [1, 2], true), digest(0, [1, 2], false));
}
