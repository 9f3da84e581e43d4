//! One game that uses the whole core; `siege` has what composes a game. The platforms are compared on
//! it, the fixtures were written by it, and the soak runs it. Changing its types or systems
//! orphans the fixtures.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use clutch::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Body {
    position: [f32; 2],
    velocity: [f32; 2],
}

#[derive(Component, Clone, Hash, Serialize, Deserialize)]
#[component(tracked)]
struct Health(i32);

#[derive(Component, Clone, Hash, Serialize, Deserialize)]
#[component(sparse, tracked)]
enum Effect {
    Burning { left: usize },
    Marked(Option<Entity>),
}

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(name = "pilot")]
struct Pilot(SessionId);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Turret;

#[derive(Component)]
#[component(transient)]
struct Drawn;

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
struct Stats {
    random: u64,
    energy: f32,
    /// Its sign bit differs between x86-64 and aarch64.
    not_a_number: f64,
    deaths_by_slot: HashMap<u32, usize>,
    hurt: HashSet<i32>,
    wide: u128,
}

#[derive(Event, Clone, Serialize, Deserialize)]
struct Died(Entity);

#[derive(Input, Clone, Serialize, Deserialize)]
#[input(latest_per_session)]
struct Steer(f32, f32);

#[derive(Input, Clone, Serialize, Deserialize)]
struct Say(String);

#[derive(Stage)]
#[stage(after = Update)]
struct Aftermath;

impl Stats {
    fn roll(&mut self, bound: u32) -> u32 {
        self.random =
            self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.random >> 33) as u32 % bound
    }

    fn body(&mut self) -> Body {
        let mut pair = |scale: f32| [(); 2].map(|()| (self.roll(2000) as f32 - 1000.0) * scale);
        Body { position: pair(0.1), velocity: pair(0.001) }
    }
}

#[system]
fn admit(sessions: Sessions, commands: Commands, pilots: Query<(Entity, &Pilot)>, stats: &mut Stats) {
    sessions.joined().for_each(|session| _ = commands.spawn((Pilot(session), stats.body())));
    for (entity, pilot) in &pilots {
        if !sessions.contains(pilot.0) {
            commands.despawn(entity);
        }
    }
}

#[system]
fn obey(
    steer: CommandBatch<Steer>,
    say: CommandBatch<Say>,
    commands: Commands,
    mut pilots: Query<(Entity, &Pilot, &mut Body)>,
) {
    for (entity, pilot, body) in &mut pilots {
        steer.latest(pilot.0).into_iter().for_each(|steer| body.velocity = [steer.value.0, steer.value.1]);
        say.for_session(pilot.0)
            .iter()
            .for_each(|said| _ = commands.insert(entity, format!("{} {}", said.seq, said.value.0)));
    }
}

#[system]
fn orbit(mut bodies: Query<&mut Body>) {
    bodies.par_for_each(|Body { position: [x, y], velocity: [dx, dy] }| {
        let distance = (*x * *x + *y * *y + 1.0).sqrt();
        (*dx, *dy) = (*dx * 0.999 - *x / distance / 50.0, *dy * 0.999 - *y / distance / 50.0);
        (*x, *y) = (*x + *dx, *y + *dy);
    });
}

#[system]
fn wear(mut units: Query<(Mut<Health>, Option<&Effect>)>, tick: Tick) {
    units.for_each(|(mut health, effect)| match effect {
        Some(Effect::Burning { left }) => health.0 -= *left as i32,
        _ if (health.0 as u64 + tick.get()).is_multiple_of(3) => health.0 -= 2,
        _ => {}
    });
}

#[system]
fn measure(mut bodies: Query<&Body>, mut stats: ResMut<Stats>) {
    stats.energy = bodies.par_fold(0.0, |sum, body| sum + body.velocity[0] * body.velocity[0], |a, b| a + b);
    let zero = std::hint::black_box(0.0_f64);
    stats.not_a_number = zero / std::hint::black_box(zero);
}

#[system]
fn reap(commands: Commands, mut hurt: Query<(Entity, &Health), Changed<Health>>) {
    hurt.par_for_each_with(&commands, |(entity, health), commands| match health.0 {
        ..=0 => {
            commands.despawn(entity);
            commands.send(Died(entity));
        }
        17 => _ = commands.insert(entity, Effect::Burning { left: 3 }),
        29 => _ = commands.insert(entity, Effect::Marked(Some(entity))),
        23 => _ = commands.remove::<Effect>(entity),
        _ => {}
    });
}

#[system]
fn refill(mut world: ScopeMut) -> Result<(), clutch::Error> {
    for _ in world.query::<&Health>().count()..300 {
        let stats = world.resource_mut::<Stats>()?;
        let unit = (stats.body(), Health(20 + stats.roll(40) as i32));
        world.spawn(unit);
    }
    Ok(())
}

