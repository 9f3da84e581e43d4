//! The types, hooks, observers and systems of the world that is compared with the model.

use clutch::conditions::{every, in_state, not};
use clutch::prelude::*;
use serde::{Deserialize, Serialize};

use super::ties::*;
use crate::token::{Token, fault_point};

/// The component types, in the order of their stable names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// In tables, tracked, with a destructor, a hook and an observer.
    Armor,
    /// In tables, plain data, indexed.
    Bulk,
    /// Sparse, tracked, with a destructor and a hook.
    Curse,
    /// Sparse, plain data, indexed.
    Dazed,
    /// In tables, zero-sized. Its value is always 0.
    Empty,
    /// In tables, over-aligned, `Clone` but not `Copy`. It requires a `Curse` and a `Bulk`.
    Fat,
}

impl Kind {
    pub const ALL: [Self; 6] = [Self::Armor, Self::Bulk, Self::Curse, Self::Dazed, Self::Empty, Self::Fat];

    pub fn is_sparse(self) -> bool {
        matches!(self, Self::Curse | Self::Dazed)
    }

    /// These are also the ones that hold a token.
    pub fn is_tracked(self) -> bool {
        matches!(self, Self::Armor | Self::Curse)
    }
}

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(tracked)]
pub struct Armor(pub u32, Token);

#[derive(Component, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[component(indexed)]
pub struct Bulk(pub u32);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(sparse, tracked)]
pub struct Curse(pub u32, Token);

#[derive(Component, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[component(sparse, indexed)]
pub struct Dazed(pub u32);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Empty;

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(requires(Curse = made_at_a_risk(REQUIRED), Bulk = made_at_a_risk(REQUIRED)))]
#[repr(align(128))]
pub struct Fat(pub u32);

/// The number of a component that was added because it is required.
pub const REQUIRED: u32 = 78;

fn made_at_a_risk<T: Numbered>(number: u32) -> T {
    fault_point();
    T::new(number)
}

/// Not part of the model: nothing that the model predicts may depend on it.
#[derive(Component, Default)]
#[component(transient, tracked)]
pub struct Sprite(pub u32);

#[derive(Resource, Clone, Serialize, Deserialize)]
#[resource(tracked)]
pub struct Gold(pub u32, Token);

#[derive(Event, Clone, Serialize, Deserialize)]
pub struct Ping(pub u32);

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Mood {
    #[default]
    Calm,
    Angry,
}

/// A value that the model knows as one number.
pub trait Numbered {
    fn new(number: u32) -> Self;
    fn number(&self) -> u32;
}

macro_rules! numbered {
    ($($ty:ident $(with $token:ident)?),*) => {$(
        impl Numbered for $ty {
            fn new(number: u32) -> Self {
                Self(number $(, $token::default())?)
            }

            fn number(&self) -> u32 {
                assert!(std::ptr::from_ref(self).is_aligned());
                self.0
            }
        }
    )*};
}

numbered!(Armor with Token, Bulk, Curse with Token, Dazed, Fat, Gold with Token);

impl Numbered for Empty {
    fn new(_: u32) -> Self {
        Self
    }

    fn number(&self) -> u32 {
        0
    }
}

/// Evaluates `$body` with `$ty` as the component type of `$kind`.
macro_rules! with_kind {
    ($kind:expr, $ty:ident => $body:expr) => {
        with_kind!($kind, $ty => $body; Armor Bulk Curse Dazed Empty Fat)
    };
    ($kind:expr, $ty:ident => $body:expr; $($name:ident)*) => {
        match $kind {
            $(Kind::$name => {
                type $ty = $name;
                $body
            })*
        }
    };
}

/// The components of each bundle that `with_bundle!` makes.
pub const SHAPES: [&[Kind]; 10] = {
    use Kind::*;
    [
        &[],
        &[Armor],
        &[Curse],
        &[Dazed],
        &[Bulk, Armor],
        &[Empty, Curse, Bulk],
        &[Fat],
        &[Dazed, Fat, Armor, Empty],
        &[Curse, Armor],
        &[Empty, Bulk],
    ]
};

