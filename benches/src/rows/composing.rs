//! Observers and required components, beside bevy_ecs's.

use crate::components::{Health, Position, Velocity};
use crate::harness::{Row, Sample, contender, contenders, time, time_warm};

const COUNT: usize = 10_357;

pub fn rows() -> Vec<Row> {
    vec![
        Row::new(
            "trigger an observer",
            0.50,
            contenders![contender("clutch", ours::trigger); contender("bevy", theirs::trigger)],
        ),
        Row::new(
            "spawn with 3 required components",
            0.50,
            contenders![contender("clutch", || ours::spawn); contender("bevy", || theirs::spawn)],
        ),
    ]
}

mod ours {
    use clutch::prelude::*;

    use super::*;

    #[derive(Event)]
    struct Hit(u64);

    #[derive(Resource)]
    struct Total(u64);

    #[derive(Component)]
    #[component(requires(Position, Velocity, Health = Health(100)))]
    struct Unit(u32);

    pub fn trigger() -> impl FnMut() -> Sample {
        #[system]
        fn add(hit: On<Hit>, mut total: ResMut<Total>) {
            total.0 += hit.0;
        }
        let mut world = World::new();
        world.insert_resource(Total(0));
        world.add_observer(add).unwrap();
        move || {
            let taken = time_warm(COUNT, || (0..COUNT as u64).for_each(|number| world.trigger(Hit(number))));
            (taken, world.resource::<Total>().unwrap().0)
        }
    }

    pub fn spawn() -> Sample {
        let fill = |world: &mut World| (0..COUNT as u32).for_each(|number| _ = world.spawn(Unit(number)));
        fill(&mut World::new());
        let mut world = World::new();
        let taken = time(COUNT, || fill(&mut world));
        let units = world.query::<(&Unit, &Health, &Position, &Velocity)>();
        (taken, units.iter().map(|(unit, health, ..)| u64::from(unit.0 + health.0)).sum())
    }
}

#[cfg(feature = "peers")]
mod theirs {
    use bevy_ecs::prelude::*;

    use super::*;

    #[derive(Event)]
    struct Hit(u64);

    #[derive(Resource)]
    struct Total(u64);

    #[derive(Component)]
    #[require(Position, Velocity, Health = Health(100))]
    struct Unit(u32);

    pub fn trigger() -> impl FnMut() -> Sample {
        let mut world = World::new();
        world.insert_resource(Total(0));
        world.add_observer(|hit: On<Hit>, mut total: ResMut<Total>| total.0 += hit.0);
        move || {
            let taken = time_warm(COUNT, || (0..COUNT as u64).for_each(|number| world.trigger(Hit(number))));
            (taken, world.resource::<Total>().0)
        }
    }

    pub fn spawn() -> Sample {
        let fill = |world: &mut World| (0..COUNT as u32).for_each(|number| _ = world.spawn(Unit(number)));
        fill(&mut World::new());
        let mut world = World::new();
        let taken = time(COUNT, || fill(&mut world));
        let mut units = world.query::<(&Unit, &Health, &Position, &Velocity)>();
        (taken, units.iter(&world).map(|(unit, health, ..)| u64::from(unit.0 + health.0)).sum())
    }
}