#[system]
fn sometimes(tick: Tick) -> bool {
    tick.get().is_multiple_of(7)
}

#[system]
fn tally(
    mut died: EventReader<Died>,
    mut cured: Removed<Effect>,
    new: Query<&Health, Added<Health>>,
    mut runs: Local<usize>,
    stats: &mut Stats,
) {
    *runs += 1;
    died.read().for_each(|died| *stats.deaths_by_slot.entry(died.0.index() % 16).or_default() += 1);
    stats.hurt = new.iter().map(|health| health.0).collect();
    stats.wide = stats.wide.rotate_left(9) ^ (cured.read().count() + *runs) as u128;
}

#[system]
fn draw(commands: Commands, new: Query<Entity, (With<Body>, Without<Drawn>)>, mut died: EventReader<Died>) {
    new.iter().skip(died.read().count()).for_each(|entity| _ = commands.insert(entity, Drawn));
}

/// The world before its first tick.
pub fn new_world() -> Result<World, clutch::Error> {
    let mut world = World::new();
    world.insert_resource(Stats::default());
    world.register_component::<String>();
    world.register_component::<Turret>();
    set_up(world)
}

/// Adds the hooks and systems.
pub fn set_up(mut world: World) -> Result<World, clutch::Error> {
    world.on_add::<Health>(|scope, unit| {
        let commands = scope.queue();
        if let Some(commands) = commands.scope(unit).ok().filter(|_| unit.index() % 5 == 0) {
            commands.link(commands.spawn(Turret), commands.spawn(Turret));
        }
    });
    world.add_schedule(Schedule::new(PreUpdate, (admit, obey)))?;
    world.add_schedule(Schedule::new(Update, (orbit, wear, measure, reap)))?;
    world.add_schedule(Schedule::new(Aftermath, (refill, tally.run_if(sometimes))))?;
    world.add_schedule(Schedule::new("draw", draw).transient())?;
    Ok(world)
}

/// The input of one tick: players come, steer, talk and go.
pub fn input(tick: u64) -> TickInput {
    let (mut input, player) = (TickInput::new(), SessionId::new((tick * 7 % 11) as u32));
    input.join(player);
    input.push(player, Steer(0.0, 1.0));
    input.push(player, Steer((tick % 13) as f32 / 7.0, -0.5));
    input.push(player, Say(format!("héllo {}", tick % 100)));
    input.leave(SessionId::new((tick % 17) as u32));
    input
}

/// Sends a few commands through a real inbox, as the soak does in place of [`input`].
pub fn chatter(session: &mut Session, tick: u64) -> Result<(), clutch::Error> {
    session.send(Steer((tick % 13) as f32 / 7.0, 0.25))?;
    session.send_at(tick, Say("hi".into()))?;
    Ok(())
}

fn digests(world: &mut World) -> Result<String, clutch::Error> {
    let mut hasher = WorldHasher::new();
    hasher.register::<Body>(|body, hash| body.position.into_iter().for_each(|x| hash.f32(x)));
    hasher
        .register_hashed::<Health>()
        .register_hashed::<Effect>()
        .register_hashed::<String>()
        .register_hierarchy();
    hasher.register_resource::<Stats>(|stats, hash| hash.usize(stats.hurt.len()));
    let (by_handle, by_shape) = (hasher.hash(world), hasher.ignore_handles().hash(world));
    Ok(format!("{} {:016x} {by_handle:016x} {by_shape:016x}", world.current_tick(), world.checksum()?))
}

/// Plays 120 ticks from `save`, or from the start, with rollbacks. Gives a line of digests for each
/// tenth tick, and a save of the end.
pub fn play(save: Option<&[u8]>) -> Result<(String, Vec<u8>), clutch::Error> {
    let (mut world, mut snapshot, mut report) = (new_world()?, Snapshot::default(), String::new());
    if let Some(save) = save {
        let _ = writeln!(report, "exact: {}", world.load(save)?.exact());
    }
    for _ in 0..12 {
        world.snapshot_into(&mut snapshot)?;
        (0..3).try_for_each(|wrong| world.tick(&input(wrong)))?;
        world.run_stage("draw")?;
        world.restore(&snapshot)?;
        (0..10).try_for_each(|_| world.tick(&input(world.current_tick())))?;
        let _ = writeln!(report, "{}", digests(&mut world)?);
    }
    let mut end = Vec::new();
    world.save(&mut end)?;
    Ok((report, end))
}

/// A tape of ticks 20 to 60, with a keyframe in the middle.
pub fn record() -> Result<Vec<u8>, clutch::Error> {
    let mut world = new_world()?;
    (0..20).try_for_each(|tick| world.tick(&input(tick)))?;
    let mut recorder = Recorder::new(Vec::new(), &mut world)?;
    recorder.set_keyframe_interval(25);
    (20..60).try_for_each(|tick| recorder.tick(&mut world, &input(tick)))?;
    recorder.finish()
}
