//! A game whose types use every serde representation. The `awkward` fixtures were written by it, so
//! changing its types or systems orphans them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};
use std::net::Ipv4Addr;

use clutch::prelude::*;
use linked_hash_map::LinkedHashMap;

bitflags::bitflags! {
    #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    pub struct Layers: u8 { const GROUND = 1; const AIR = 2; const WATER = 4; }
}

/// Gives a persistent set the same order in every process, which version 1's checksum depends on.
#[derive(Default)]
pub struct FixedHasher(u64);

impl Hasher for FixedHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

fn is_zero(number: &i8) -> bool {
    *number == 0
}

data! {
    #[derive(Component)]
    pub enum External { Unit, Newtype(u64), Tuple(i16, char), Struct { layers: Layers, host: Ipv4Addr } }

    #[derive(Component)] #[serde(tag = "kind")]
    pub enum Internal { Point, Ball { radius: f32 }, Table { cells: BTreeMap<u32, i64> } }

    #[derive(Component)] #[serde(tag = "t", content = "c")]
    pub enum Adjacent { Idle, Wide(u128), Pair(u8, Layers) }

    #[derive(Component)] #[component(tracked)] #[serde(untagged)]
    pub enum Effect { Heal { heal: u32 }, Hurt { hurt: u32 }, Named(String) }

    #[derive(Component)] #[component(sparse)]
    pub struct Steer {
        #[serde(default, skip_serializing_if = "is_zero")] dir: i8,
        #[serde(default, skip_serializing_if = "Option::is_none")] target: Option<Entity>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")] path: Vec<(i8, i8)>,
        #[serde(skip)] cache: u32,
    }

    #[derive(Component)]
    pub struct Flat {
        id: u16,
        #[serde(flatten)] shape: Internal,
    }

    #[derive(Component)]
    pub struct Marker;

    #[derive(Resource, Default)]
    pub struct Ledger {
        wide: (u128, i128),
        floats: [f64; 3],
        nested: Vec<Option<Option<u8>>>,
        by_slot: HashMap<u32, i64>,
        by_pair: BTreeMap<(i8, bool), ()>,
        hashed: HashSet<u16>,
        linked: LinkedHashMap<u8, String>,
        persistent: im::HashSet<u8, BuildHasherDefault<FixedHasher>>,
        json: Vec<serde_json::Value>,
        read: Vec<usize>,
    }

    #[derive(Resource, Default)]
    pub struct Settings {
        level: u8,
        #[serde(flatten)] extra: BTreeMap<String, i32>,
    }

    #[derive(Resource)] #[serde(untagged)]
    pub enum Goal { Cell(u32), Area { from: u32, to: u32 } }

    #[derive(Event)] #[serde(untagged)]
    pub enum Noise { Loud { loud: u8 }, Soft { soft: u8 } }

    #[derive(Default)]
    pub struct Drift { #[serde(default, skip_serializing_if = "is_zero")] by: i8 }

    #[derive(Input)] #[serde(tag = "kind")]
    pub enum Order { Wait, Paint { cells: BTreeMap<u32, i64> } }

    #[derive(Input)]
    pub struct Pay(i128, Layers, Option<()>);
}

fn internal(n: u64) -> Internal {
    match n % 3 {
        0 => Internal::Point,
        1 => Internal::Ball { radius: n as f32 / 3.0 },
        _ => Internal::Table { cells: [(n as u32, -1), (7, i64::MIN)].into() },
    }
}

fn effect(n: u64) -> Effect {
    match n % 3 {
        0 => Effect::Heal { heal: 5 },
        1 => Effect::Hurt { hurt: 5 },
        _ => Effect::Named(format!("é{n}")),
    }
}

#[system]
fn churn(commands: Commands, old: Query<Entity, With<External>>, tick: Tick) {
    let (n, layers) = (tick.get(), Layers::from_bits_truncate(tick.get() as u8));
    let external = match n % 4 {
        0 => External::Unit,
        1 => External::Newtype(u64::MAX - n),
        2 => External::Tuple(-(n as i16), '\u{10ffff}'),
        _ => External::Struct { layers: layers.clone(), host: Ipv4Addr::new(10, 0, 0, n as u8) },
    };
    let adjacent = [Adjacent::Idle, Adjacent::Wide(u128::MAX >> n), Adjacent::Pair(n as u8, layers)];
    let entity = commands.spawn((external, internal(n), adjacent[n as usize % 3].clone(), effect(n)));
    let (target, path) = (old.iter().next().filter(|_| n.is_multiple_of(2)), vec![(1, -1); n as usize % 3]);
    commands.insert(entity, Steer { dir: (n % 3) as i8 - 1, target, path, cache: 0 });
    if n % 2 == 1 {
        commands.link(commands.spawn((Flat { id: n as u16, shape: internal(n / 2) }, Marker)), entity);
    }
    old.iter().filter(|entity| u64::from(entity.index()) == n / 2).for_each(|old| _ = commands.despawn(old));
    for loud in 0..[3, 0, 7, 1][n as usize % 4] {
        commands.send(if loud % 2 == 0 { Noise::Loud { loud } } else { Noise::Soft { soft: loud } });
    }
}

#[system]
fn account(
    orders: CommandBatch<Order>,
    payments: CommandBatch<Pay>,
    mut drift: Local<Drift>,
    ledger: &mut Ledger,
    settings: &mut Settings,
    goal: &mut Goal,
    tick: Tick,
) {
    let n = tick.get() as u8;
    for order in orders.iter() {
        if let Order::Paint { cells } = &order.value {
            ledger.by_slot.extend(cells);
        }
    }
    payments.iter().for_each(|payment| ledger.wide.1 ^= payment.value.0 + i128::from(payment.value.1.bits()));
    ledger.wide.0 = ledger.wide.0.rotate_left(11) ^ u128::from(n);
    ledger.floats = [-0.0, f64::INFINITY, f64::from(n) / 7.0];
    ledger.nested = vec![None, Some(Some(n))];
    ledger.by_pair.insert((-((n % 5) as i8), n.is_multiple_of(2)), ());
    ledger.hashed.insert(u16::from(n % 9) * 1000);
    ledger.linked.insert(n.wrapping_mul(5) % 7, n.to_string());
    ledger.persistent.insert(n.wrapping_mul(37));
    ledger.json = vec![serde_json::json!({ "a": [n, -1, 0.5, "x", true], "b": {} })];
    settings.extra.insert(format!("key {}", n % 4), -i32::from(n));
    *goal = if n.is_multiple_of(2) { Goal::Cell(n.into()) } else { Goal::Area { from: 1, to: n.into() } };
    drift.by = (n % 3) as i8 - 1;
}

#[system]
fn seldom(tick: Tick) -> bool {
    tick.get() % 16 == 15
}

/// Between its runs, its cursor falls more than the backlog behind.
#[system]
fn listen(
    mut noises: EventReader<Noise>,
    mut cured: Removed<Effect>,
    new: Query<&Effect, Added<Effect>>,
    ledger: &mut Ledger,
) {
    let loud = noises.read().filter(|noise| matches!(noise, Noise::Loud { .. })).count();
    ledger.read.extend([loud, cured.read().count(), new.iter().count()]);
}

/// The world before its first tick.
pub fn new_world() -> World {
    let mut world = World::new();
    world.set_event_backlog(4);
    world.insert_resource(Ledger::default());
    world.insert_resource(Settings::default());
    world.insert_resource(Goal::Cell(0));
    world.register_component::<Internal>();
    world.register_component::<Adjacent>();
    world.register_component::<Steer>();
    world.register_component::<Flat>();
    world.register_component::<Marker>();
    world.add_schedule(Schedule::new(Update, (churn, account, listen.run_if(seldom)))).unwrap();
    world
}

pub fn input(tick: u64) -> TickInput {
    let (mut input, player) = (TickInput::new(), SessionId::new(tick as u32 % 3));
    input.join(player);
    input.push(player, Order::Wait);
    input.push(player, Order::Paint { cells: [(tick as u32 % 6, -(tick as i64))].into() });
    if tick.is_multiple_of(2) {
        input.push(player, Pay(i128::MIN >> tick, Layers::AIR | Layers::WATER, Some(())));
    }
    input
}

pub fn run_to(world: &mut World, end: u64) {
    (world.current_tick()..end).for_each(|tick| world.tick(&input(tick)).unwrap());
}

/// The world at `tick`, run from the start.
pub fn world_at(tick: u64) -> World {
    let mut world = new_world();
    run_to(&mut world, tick);
    world
}

/// A tape of ticks 10 to 40, with a keyframe at tick 28.
pub fn record() -> Vec<u8> {
    let mut world = world_at(10);
    let mut recorder = Recorder::new(Vec::new(), &mut world).unwrap();
    recorder.set_keyframe_interval(18);
    (10..40).for_each(|tick| recorder.tick(&mut world, &input(tick)).unwrap());
    recorder.finish().unwrap()
}
