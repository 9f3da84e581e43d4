//! Lists of systems, before they are added to a world.

use std::fmt;

use super::condition::{IntoCondition, Logic, sealed};
use super::label::{Label, SystemOrSet, SystemSet};
use super::stage::{Stage, StageLabel};
use crate::store::Names;
use crate::system::{Action, Definition, System};

/// One system or condition of a list. It names others by how many places before it they stand.
#[derive(Clone)]
pub(super) struct Listed {
    pub(super) definition: Definition,
    /// The condition that must hold for it to run.
    pub(super) guard: Option<usize>,
    pub(super) is_condition: bool,
    /// Whether it and the one before it are sides of one condition.
    pub(super) follows_a_side: bool,
    /// For a condition: what is done to its result.
    pub(super) logic: Vec<Logic<usize>>,
    pub(super) rules: Vec<Rule>,
}

impl Listed {
    fn new(definition: Definition) -> Self {
        let (logic, rules) = Default::default();
        Self { definition, guard: None, is_condition: false, follows_a_side: false, logic, rules }
    }

    /// Its function, and the sets that it is in.
    pub(super) fn labels(&self) -> impl Iterator<Item = Label> {
        let sets =
            self.rules.iter().filter_map(|&rule| if let Rule::InSet(set) = rule { Some(set) } else { None });
        sets.chain([Label::of_system(&self.definition)])
    }
}

/// What a system was told about its place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Rule {
    InSet(Label),
    Before(Label),
    After(Label),
}

impl Rule {
    /// What the system is ordered against.
    pub(super) fn target(self) -> Option<Label> {
        match self {
            Self::InSet(_) => None,
            Self::Before(label) | Self::After(label) => Some(label),
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InSet(label) => write!(f, "in the set `{label}`"),
            Self::Before(label) => write!(f, "before `{label}`"),
            Self::After(label) => write!(f, "after `{label}`"),
        }
    }
}

/// Systems in order, with their conditions and constraints, as the methods of [`IntoSystems`] return them.
#[derive(Clone)]
#[must_use = "systems do nothing until they are added to a world in a `Schedule`"]
pub struct Systems(pub(super) Vec<Listed>);

impl fmt::Debug for Systems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|listed| listed.definition.name())).finish()
    }
}

impl Systems {
    fn joined(lists: Vec<Self>) -> Self {
        Self(lists.into_iter().flat_map(|list| list.0).collect())
    }

    fn with_rule(mut self, rule: Rule) -> Self {
        self.0.iter_mut().filter(|listed| !listed.is_condition).for_each(|listed| listed.rules.push(rule));
        self
    }
}

impl sealed::Sealed for Systems {}

/// One [`#[system]`](macro@crate::system), or a tuple of them, which nests. It is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system or a tuple of systems",
    label = "not a system",
    note = "put `#[system]` on the function, and pass it by name, or call it with its `#[arg]`s",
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
        let sides =
            condition.into_condition().sides.into_iter().enumerate().map(|(at, (definition, logic))| {
                Listed { is_condition: true, follows_a_side: at > 0, logic, ..Listed::new(definition) }
            });
        let guarded = (1..)
            .zip(self.into_systems().0)
            .map(|(distance, listed)| Listed { guard: listed.guard.or(Some(distance)), ..listed });
        Systems(sides.chain(guarded).collect())
    }

    /// Puts these systems in a set, which others can then be [`before`](Self::before) or
    /// [`after`](Self::after). A system may be in any number of sets.
    ///
    /// ```
    /// # use clutch::prelude::*;
    /// # #[system] fn push() {}
    /// # #[system] fn slide() {}
    /// # #[system] fn footsteps() {}
    /// #[derive(SystemSet)]
    /// struct Physics;
    ///
    /// let mut world = World::new();
    /// world.add_schedule(Schedule::new(Update, footsteps.after(Physics)))?;
    /// world.add_schedule(Schedule::new(Update, (push, slide).in_set(Physics)))?;
    /// # Ok::<(), clutch::Error>(())
    /// ```
    fn in_set(self, set: impl SystemSet) -> Systems {
        self.into_systems().with_rule(Rule::InSet(set.set_label()))
    }

    /// Runs these systems before each member of a set, or each occurrence of a system, in the same stage,
    /// whenever that is added and whatever its arguments. They move up to it, with those ahead of them in
    /// their list.
    fn before<Marker>(self, other: impl SystemOrSet<Marker>) -> Systems {
        self.into_systems().with_rule(Rule::Before(other.into_label()))
    }

    /// Runs these systems after each member of a set, or each occurrence of a system, in the same stage,
    /// whenever that is added. They wait for it, with those behind them in their list.
    fn after<Marker>(self, other: impl SystemOrSet<Marker>) -> Systems {
        self.into_systems().with_rule(Rule::After(other.into_label()))
    }
}

#[diagnostic::do_not_recommend]
impl<F: sealed::FunctionWithTheSystemAttribute<Action>> IntoSystems for F {
    fn into_systems(self) -> Systems {
        self().into_systems()
    }
}

#[diagnostic::do_not_recommend]
impl IntoSystems for System<Action> {
    fn into_systems(self) -> Systems {
        Systems(vec![Listed::new(self.0)])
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
                Systems::joined(vec![$(self.$index.into_systems()),*])
            }
        }
    };
}

for_each_tuple!(tuple_systems);

/// Systems for one stage, to be given to [`World::add_schedule`](crate::World::add_schedule).
///
/// Systems run in the order listed, and the schedules of one stage in the order added, except where
/// [`before`](IntoSystems::before) and [`after`](IntoSystems::after) say otherwise. Threads may run some
/// side by side, but the outcome is always that of this order.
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
            .field("stage", &self.stage.stable_name(&Names::default()))
            .field("systems", &self.systems)
            .field("transient", &self.transient)
            .finish()
    }
}
