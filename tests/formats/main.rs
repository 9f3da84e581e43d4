//! Saves and tapes as formats: what they can hold, what they cost, and what was stored earlier.

/// Derives what every value in these tests needs.
macro_rules! data {
    ($($item:item)*) => {$( #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)] $item )*};
}

mod awkward;
mod background;
mod costs;
mod expansion;
mod generated;
mod migrations;
mod pinned;
mod round_trips;
mod saved_snapshots;

use std::fmt::{Debug, Display};

use clutch::prelude::*;
use clutch_tests::counting::Counting;
use serde::Serialize;
use serde::de::DeserializeOwned;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

trait Data: Clone + Debug + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Debug + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

data! {
    #[derive(Component, Input)] #[component(clone, serde)] #[input(serde)]
    struct Holds<T>(T);
}

fn holding<T: Data>(values: &[T]) -> World {
    let mut world = World::new();
    world.spawn_batch(values.iter().cloned().map(Holds));
    world
}

fn try_save(world: &mut World) -> Result<Vec<u8>, clutch::Error> {
    let mut file = Vec::new();
    world.save(&mut file).map(|()| file)
}

fn saved(world: &mut World) -> Vec<u8> {
    try_save(world).unwrap()
}

/// The values of a save of [`holding`], read as `T`, and whether the load was exact.
fn load_as<T: Data>(file: &[u8]) -> Result<(Vec<T>, bool), clutch::Error> {
    let mut world = World::new();
    world.register_component::<Holds<T>>();
    let exact = world.load(file)?.exact();
    Ok((world.query::<&Holds<T>>().iter().map(|held| held.0.clone()).collect(), exact))
}

#[track_caller]
fn assert_refused<T, E: Display>(outcome: Result<T, E>, words: &[&str]) {
    let message = outcome.err().expect("it should have been refused").to_string();
    words.iter().for_each(|word| assert!(message.contains(word), "{word:?} is not in: {message}"));
}
