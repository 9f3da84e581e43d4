//! Events and change detection: systems that react to what others have done. It prints:
//!
//! ```text
//! tick 0: knight has 10 health
//! tick 0: goblin has 3 health
//! tick 1: knight has 6 health
//! tick 2: 1v1 has fallen
//! ```

use clutch::prelude::*;

#[derive(Component)]
#[component(tracked)]
struct Health(u32);

#[derive(Event)]
struct Hit {
    target: Entity,
    damage: u32,
}

#[system]
fn take_hits(mut hits: EventReader<Hit>, mut units: Query<&mut Health>, commands: Commands) {
    for hit in hits.read() {
        let Ok(health) = units.get_mut(hit.target) else { continue };
        health.0 = health.0.saturating_sub(hit.damage);
        if health.0 == 0 {
            commands.despawn(hit.target);
        }
    }
}

#[system]
fn report(
    changed: Query<(&&'static str, &Health), Changed<Health>>,
    mut fallen: Removed<Health>,
    tick: Tick,
) {
    for (name, health) in &changed {
        println!("tick {}: {name} has {} health", tick.get(), health.0);
    }
    for entity in fallen.read() {
        println!("tick {}: {entity} has fallen", tick.get());
    }
}

fn main() -> Result<(), clutch::Error> {
    let (mut world, input) = (World::new(), TickInput::new());
    world.add_schedule(Schedule::new(Update, take_hits))?;
    world.add_schedule(Schedule::new(PostUpdate, report).transient())?;
    for target in world.spawn_batch([("knight", Health(10)), ("goblin", Health(3))]) {
        world.tick(&input)?;
        world.send(Hit { target, damage: 4 });
    }
    world.tick(&input)
}