/// Evaluates `$body` with `$make` as a function from a number to a bundle of `SHAPES[$shape]`.
macro_rules! with_bundle {
    ($shape:expr, $make:ident => $body:expr) => {
        with_bundle!($shape, $make => $body; n;
            0 => (), 1 => Armor::new(n), 2 => Curse::new(n), 3 => Dazed(n), 4 => (Bulk(n), Armor::new(n)),
            5 => bundle![Empty, (Curse::new(n), Bulk(n))], 6 => (Fat(n),),
            7 => (Dazed(n), Fat(n), Armor::new(n), Empty), 8 => (Curse::new(n), Armor::new(n)),
            _ => (Empty, Bulk(n)))
    };
    ($shape:expr, $make:ident => $body:expr; $n:ident; $($index:pat => $bundle:expr),*) => {
        match $shape {
            $($index => {
                #[allow(unused_variables, clippy::redundant_closure)]
                let $make = |$n: u32| $bundle;
                $body
            })*
        }
    };
}

/// The filters of the changes to whole tables: what a match has, and what it lacks.
pub const FILTERS: [(Kind, Kind); 2] = [(Kind::Bulk, Kind::Armor), (Kind::Dazed, Kind::Fat)];

/// Evaluates `$body` with `$ty` as the type of `FILTERS[$filter]`.
macro_rules! with_filter {
    ($filter:expr, $ty:ident => $body:expr) => {
        if $filter == 0 {
            type $ty = (With<Bulk>, Without<Armor>);
            $body
        } else {
            type $ty = (With<Dazed>, Without<Fat>);
            $body
        }
    };
}

pub(super) use {numbered, with_bundle, with_filter, with_kind};

/// A parent and a child of one shape. The parent's first bundle is replaced.
#[allow(clippy::unit_arg, reason = "one of the bundles is empty")]
pub fn family(shape: usize, number: u32) -> clutch::Template {
    let new = clutch::Template::new;
    with_bundle!(shape, make => new().with(make(0)).with(make(number)).child(new().with(make(number + 1))))
}

