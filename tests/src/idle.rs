//! Worlds in which little happens, for the tests and benchmarks of what snapshots, restores and
//! checksums cost. Their values count how often they are cloned and encoded.

use std::cell::Cell;

use clutch::prelude::*;
use serde::{Serialize, Serializer};

thread_local! {
    static VISITS: Cell<Visits> = const { Cell::new(Visits { cloned: 0, encoded: 0 }) };
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Visits {
    pub cloned: usize,
    pub encoded: usize,
}

/// What `work` does to [`Counted`] values on this thread.
pub fn visits(work: impl FnOnce()) -> Visits {
    VISITS.set(Visits { cloned: 0, encoded: 0 });
    work();
    VISITS.get()
}

#[derive(Component, Resource, Event, Debug, Default)]
#[component(tracked)]
pub struct Counted(pub u32);

impl Clone for Counted {
    fn clone(&self) -> Self {
        VISITS.set(Visits { cloned: VISITS.get().cloned + 1, ..VISITS.get() });
        Self(self.0)
    }
}

impl Serialize for Counted {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        VISITS.set(Visits { encoded: VISITS.get().encoded + 1, ..VISITS.get() });
        self.0.serialize(serializer)
    }
}

/// Spawns `count` entities with `value`, each in a table of its own. There can be 8,192.
pub fn spawn_in_tables<C: Component>(world: &mut World, count: u32, value: fn(u32) -> C) -> Vec<Entity> {
    macro_rules! tags {
        ($($tag:ident)*) => {[$({
            #[derive(Component, Clone, Copy, Serialize)]
            struct $tag;
            |world, entity| world.insert(entity, $tag).expect("it is alive")
        }),*]};
    }
    let tags: [fn(&mut World, Entity); 13] = tags!(T0 T1 T2 T3 T4 T5 T6 T7 T8 T9 T10 T11 T12);
    let spawn = |number: u32| {
        let entity = world.spawn(value(number));
        (0..tags.len()).filter(|bit| number >> bit & 1 == 1).for_each(|bit| tags[bit](world, entity));
        entity
    };
    (0..count).map(spawn).collect()
}

/// Something that a game may well have, and that must not make idle state cost anything.
#[derive(Clone, Copy, Debug)]
pub enum Bystander {
    TransientRemovedReader,
    ChangedSystemThatSitsOut,
    TransientComponents,
    ReservedHandle,
    IdleEventReader,
}

impl Bystander {
    pub const ALL: [Self; 5] = [
        Self::TransientRemovedReader,
        Self::ChangedSystemThatSitsOut,
        Self::TransientComponents,
        Self::ReservedHandle,
        Self::IdleEventReader,
    ];

    /// Adds it to a world whose entities have a `C`, and whose events are of type `E`.
    pub fn join<C: Component + clutch::Tracked, E: Event>(self, world: &mut World) {
        #[derive(Component)]
        #[component(transient)]
        struct Sprite;
        #[system]
        fn never() -> bool {
            false
        }
        #[system]
        fn removed<C: Component + clutch::Tracked>(mut removed: Removed<C>) {
            removed.read().for_each(drop);
        }
        #[system]
        fn changed<C: Component + clutch::Tracked>(_: Query<&C, Changed<C>>) {}
        #[system]
        fn listen<E: Event>(_: EventReader<E>) {}

        let schedule = match self {
            Self::TransientRemovedReader => Schedule::new("draw", removed::<C>).transient(),
            Self::ChangedSystemThatSitsOut => Schedule::new(Update, changed::<C>.run_if(never)),
            Self::IdleEventReader => Schedule::new(Update, listen::<E>.run_if(never)),
            Self::ReservedHandle => {
                let _ = world.reserve_entity();
                return;
            }
            Self::TransientComponents => {
                let entities = Vec::from_iter(world.query::<Entity>());
                return entities
                    .into_iter()
                    .for_each(|entity| world.insert(entity, Sprite).expect("it is alive"));
            }
        };
        world.add_schedule(schedule).expect("it is a valid schedule");
    }
}
