//! A game of three plugins that know only each other's sets and data. It uses all of `docs/composing.md`.
//! The platforms are compared on it, and changing its types or systems orphans its fixtures.

use std::fmt::Write;

use clutch::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(SystemSet)]
enum Step {
    Spawning,
    Marching,
    Fighting,
}

#[derive(States, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Phase {
    Calm,
    Assault,
}

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(requires(Distance = Distance(30.0), Health = Health(4)))]
struct Raider;

#[derive(Component, Clone, Serialize, Deserialize)]
struct Distance(f32);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(tracked)]
struct Health(i32);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Guards(Option<Entity>);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Frozen;

#[derive(Resource, Clone, Serialize, Deserialize)]
#[resource(tracked)]
struct Slain(u64);

#[derive(Event, Clone, Serialize, Deserialize)]
struct Horn;

mod waves {
    use clutch::Template;
    use clutch::conditions::{any_with, every, in_state, not};

    use super::*;

    #[derive(Clone, Serialize)]
    struct Wave {
        size: usize,
        health: i32,
    }

    #[system]
    fn muster(#[arg] wave: Wave, mut world: ScopeMut) -> Result<(), clutch::Error> {
        let chief = world.spawn_template(&Template::new().with((Raider, Health(wave.health))));
        let guard = world.spawn_child(chief, (Raider, Guards(Some(chief))))?;
        world.spawn_child(guard, Guards(Some(guard)))?;
        let band = world.template_of(chief)?;
        (1..wave.size).for_each(|_| _ = world.queue().spawn_template(&band));
        world.send(Horn);
        Ok(())
    }

    #[system]
    fn turn_to(#[arg] next: Phase, mut phase: ResMut<Phase>) {
        *phase = next;
    }

    #[system]
    fn reinforce(commands: Commands, tick: Tick) {
        commands.spawn_batch((0..40).map(|number| (Raider, Distance((number + tick.get() % 9) as f32))));
    }

    #[system]
    fn sweep(commands: Commands) {
        commands.despawn_all::<With<Distance>>();
    }

    pub fn plugin(world: &mut World) -> Result<(), clutch::Error> {
        world.add_state(Phase::Calm);
        world.add_schedule(Schedule::new(OnEnter(Phase::Assault), muster(Wave { size: 30, health: 40 })))?;
        world.add_schedule(Schedule::new(OnExit(Phase::Assault), sweep))?;
        let systems = (
            turn_to(Phase::Assault).run_if(every(5).and(in_state(Phase::Calm))),
            reinforce.run_if(every(7)).run_if(in_state(Phase::Assault)),
            turn_to(Phase::Calm)
                .run_if(in_state(Phase::Assault).and(every(37).or(not(any_with::<Raider>())))),
        );
        world.add_schedule(Schedule::new(Update, systems.in_set(Step::Spawning).before(Step::Marching)))
    }
}

mod movement {
    use clutch::conditions::{every, on_event};

    use super::*;

    #[system]
    fn march(#[arg] speed: f32, mut raiders: Query<&mut Distance, Without<Frozen>>) {
        raiders.par_for_each(|distance| distance.0 -= speed * (distance.0.abs() + 1.0).sqrt());
    }

    #[system]
    fn freeze(commands: Commands) {
        commands.insert_all::<With<Guards>, _>(Frozen);
    }

    #[system]
    fn thaw(commands: Commands) {
        commands.remove_all::<(), Frozen>();
    }

    pub fn plugin(world: &mut World) -> Result<(), clutch::Error> {
        let systems = (freeze.run_if(on_event::<Horn>()), march(0.4), thaw.run_if(every(6)));
        world.add_schedule(Schedule::new(Update, systems.in_set(Step::Marching)))
    }
}

mod combat {
    use clutch::conditions::{every, resource_changed};

    use super::*;

    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Tower {
        damage: i32,
    }

    #[derive(Event)]
    struct Hit(Entity, i32);

    #[system]
    fn shoot(tower: Single<&Tower>, mut raiders: Query<(Entity, &Distance)>, commands: Commands) {
        raiders.par_for_each_with(&commands, |(raider, distance), commands| {
            if distance.0 < 10.0 {
                commands.trigger(Hit(raider, tower.damage));
            }
        });
    }

    #[system]
    fn hurt(hit: On<Hit>, mut raiders: Query<&mut Health>, hierarchy: Hierarchy, commands: Commands) {
        let Ok(health) = raiders.get_mut(hit.0) else { return };
        health.0 -= hit.1;
        if health.0 <= 0 {
            hierarchy
                .ancestors(hit.0)
                .for_each(|chief| _ = commands.insert_if_new(chief, (Frozen, Health(1))));
            commands.remove_bundle::<(Raider, Health, Distance)>(hit.0);
            commands.despawn(hit.0);
        }
    }

    #[system]
    fn count(_: OnRemove<Raider>, mut slain: ResMut<Slain>, mut streak: Local<u64>) {
        *streak += 1;
        slain.0 += *streak % 3;
    }

    #[system]
    fn upgrade(mut tower: Single<&mut Tower>, slain: &Slain) {
        tower.damage = 1 + (slain.0 % 3) as i32;
    }

    pub fn plugin(world: &mut World) -> Result<(), clutch::Error> {
        world.insert_resource(Slain(0));
        world.spawn(Tower { damage: 1 });
        world.add_observer((hurt, count))?;
        let systems = (shoot, upgrade.run_if(resource_changed::<Slain>()).run_if(every(4)));
        world.add_schedule(Schedule::new(Update, systems.in_set(Step::Fighting).after(Step::Marching)))
    }
}

/// The world before its first tick, with the plugins added in this order.
pub fn new_world(order: [usize; 3]) -> Result<World, clutch::Error> {
    let mut world = World::new();
    order.into_iter().try_for_each(|at| [waves::plugin, movement::plugin, combat::plugin][at](&mut world))?;
    Ok(world)
}

/// Plays 90 ticks from `save`, or from the start, with rollbacks. Gives a line of digests for each tenth
/// tick, and a save of the end.
pub fn play(save: Option<&[u8]>) -> Result<(String, Vec<u8>), clutch::Error> {
    let (mut world, mut snapshot, input) = (new_world([2, 1, 0])?, Snapshot::default(), TickInput::new());
    save.into_iter().try_for_each(|save| world.load_exact(save))?;
    let mut report = format!("set-up {:016x}\n", world.setup().digest());
    for _ in 0..9 {
        world.snapshot_into(&mut snapshot)?;
        (0..6).try_for_each(|_| world.tick(&input))?;
        world.restore(&snapshot)?;
        world.shrink_to_fit();
        (0..10).try_for_each(|_| world.tick(&input))?;
        let (tick, slain) = (world.current_tick(), world.resource::<Slain>()?.0);
        let _ = writeln!(report, "{tick} {} {slain} {:016x}", world.len(), world.checksum()?);
    }
    let mut end = Vec::new();
    world.save(&mut end)?;
    Ok((report, end))
}
