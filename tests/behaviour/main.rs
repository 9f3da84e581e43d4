//! What a world does, one module for each topic. Misuse is tested beside proper use.

#[macro_use]
mod comparing;

mod changes;
mod checksums;
mod collections;
mod commands;
mod conditions;
mod dynamic;
mod encoded_input;
mod entities;
mod events;
mod fixtures;
mod fuzzed;
mod hashing;
mod hostile_files;
mod joining;
mod lookalikes;
mod lookups;
mod model;
mod observers;
mod ordering;
mod panics;
mod plugins;
mod queries;
mod relations;
mod requirements;
mod resimulation;
mod saves;
mod scopes;
mod sessions;
mod shared_pool;
mod snapshots;
mod soundness;
mod states;
mod systems;
mod tapes;
mod templates;
mod threads;
mod through_saves;
mod transient_failures;
mod untidy;
mod whole_tables;

use std::fmt::{Debug, Display};

use clutch::prelude::*;
use serde::{Deserialize, Serialize};

macro_rules! numbers {
    ($($(#[$attribute:meta])* $derive:ident $name:ident;)*) => {$(
        #[derive($derive, Clone, Copy, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
        $(#[$attribute])*
        struct $name(u32);
    )*};
}
use numbers;

numbers! {
    Component A;
    Component B;
    #[component(sparse)] Component Sparse;
    #[component(tracked)] Component Health;
    #[component(transient)] Component Sprite;
    Resource Score;
    Event Ping;
    #[input(per_tick = 3)] Input Fire;
    #[input(latest_per_session)] Input Steer;
}

/// What systems have done, for a test to read. It is outside the state.
#[derive(Resource, Default)]
#[resource(transient)]
struct Log(Vec<String>);

impl Log {
    fn add(&mut self, entry: impl Debug) {
        self.0.push(format!("{entry:?}").replace('"', ""));
    }
}

/// Empties the log, and gives it as one line.
fn take_log(world: &mut World) -> String {
    std::mem::take(&mut world.resource_mut::<Log>().unwrap().0).join(" ")
}

fn world_with<const N: usize>(schedules: [Schedule; N]) -> World {
    let mut world = World::new();
    world.insert_resource(Log::default());
    schedules.into_iter().for_each(|schedule| world.add_schedule(schedule).unwrap());
    world
}

fn tick(world: &mut World) {
    world.tick(&TickInput::new()).unwrap();
}

fn saved(world: &mut World) -> Vec<u8> {
    let mut save = Vec::new();
    world.save(&mut save).unwrap();
    save
}

#[track_caller]
fn assert_says(message: impl Display, words: &[&str]) {
    let message = message.to_string();
    words.iter().for_each(|word| assert!(message.contains(word), "{word:?} is not in: {message}"));
}

#[track_caller]
fn assert_refused<T, E: Display>(outcome: Result<T, E>, words: &[&str]) {
    assert_says(outcome.err().expect("it should have been refused"), words);
}

/// The message that `work` panics with.
#[track_caller]
fn panic_of<R>(work: impl FnOnce() -> R) -> String {
    let payload =
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).err().expect("it should have panicked");
    let text = payload.downcast_ref::<&str>().map(|text| text.to_string());
    text.or(payload.downcast_ref::<String>().cloned()).unwrap_or_default()
}

/// A count that is cut down under Miri.
const fn many(count: u32) -> u32 {
    if cfg!(miri) && count > 600 { 600 } else { count }
}
