//! What the unsafe code relies on, and the auto traits that it could take away unnoticed.

use std::cell::Cell;
use std::panic::catch_unwind;

use clutch::prelude::*;

use crate::{A, Sprite};

#[test]
fn a_snapshot_can_be_moved_into_catch_unwind() {
    let snapshot = World::new().snapshot().unwrap();
    assert_eq!(catch_unwind(move || snapshot.tick()).unwrap(), 0);
}

/// One world knows that the `Local` is `Copy`, and so stages no clone of it. The other knows only that
/// it is `Clone`. A panic in the midst of the change would leave a sprite on a dead entity.
#[test]
fn a_restore_never_clones_a_local_that_it_knows_to_be_copy() {
    thread_local!(static BROKEN: Cell<bool> = const { Cell::new(false) });

    #[derive(Copy, Default)]
    struct Fragile;

    #[allow(clippy::non_canonical_clone_impl)]
    impl Clone for Fragile {
        fn clone(&self) -> Self {
            assert!(!BROKEN.get(), "cloned");
            Self
        }
    }

    let snapshot = {
        #[system]
        fn keep<T: Clone + Default + Send + Sync + 'static>(_kept: Local<T>) {}

        let mut other = World::new();
        other.add_schedule(Schedule::new(Update, keep::<Fragile>)).unwrap();
        other.snapshot().unwrap()
    };

    #[system]
    fn keep(_kept: Local<Fragile>) {}

    let mut world = World::new();
    world.add_schedule(Schedule::new(Update, keep)).unwrap();
    world.spawn_batch((0..4).map(|number| (A(number), Sprite(number))));

    BROKEN.set(true);
    world.restore(&snapshot).unwrap();
    assert_eq!((world.len(), world.query::<&Sprite>().count()), (0, 0));
}

#[test]
fn a_condition_that_slips_past_the_macro_cannot_take_the_world_in_an_observer() {
    // `output!()` is `bool` in the signature. In the macro's checks, its own const hides this one.
    const __CLUTCH_PARAMS: &[u8] = &[];
    struct Count<const N: usize>;
    trait Pick {
        type Output;
    }
    impl Pick for Count<0> {
        type Output = bool;
    }
    impl Pick for Count<1> {
        type Output = ();
    }
    macro_rules! output {
        () => {
            <Count<{ __CLUTCH_PARAMS.len() }> as Pick>::Output
        };
    }
    #[system]
    fn condition(mut world: ScopeMut) -> output!() {
        world.remove_all::<(), A>();
    }
    #[system]
    fn watch(_: OnDiscard<A>) {}
    crate::assert_refused(World::new().add_observer(watch.run_if(condition)), &["condition", "ScopeMut"]);
}
