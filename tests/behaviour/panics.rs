//! User code that panics or lies. `model` injects a panic at every point; these pin the outcomes.

use clutch_tests::token::{self, Token, catch_fault, fault_point, set_fuse};

use crate::*;

#[derive(Component, Resource, Event, Clone, Default, Serialize)]
struct Bomb(Token);

#[derive(Component, Clone, Default)]
#[component(sparse)]
struct SparseBomb(#[expect(dead_code)] Token);

impl Command for Bomb {
    fn apply(self, scope: ScopeMut<'_>) -> Result<(), clutch::Error> {
        scope.queue().spawn(Bomb::default());
        Ok(())
    }
}

#[track_caller]
fn explode<R>(after: u64, work: impl FnOnce() -> R) {
    set_fuse(Some(after));
    assert!(catch_fault(work).is_none(), "it should have reached the fault");
}

#[test]
fn a_panicking_drop_finishes_the_overwrite_or_despawn() {
    let mut world = World::new();
    let [a, b] = [0, 1].map(|number| world.spawn((Bomb::default(), SparseBomb::default(), A(number))));
    explode(0, || world.insert(a, (Bomb::default(), SparseBomb::default(), B(7))));
    assert_eq!((token::alive(), world.get(a)), (4, Ok(&B(7))));
    explode(0, || world.despawn(a));
    assert_eq!((token::alive(), world.len(), world.get(b)), (2, 1, Ok(&A(1))));
    world.insert_resource(Bomb::default());
    explode(0, || world.insert_resource(Bomb::default()));
    (0..3).for_each(|_| world.send(Bomb::default()));
    explode(1, || tick(&mut world));
    assert_eq!(token::alive(), 3);
    explode(1, || drop(world));
    assert_eq!(token::alive(), 0);
}

#[test]
fn a_batch_whose_iterator_panics_or_lies_leaves_whole_entities() {
    struct Liar(std::ops::Range<u32>, usize);
    impl Iterator for Liar {
        type Item = (A, Bomb);
        fn next(&mut self) -> Option<Self::Item> {
            fault_point();
            Some((A(self.0.next()?), Bomb::default()))
        }
        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.1, Some(self.1))
        }
    }
    let mut world = World::new();
    for hint in [0, 3, if cfg!(miri) { 999 } else { usize::MAX }] {
        assert_eq!(world.spawn_batch(Liar(0..20, hint)).len(), 20);
    }
    explode(5, || world.spawn_batch(Liar(0..20, 20)));
    assert_eq!([world.len(), world.query::<(&A, &Bomb)>().iter().count(), token::alive()], [65; 3]);
}

#[test]
fn after_a_command_panics_the_rest_are_dropped_and_never_run() {
    let mut world = World::new();
    let commands = world.root_scope().queue();
    commands.spawn(A(0));
    commands.push(Bomb::default());
    let never = commands.spawn(Bomb::default());
    explode(0, || world.apply());
    world.apply().unwrap();
    assert_eq!((world.len(), token::alive(), world.release(never)), (1, 0, false));
}

#[test]
fn a_panicking_clone_leaves_the_world_unchanged_and_the_snapshot_usable() {
    let mut world = World::new();
    let entities = world.spawn_batch((0..3).map(|number| (A(number), Bomb::default())));
    let mut snapshot = world.snapshot().unwrap();
    world.despawn(entities[0]).unwrap();
    let before = world.checksum().unwrap();
    explode(1, || world.restore(&snapshot));
    assert_eq!(world.checksum().unwrap(), before);
    explode(1, || world.snapshot_into(&mut snapshot));
    assert_refused(world.restore(&snapshot), &["cut short"]);
    world.snapshot_into(&mut snapshot).unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(world.checksum().unwrap(), before);
}

#[test]
fn a_snapshot_that_a_panic_cut_short_keeps_no_ghosts() {
    #[derive(Component, Clone)]
    #[component(clone)]
    struct Late<const N: usize>;
    macro_rules! spawn {
        ($world:ident; $($n:literal)*) => { [$($world.spawn(Late::<$n>)),*] };
    }
    let mut world = World::new();
    let (bomb, ghosts) = (world.spawn(Bomb::default()), spawn!(world; 0 1 2 3 4 5 6 7 8 9 10 11));
    let mut snapshot = world.snapshot().unwrap();
    world.get_mut::<Bomb>(bomb).unwrap();
    explode(0, || world.snapshot_into(&mut snapshot));
    ghosts.into_iter().for_each(|ghost| world.despawn(ghost).unwrap());
    world.snapshot_into(&mut snapshot).unwrap();
    spawn!(world; 0 1 2 3);
    world.restore(&snapshot).unwrap();
    assert!(world.query::<Entity>().iter().eq([bomb]));
}

#[test]
fn a_serialize_that_fails_or_panics_is_not_remembered() {
    #[derive(Component)]
    struct Moody(u8);
    impl Serialize for Moody {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            fault_point();
            if self.0 == 0 {
                Err(serde::ser::Error::custom("not today"))
            } else {
                serializer.serialize_u8(self.0)
            }
        }
    }
    let (mut world, mut calm) = (World::new(), World::new());
    let entity = world.spawn(Moody(0));
    calm.spawn(Moody(1));
    (0..2).for_each(|_| assert_refused(world.checksum(), &["Moody", "not today"]));
    world.get_mut::<Moody>(entity).unwrap().0 = 1;
    explode(0, || world.checksum());
    assert_eq!(world.checksum().unwrap(), calm.checksum().unwrap());
}
