//! Adding and running systems.

use super::World;
use crate::error::Error;
use crate::pool;
use crate::schedule::{IntoSystems, Schedule, ScheduleOutline, Stage, Stages};
use crate::session::TickInput;
use crate::setup::Setup;

/// # Systems
impl World {
    /// Adds systems to the end of a stage. If any of them is refused, none is added.
    pub fn add_schedule(&mut self, schedule: Schedule) -> Result<(), Error> {
        Ok(self.stages.add(schedule, &mut self.core)?)
    }

    /// Adds observers: systems that run at once when something happens. The first parameter of each says
    /// what: [`On`](crate::On), [`OnAdd`](crate::OnAdd), [`OnInsert`](crate::OnInsert),
    /// [`OnDiscard`](crate::OnDiscard) or [`OnRemove`](crate::OnRemove). If any is refused, none is added.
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

    /// Runs [`PreUpdate`](crate::PreUpdate), [`Update`](crate::Update) and
    /// [`PostUpdate`](crate::PostUpdate) on `input`, and advances [`current_tick`](Self::current_tick).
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
        self.stages.outline(&self.observers)
    }
}
