//! Watching a tick, one system, observer or command at a time.

use std::fmt;
use std::panic::Location;

use super::contents::Contents;
use crate::scope::{Actor, Tracer};
use crate::world::World;

/// Has the world's next tick call `visit` as it begins, with no step, and then after each step.
///
/// A step is a system, an observer or a command. One that sets off another is cut in two there, so whatever has changed
/// since the previous call is the work of that step alone. The tick's systems run one at a time, and its outcome is the
/// same. A second call before that tick takes the place of the first.
///
/// ```
/// # use clutch::prelude::*;
/// #[system]
/// fn sow(commands: Commands) {
///     commands.spawn("seed");
/// }
///
/// let (mut world, (sender, steps)) = (World::new(), std::sync::mpsc::channel());
/// world.add_schedule(Schedule::new(Update, sow))?;
/// clutch::dynamic::trace_next_tick(&mut world, move |step, contents| {
///     let seen = step.map(|step| (step.system(), step.location().is_some(), contents.entity_in(0).is_some()));
///     sender.send(seen).unwrap();
/// });
/// world.tick(&TickInput::new())?;
/// assert!(steps.iter().eq([None, Some(("sow", false, false)), Some(("sow", true, true))]));
/// # Ok::<(), clutch::Error>(())
/// ```
pub fn trace_next_tick(
    world: &mut World,
    mut visit: impl FnMut(Option<Step<'_>>, Contents<'_>) + Send + 'static,
) {
    let tracer = Tracer::new(Box::new(move |store, actor| visit(actor.map(Step), Contents(store))));
    world.stages.tracer = Some(Box::new(tracer));
}

/// Who has just been at work.
#[derive(Clone, Copy)]
pub struct Step<'a>(&'a Actor);

impl<'a> Step<'a> {
    /// The name of the system or the observer. For a command it is the one that queued it, or that set off the hook
    /// which did.
    pub fn system(self) -> &'static str {
        self.0.name
    }

    /// For a command, the line that queued it.
    pub fn location(self) -> Option<&'static Location<'static>> {
        self.0.location
    }

    /// The [title](super::StageOutline::title) of that system's stage, or of that observer's trigger.
    pub fn stage(self) -> &'a str {
        &self.0.stage
    }

    /// Its place among the [systems](super::StageOutline::systems) there.
    pub fn position(self) -> usize {
        self.0.position
    }
}

impl fmt::Debug for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Step").field("system", &self.system()).field("location", &self.location()).finish()
    }
}
