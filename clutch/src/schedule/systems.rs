//! Lists of systems, before they are added to a world.

use std::fmt;

use super::stage::{Stage, StageLabel};
use crate::system::{Action, Condition, Definition, System};

#[derive(Clone, Copy)]
pub(super) struct Listed {
    pub(super) definition: Definition,
    /// How many places before it the condition stands that must hold for it to run.
    pub(super) guard: Option<usize>,
    pub(super) is_condition: bool,
}

/// Systems in order, with their conditions, as [`IntoSystems::run_if`] returns them.
#[derive(Clone)]
#[must_use = "systems do nothing until they are added to a world in a `Schedule`"]
pub struct Systems(pub(super) Vec<Listed>);

impl fmt::Debug for Systems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|listed| listed.definition.name())).finish()
    }
}

mod sealed {
    use crate::system::System;

    pub trait Sealed {}
    impl<K, F: FnOnce() -> System<K>> Sealed for F {}
    impl Sealed for super::Systems {}

    /// For a plain function the compiler only counts arguments, and ignores our message. It does
    /// print this name.
    pub trait FunctionWithTheSystemAttribute<K>: FnOnce() -> System<K> {}
    impl<K, F: FnOnce() -> System<K>> FunctionWithTheSystemAttribute<K> for F {}
}

/// One [`#[system]`](macro@crate::system), or a tuple of them, which nests. It is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system or a tuple of systems",
    label = "not a system",
    note = "put `#[system]` on the function, and pass it by name, without calling it",
    note = "a system that returns `bool` is a condition, for `run_if`"
)]
pub trait IntoSystems: Sized + sealed::Sealed {
    /// The list, as one type whatever it holds.
    fn into_systems(self) -> Systems;

    /// Runs these systems only if `condition`, a read-only system that returns `bool`, holds. It is
    /// run once, just before them.
    ///
    /// ```
    /// # use clutch::prelude::*;
    /// # #[system] fn think() {}
    /// # #[system] fn plan() {}
    /// #[system]
    /// fn every_tenth(tick: Tick) -> bool {
    ///     tick.get() % 10 == 0
    /// }
    /// let schedule = Schedule::new(Update, (think, plan).run_if(every_tenth));
    /// ```
    fn run_if(self, condition: impl IntoCondition) -> Systems {
        let condition = Listed { definition: condition.into_condition().0, guard: None, is_condition: true };
        let guarded = (1..)
            .zip(self.into_systems().0)
            .map(|(distance, listed)| Listed { guard: listed.guard.or(Some(distance)), ..listed });
        Systems([condition].into_iter().chain(guarded).collect())
    }
}

/// A [`#[system]`](macro@crate::system) that returns `bool`. It is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a condition",
    label = "not a condition",
    note = "a condition is a `#[system]` that only reads and returns `bool`, passed by name"
)]
pub trait IntoCondition: sealed::Sealed {
    #[doc(hidden)]
    fn into_condition(self) -> System<Condition>;
}

#[diagnostic::do_not_recommend]
impl<F: sealed::FunctionWithTheSystemAttribute<Condition>> IntoCondition for F {
    fn into_condition(self) -> System<Condition> {
        self()
    }
}

#[diagnostic::do_not_recommend]
impl<F: sealed::FunctionWithTheSystemAttribute<Action>> IntoSystems for F {
    fn into_systems(self) -> Systems {
        Systems(vec![Listed { definition: self().0, guard: None, is_condition: false }])
    }
}

impl IntoSystems for Systems {
    fn into_systems(self) -> Systems {
        self
    }
}

macro_rules! tuple_systems {
    ($($part:ident $index:tt),*) => {
        impl<$($part),*> sealed::Sealed for ($($part,)*) {}

        impl<$($part: IntoSystems),*> IntoSystems for ($($part,)*) {
            fn into_systems(self) -> Systems {
                Systems(<[Vec<Listed>]>::concat(&[$(self.$index.into_systems().0),*]))
            }
        }
    };
}

for_each_tuple!(tuple_systems);

/// Systems for one stage, to be given to [`World::add_schedule`](crate::World::add_schedule).
///
/// Schedules of one stage run in the order added, and systems in the order listed. Threads may run
/// some side by side, but the outcome is always that of this order.
///
/// ```
/// # use clutch::prelude::*;
/// # #[system] fn steer() {}
/// # #[system] fn collide() {}
/// # #[system] fn draw() {}
/// let mut world = World::new();
/// world.add_schedule(Schedule::new(Update, (steer, collide)))?;
/// world.add_schedule(Schedule::new("render", draw).transient())?;
/// world.tick(&TickInput::new())?;
/// world.run_stage("render")?;
/// # Ok::<(), clutch::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "a schedule does nothing until it is given to `add_schedule`"]
pub struct Schedule {
    pub(super) stage: StageLabel<'static>,
    pub(super) systems: Systems,
    pub(super) transient: bool,
}

impl Schedule {
    /// Simulation systems for `stage`.
    pub fn new(stage: impl Stage, systems: impl IntoSystems) -> Self {
        Self { stage: StageLabel::owned(stage), systems: systems.into_systems(), transient: false }
    }

    /// Makes these systems transient, for drawing, logging and replication.
    ///
    /// They are outside the set-up and the state, so running them never changes a checksum. They run
    /// on the calling thread, read anything, and write only transient types. If one fails, the rest
    /// of its schedule is passed over, the simulation goes on, and the error is returned at the end.
    pub fn transient(self) -> Self {
        Self { transient: true, ..self }
    }
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schedule")
            .field("stage", &self.stage.name)
            .field("systems", &self.systems)
            .field("transient", &self.transient)
            .finish()
    }
}
