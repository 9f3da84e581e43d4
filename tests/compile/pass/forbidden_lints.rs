//! The macros neither trip nor try to allow the lints that crates commonly forbid.
#![forbid(missing_docs, missing_debug_implementations, unsafe_code, dead_code, unused_imports, unused_mut)]
#![forbid(unused_variables, non_camel_case_types, non_snake_case)]
#![deny(warnings)]

use clutch::prelude::*;

/// A component that has every trait that the derive asks about.
#[derive(Component, Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Health(pub u32);

/// A bundle.
#[derive(Bundle, Debug)]
pub struct Kit(pub Health);

/// An item.
#[derive(QueryData, Debug)]
pub struct Unit<'a, D> {
    health: &'a mut Health,
    other: D,
}

/// A parameter.
#[derive(SystemParam, Debug)]
pub struct Units<'a>(Query<'a, Unit<'a, Entity>>);

/// A system.
#[system]
pub fn heal(mut units: Units) {
    units.0.for_each(|unit| unit.health.0 += 1);
}

#[system]
fn idle() {}

fn main() -> Result<(), clutch::Error> {
    World::new().run_system((heal, idle))
}