/// A user's command: it sets an entity's `Bulk`, or fails.
pub struct SetBulk(pub Entity, pub Fat, #[expect(dead_code, reason = "it is there to be dropped")] pub Token);

impl Command for SetBulk {
    fn apply(self, mut scope: ScopeMut<'_>) -> Result<(), clutch::Error> {
        fault_point();
        scope.get_mut::<Bulk>(self.0)?.0 = self.1.number();
        Ok(())
    }
}

/// What `observe` saw in its last run.
#[derive(Resource, Debug, Default, PartialEq)]
#[resource(transient)]
pub struct Report {
    pub added: Vec<Entity>,
    pub changed: [Vec<Entity>; 2],
    pub removed: [Vec<Entity>; 2],
    pub pings: Vec<u32>,
    pub runs: u32,
    pub gold_changed: bool,
}

#[system]
fn observe(
    added: Query<Entity, Added<Armor>>,
    changed: (Query<Entity, Changed<Armor>>, Query<Entity, Changed<Curse>>),
    mut removed: (Removed<Armor>, Removed<Curse>),
    mut pings: EventReader<Ping>,
    mut runs: Local<u32>,
    gold: Option<Res<Gold>>,
    report: &mut Report,
) {
    *runs = runs.wrapping_add(1);
    *report = Report {
        added: added.iter().collect(),
        changed: [changed.0.iter().collect(), changed.1.iter().collect()],
        removed: [removed.0.read().collect(), removed.1.read().collect()],
        pings: pings.read().map(|ping| ping.0).collect(),
        runs: *runs,
        gold_changed: gold.is_some_and(|gold| gold.is_changed()),
    };
}

#[system]
fn rust(mut armor: Query<Mut<Armor>>) {
    fault_point();
    armor.for_each(|mut armor| {
        if armor.0 % 5 == 0 {
            armor.0 = armor.0.wrapping_add(1);
        }
    });
}

#[system]
fn reap(commands: Commands, mut bulks: Query<(Entity, &Bulk)>) {
    bulks.par_for_each_with(&commands, |(entity, bulk), commands| {
        if bulk.0 % 11 == 0 {
            commands.despawn(entity);
            commands.spawn(Curse::new(bulk.0));
        }
    });
    fault_point();
}

#[system]
fn announce(#[arg] number: u32, commands: Commands) {
    commands.send(Ping(number));
    fault_point();
}

#[system]
fn feed(mut fat: Single<&mut Fat, With<Empty>>) {
    fat.0 += 1;
}

#[system]
fn earn(ping: On<Ping>, gold: Option<ResMut<Gold>>) {
    fault_point();
    gold.into_iter().for_each(|mut gold| gold.0 += ping.0);
}

#[system]
fn scrap(old: OnDiscard<Armor>, armor: Query<&Armor>, mut count: Local<u32>, commands: Commands) {
    *count = count.wrapping_add(1);
    commands.trigger(Ping(armor.get(old.entity()).expect("it is still there").0));
    fault_point();
}

#[derive(SystemSet)]
struct Watching;

/// Reads everything, and writes what a transient system may.
#[system]
fn draw(
    commands: Commands,
    changed: Query<Entity, Or<(Changed<Armor>, Changed<Curse>)>>,
    mut sprites: Query<&mut Sprite>,
    mut removed: Removed<Armor>,
    mut pings: EventReader<Ping>,
    mut frames: Local<u32>,
) {
    *frames += 1 + removed.read().count() as u32 + pings.read().take(2).count() as u32;
    sprites.for_each(|sprite| sprite.0 += *frames);
    changed.iter().for_each(|entity| _ = commands.insert(entity, Sprite(0)));
}

/// A world with the set-up that the model describes. It stays on one thread, as tokens must.
pub fn new_world() -> World {
    let mut world = World::new();
    world.set_parallel(false);
    world.insert_resource(Report::default());
    world.register_resource::<Gold>();
    for kind in Kind::ALL {
        with_kind!(kind, C => world.register_component::<C>());
    }
    for tie in Tie::ALL {
        with_tie!(tie, R => world.register_relation::<R>());
    }
    world.on_add::<Armor>(|scope, entity| {
        scope.queue().send(Ping(scope.get::<Armor>(entity).expect("it was just added").0));
        fault_point();
    });
    world.on_remove::<Curse>(|scope, entity| {
        scope.queue().insert(entity, Dazed(scope.get::<Curse>(entity).expect("it is still there").0));
        fault_point();
    });
    world.add_observer((earn, scrap, meet, forget, part)).expect("valid observers");
    world.add_state(Mood::Calm);
    let schedules = [
        Schedule::new("observe", observe),
        Schedule::new("feed", feed),
        // They run as `rust`, `observe`, `reap`.
        Schedule::new(Update, reap.after(Watching)),
        Schedule::new(Update, observe.in_set(Watching)),
        Schedule::new(Update, rust.run_if(not(in_state(Mood::Angry)).or(every(2))).before(observe)),
        Schedule::new(OnEnter(Mood::Angry), announce(1000)),
        Schedule::new(OnExit(Mood::Angry), announce(1001)),
        Schedule::new("draw", draw).transient(),
    ];
    schedules.into_iter().for_each(|schedule| world.add_schedule(schedule).expect("a valid schedule"));
    world
}

/// The hasher that `digests::world_hash` describes.
pub fn hasher(ignore_handles: bool) -> WorldHasher {
    let mut hasher = WorldHasher::new();
    for kind in Kind::ALL {
        with_kind!(kind, C => hasher.register::<C>(|value, hash| hash.u32(value.number())));
    }
    for tie in Tie::ALL {
        with_tie!(tie, R => hasher.register_relation::<R>(|value, hash| hash.u32(value.number())));
    }
    hasher.register_resource::<Gold>(|gold, hash| hash.u32(gold.0)).register_hierarchy();
    if ignore_handles {
        hasher.ignore_handles();
    }
    hasher
}
