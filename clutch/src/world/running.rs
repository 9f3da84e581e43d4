//! Adding and running systems.

use super::World;
use crate::component::States;
use crate::error::Error;
use crate::pool;
use crate::schedule::{IntoSystems, Schedule, ScheduleOutline, Stage, Stages};
use crate::session::TickInput;
use crate::session_id::SessionId;
use crate::setup::Setup;

/// # Systems
impl World {
    /// Adds systems to a stage: at its end, unless [`before`](IntoSystems::before) or
    /// [`after`](IntoSystems::after) say otherwise. If any of them is refused, or they would close a cycle of
    /// constraints, none is added.
    pub fn add_schedule(&mut self, schedule: Schedule) -> Result<(), Error> {
        Ok(self.stages.add(schedule, &mut self.core)?)
    }

    /// Starts a state: inserts it as a resource, and has the next tick enter `first`.
    ///
    /// Writing the resource asks for a change. As a tick begins, each state whose resource differs from the
    /// value last entered runs [`OnExit`](crate::OnExit) of the old value and [`OnEnter`](crate::OnEnter) of
    /// the new, in the order added. For a state that has entered a value, this call is such a write.
    ///
    /// ```
    /// # use clutch::prelude::*;
    /// # use serde::{Deserialize, Serialize};
    /// #[derive(States, Clone, Copy, PartialEq, Serialize, Deserialize)]
    /// enum Round { Warmup, Fight }
    ///
    /// #[system]
    /// fn ring_bell(commands: Commands) {
    ///     commands.spawn("bell");
    /// }
    ///
    /// let mut world = World::new();
    /// world.add_state(Round::Warmup);
    /// world.add_schedule(Schedule::new(OnEnter(Round::Fight), ring_bell))?;
    /// world.tick(&TickInput::new())?;
    /// *world.resource_mut::<Round>()? = Round::Fight;
    /// world.tick(&TickInput::new())?;
    /// assert_eq!(world.len(), 1);
    /// # Ok::<(), clutch::Error>(())
    /// ```
    pub fn add_state<S: States>(&mut self, first: S) {
        self.stages.add_state(first, &mut self.core.store);
    }

    /// Adds observers: systems that run at once when something happens. The first parameter of each says
    /// what: [`On`](crate::On), [`OnAdd`](crate::OnAdd), [`OnInsert`](crate::OnInsert),
    /// [`OnDiscard`](crate::OnDiscard), [`OnRemove`](crate::OnRemove), [`OnRelate`](crate::OnRelate) or
    /// [`OnUnrelate`](crate::OnUnrelate). If any is refused, none is added.
    ///
    /// Observers of one kind run in the order added, from the root scope, and never on a restore or a load.
    /// Their commands join the back of the queue, and an error joins it as a failing command. A condition
    /// from `run_if` is run for each observer, each time. Observers of a transient type are transient.
    #[track_caller]
    pub fn add_observer(&mut self, observers: impl IntoSystems) -> Result<(), Error> {
        Ok(self.observers.add(&observers.into_systems(), false, &mut self.core)?)
    }

    /// Like [`add_observer`](Self::add_observer), for observers that follow the rules of
    /// [transient systems](Schedule::transient): they read anything, write only transient types, are
    /// outside the set-up, and sit out a [`resimulate`](Self::resimulate).
    #[track_caller]
    pub fn add_transient_observer(&mut self, observers: impl IntoSystems) -> Result<(), Error> {
        Ok(self.observers.add(&observers.into_systems(), true, &mut self.core)?)
    }

    /// Applies the waiting commands, and runs a stage with those that are attached to it.
    ///
    /// A system's commands are applied when it returns. Its error stops the stage, and its commands
    /// are dropped. A string that no schedule was added under is an error.
    pub fn run_stage(&mut self, stage: impl Stage) -> Result<(), Error> {
        self.stages.run_stage(stage.stage_label(), &mut self.core)
    }

    /// Runs the nine built-in stages in order, from [`PreInit`](crate::PreInit) to
    /// [`PostDeinit`](crate::PostDeinit).
    pub fn run_all(&mut self) -> Result<(), Error> {
        self.stages.run_all(&mut self.core)
    }

    /// Applies the waiting commands, and runs a system once, with fresh state.
    pub fn run_system(&mut self, system: impl IntoSystems) -> Result<(), Error> {
        Stages::run_once(&system.into_systems(), &mut self.core)
    }

    /// Runs any changes of [state](Self::add_state), [`PreUpdate`](crate::PreUpdate), [`Update`](crate::Update)
    /// and [`PostUpdate`](crate::PostUpdate) on `input`, and advances [`current_tick`](Self::current_tick).
    ///
    /// A tick whose system fails keeps its writes, still advances, and fails the same way on replay.
    /// The tick does not begin if `input` has commands from a session that has not joined, or if a
    /// command that was already waiting fails. A failure of a transient system or hook stops nothing,
    /// and is returned at the end. After a panic the world is memory-safe, and
    /// [`restore`](Self::restore) or `load` makes it whole.
    pub fn tick(&mut self, input: &TickInput) -> Result<(), Error> {
        self.stages.tick(input, &mut self.core)
    }

    /// How many ticks have been run, which is the number of the next.
    pub fn current_tick(&self) -> u64 {
        self.core.store.tick
    }

    /// The sessions that have joined and have not left, in order.
    pub fn sessions(&self) -> impl ExactSizeIterator<Item = SessionId> + Clone {
        self.core.store.roster.members.items().iter().copied()
    }

    /// With `false`, keeps all work on the calling thread. Otherwise large work runs on the current
    /// rayon pool. No result depends on it.
    pub fn set_parallel(&mut self, parallel: bool) {
        self.core.store.parallel = parallel && pool::AVAILABLE;
    }

    /// With `false`, keeps loops to the instructions that the build assumes. Otherwise they use AVX2
    /// where the processor has it. No result depends on it, except the bits of a NaN.
    pub fn set_vector_dispatch(&mut self, enabled: bool) {
        self.core.store.vector_dispatch = enabled;
    }

    /// All that another world must share with this one to have the same future from the same state.
    pub fn setup(&self) -> Setup {
        self.core.store.setup().setup.clone()
    }

    /// Describes the stages, systems and observers, as text or as a graph.
    pub fn outline(&self) -> ScheduleOutline {
        self.stages.outline(&self.observers, &self.core.store)
    }
}
