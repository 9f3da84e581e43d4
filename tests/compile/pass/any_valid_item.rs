#![deny(warnings)]

use clutch::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Serialize, Deserialize)]
struct Label(&'static str);

#[derive(Component, Clone, Copy)]
#[allow(dead_code)]
union Bits {
    float: f32,
    integer: u32,
}

#[derive(Component, Resource, Default)]
#[allow(non_camel_case_types)]
enum r#type {
    #[default]
    Only,
}

mod hidden {
    use clutch::prelude::*;

    #[derive(Component)]
    struct Private(u8);

    #[derive(QueryData)]
    pub struct Item<'a> {
        private: &'a mut Private,
        #[cfg(any())]
        never: &'a Missing,
    }

    #[derive(Bundle)]
    pub struct Kit(Private);

    #[derive(SystemParam)]
    pub struct Group<'a>(Query<'a, Item<'a>>);

    #[system]
    pub fn step(mut group: Group, commands: Commands) {
        group.0.for_each(|item| item.private.0 += 1);
        commands.spawn(Kit(Private(0)));
    }
}

#[derive(Bundle, QueryData, SystemParam)]
struct Nothing;

/// Documented.
#[system]
#[inline(never)]
#[allow(unused_variables)]
fn r#match(match_: Tick, #[cfg(any())] never: Missing, (params, body): (Tick, Tick), names: Local<Vec<&'static str>>, _: Nothing) {
    #![allow(unused_mut)]
    let mut r#match = 0;
}

struct Game;

impl Game {
    const SPEED: u64 = 0;

    #[system]
    fn step(tick: Tick, _: Query<(&Label, &Bits, &r#type, Nothing)>) -> Result<(), String> {
        if tick.get() != Self::SPEED {
            return Err("late".into());
        }
        Ok(())
    }
}

/// A type whose meaning would change if a macro rewrote its lifetime as text.
macro_rules! by_lifetime {
    ('a) => { r#type };
    ($other:lifetime) => { Missing };
}

#[derive(SystemParam)]
struct Picky<'a>(Option<Res<'a, by_lifetime!('a)>>);

#[system]
fn picky(picky: Picky) {
    assert!(picky.0.is_none());
}

fn main() -> Result<(), clutch::Error> {
    let mut world = World::new();
    world.spawn((Label("a"), Nothing, r#type::default()));
    world.run_system((hidden::step, r#match, Game::step, picky))
}
