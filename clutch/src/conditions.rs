//! Ready-made conditions for [`run_if`](crate::IntoSystems::run_if).
//!
//! ```
//! use clutch::conditions::{any_with, every, not};
//! use clutch::prelude::*;
//!
//! # #[derive(Component)] struct Boss;
//! # #[system] fn spawn_wave() {}
//! let schedule = Schedule::new(Update, spawn_wave.run_if(every(600).and(not(any_with::<Boss>()))));
//! ```

pub use crate::schedule::Condition;

use crate::component::{Component, Event, Resource, States, TrackedResource};
use crate::schedule::IntoCondition;

/// Holds in each tick whose number is a multiple of `ticks`, the first included. Zero is refused when the
/// schedule is added.
pub fn every(ticks: u64) -> Condition {
    let system = systems::every(ticks);
    match ticks {
        0 => system.refused("`every(0)` has no meaning; for each tick use `every(1)`, or no condition"),
        _ => system,
    }
    .into_condition()
}

/// Holds while `state` is the value last entered, which counts from when its [`OnEnter`](crate::OnEnter)
/// begins. It never holds for a state that was not given to [`add_state`](crate::World::add_state).
pub fn in_state<S: States>(state: S) -> Condition {
    systems::in_state(state).into_condition()
}

/// Holds if an `E` has been sent since the condition last ran. It consumes those events for itself
/// alone, so the systems that it guards still read them.
pub fn on_event<E: Event>() -> Condition {
    systems::on_event::<E>.into_condition()
}

/// Holds while the world has an `R`.
pub fn resource_exists<R: Resource>() -> Condition {
    systems::resource_exists::<R>.into_condition()
}

/// Holds if the world has an `R` that was inserted or written since the condition last ran.
pub fn resource_changed<R: TrackedResource>() -> Condition {
    systems::resource_changed::<R>.into_condition()
}

/// Holds while any entity has a `C`.
pub fn any_with<C: Component>() -> Condition {
    systems::any_with::<C>.into_condition()
}

/// Holds when `condition` does not.
pub fn not(condition: impl IntoCondition) -> Condition {
    condition.into_condition().negated()
}

/// Their names are part of users' set-ups and saves.
mod systems {
    use clutch_macros::system;

    use super::{Component, Event, Resource, States, TrackedResource};
    use crate::query::{Query, With};
    use crate::system::{Entered, EventReader, Exists, Res, Tick};

    #[system(crate = crate)]
    pub(super) fn every(#[arg] ticks: u64, tick: Tick) -> bool {
        tick.get().is_multiple_of(ticks)
    }

    #[system(crate = crate)]
    pub(super) fn in_state<S: States>(#[arg] state: S, entered: Entered<S>) -> bool {
        entered.0 == Some(state)
    }

    #[system(crate = crate)]
    pub(super) fn on_event<E: Event>(mut events: EventReader<'_, E>) -> bool {
        events.consume() > 0
    }

    #[system(crate = crate)]
    pub(super) fn resource_exists<R: Resource>(exists: Exists<R>) -> bool {
        exists.0
    }

    #[system(crate = crate)]
    pub(super) fn resource_changed<R: TrackedResource>(resource: Option<Res<'_, R>>) -> bool {
        resource.is_some_and(|resource| resource.is_changed())
    }

    #[system(crate = crate)]
    pub(super) fn any_with<C: Component>(holders: Query<'_, (), With<C>>) -> bool {
        !holders.is_empty()
    }
}
