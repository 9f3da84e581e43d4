//! A small game with awkward values, in which it is known who changes what, and when.

use std::collections::{BTreeMap, HashMap, HashSet};

use clutch::prelude::*;
use serde::{Deserialize, Serialize};

pub const MARKUP: &str = r#"<img src=x onerror="document.title='taken'"></script>"#;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Health(pub u8);

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Name(pub String);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(sparse, name = "game.Cursed")]
pub struct Cursed;

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Hoard(pub Vec<u32>);

#[derive(Component)]
#[component(transient)]
pub struct Sprite;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mood {
    Calm,
    Bored,
    Fleeing(u8),
    Torn(u8, u8),
    Hunting { prey: Entity },
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kit {
    pub speed: f32,
    pub seed: u64,
    pub debt: i128,
    pub letter: char,
    pub moods: Vec<Mood>,
    pub pet: Option<Entity>,
    pub luck: Option<i8>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub motto: Option<String>,
    pub bag: HashMap<String, u8>,
    pub seen: HashSet<u8>,
    pub ranks: BTreeMap<u8, (bool, f64)>,
    #[serde(with = "serde_bytes")]
    pub icon: Vec<u8>,
}

#[derive(Relation, Clone, Serialize, Deserialize)]
pub struct Owes(pub u8);

#[derive(Resource, Clone, Serialize, Deserialize)]
pub struct Clock(pub u64);

#[derive(States, Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Light {
    Day,
    Night,
}

#[derive(Event, Clone, Serialize, Deserialize)]
struct Bite(Entity);

/// Writes every health in every tick, and changes none but in tick 10.
#[system]
fn poison(tick: Tick, mut units: Query<&mut Health>, clock: &mut Clock) {
    units.for_each(|health| health.0 -= u8::from(tick.get() == 10));
    clock.0 += 1;
}

pub const CURSE_LINE: u32 = line!() + 7;

#[system]
fn plot(tick: Tick, mut goblins: Query<(Entity, &mut Kit)>, light: &mut Light, commands: Commands) {
    for (goblin, kit) in &mut goblins {
        match tick.get() {
            20 => commands.trigger(Bite(goblin)),
            30 => _ = commands.insert(goblin, Cursed),
            40 => (kit.speed, kit.seed, kit.moods[0]) = (f32::NEG_INFINITY, u64::MAX, Mood::Fleeing(2)),
            50 => _ = kit.bag.insert("a \"key\"]".into(), 1),
            55 => kit.title = Some("Chief".into()),
            60 => *light = Light::Night,
            70 => _ = commands.spawn(Name("imp".into())),
            90 => _ = commands.despawn(goblin),
            _ => {}
        }
    }
}

#[system]
fn bitten(bite: On<Bite>, mut units: Query<&mut Health>) {
    units.get_mut(bite.0).into_iter().for_each(|health| health.0 -= 5);
}

#[system]
fn mend(tick: Tick, goblins: Query<Entity, With<Kit>>, commands: Commands) {
    goblins.iter().filter(|_| tick.get() == 35).for_each(|goblin| _ = commands.insert(goblin, Health(77)));
}

pub fn new_setup() -> Result<World, clutch::Error> {
    let mut world = World::new();
    world.add_state(Light::Day);
    world.add_observer(bitten)?;
    world.add_schedule(Schedule::new(Update, (poison, plot, mend)))?;
    Ok(world)
}

/// The goblin is `0v1`, its child the dragon `1v1`, and a bystander `2v1`.
pub fn new_game() -> Result<(World, Entity), clutch::Error> {
    let mut world = new_setup()?;
    world.insert_resource(Clock(0));
    let goblin = world.spawn((Name("Gob".into()), Health(50)));
    let dragon =
        world.spawn_child(goblin, (Name(MARKUP.repeat(40)), Hoard((0..10_000).collect()), Sprite))?;
    let bystander = world.spawn((Name(MARKUP.into()), Health(20)));
    world.relate(bystander, Owes(3), goblin)?;
    let kit = Kit {
        speed: 0.1,
        seed: 7,
        debt: i128::MIN,
        letter: 'é',
        moods: vec![Mood::Calm, Mood::Fleeing(1), Mood::Torn(1, 2), Mood::Hunting { prey: dragon }],
        pet: Some(dragon),
        luck: None,
        title: None,
        motto: None,
        bag: [("rope".into(), 2), ("gem".into(), 9)].into(),
        seen: [4].into(),
        ranks: [(1, (true, 0.5))].into(),
        icon: vec![1, 255],
    };
    world.insert(goblin, kit)?;
    Ok((world, goblin))
}

/// Records so many ticks. Before the tick `meddle`, the clock is changed behind the tape's back.
pub fn record(ticks: u64, meddle: Option<u64>) -> Result<Tape, clutch::Error> {
    let (mut world, _) = new_game()?;
    let mut recorder = Recorder::new(Vec::new(), &mut world)?;
    for tick in 0..ticks {
        world.resource_mut::<Clock>()?.0 += u64::from(meddle == Some(tick));
        recorder.tick(&mut world, &TickInput::new())?;
    }
    Tape::read(&recorder.finish()?[..])
}
