//! Turning systems into observers.

use std::any::{Any, TypeId};
use std::panic::Location;
use std::sync::Arc;

use super::systems::Systems;
use crate::access::Trigger;
use crate::component::TypeInfo;
use crate::error::{Error, ScheduleError, SystemError};
use crate::scope::Core;
use crate::store::SystemLine;
use crate::system::{Definition, Place, Prepared, SystemKind, Valid};

/// An observer as it was added, for the outline and for the sync test's list of suspects.
pub(super) struct AddedObserver {
    /// Its trigger, such as `On<Hit>`.
    pub(super) title: Arc<str>,
    pub(super) definition: Definition,
    pub(super) transient: bool,
}

/// The observers of one world, in the order added. The world's core holds what runs them.
#[derive(Default)]
pub(crate) struct AddedObservers(pub(super) Vec<AddedObserver>);

/// An observer that has passed its checks.
struct Checked {
    added: AddedObserver,
    trigger: Trigger,
    ty: &'static TypeInfo,
    /// Its conditions, the outermost first, and then itself.
    steps: Vec<Valid>,
}

impl AddedObservers {
    /// Adds each system as an observer, or none. With `transient`, even those of simulation types are.
    #[track_caller]
    pub(crate) fn add(
        &mut self,
        systems: &Systems,
        transient: bool,
        core: &mut Core,
    ) -> Result<(), ScheduleError> {
        let (observers, location) =
            ((0..systems.0.len()).filter(|&at| !systems.0[at].is_condition), Location::caller());
        let checked = observers.map(|at| check(systems, at, transient)).collect::<Result<Vec<_>, _>>()?;
        self.0.extend(checked.into_iter().map(|observer| install(observer, location, core)));
        Ok(())
    }

    /// The observers of the simulation that name `ty` as something they write.
    pub(crate) fn writers(&self, ty: TypeId) -> impl Iterator<Item = &'static str> {
        let definitions = self.0.iter().filter(|added| !added.transient).map(|added| &added.definition);
        definitions.filter(move |definition| definition.access().writes_type(ty)).map(Definition::name)
    }
}

fn check(systems: &Systems, at: usize, transient: bool) -> Result<Checked, ScheduleError> {
    let definition = systems.0[at].definition;
    let Some((trigger, ty)) = definition.access().trigger() else {
        let reason = "it is added as an observer, but has no trigger; make its first parameter `On`, `OnAdd`, \
                      `OnInsert`, `OnDiscard` or `OnRemove`, or add it in a `Schedule`";
        return Err(ScheduleError::InvalidSystem { system: definition.name(), reason: reason.into() });
    };
    let transient = transient || ty.transient;
    let kind = if transient { SystemKind::Transient } else { SystemKind::Simulation };
    let mut steps = vec![definition.checked_in(Place::Observer, kind)?];
    let mut guarded = at;
    while let Some(distance) = systems.0[guarded].guard {
        guarded -= distance;
        steps.push(systems.0[guarded].definition.checked_in(Place::Observer, kind)?);
    }
    steps.reverse();
    let title = format!("{}<{}>", trigger.name(), ty.name).into();
    Ok(Checked { added: AddedObserver { title, definition, transient }, trigger, ty, steps })
}

fn install(observer: Checked, location: &'static Location<'static>, core: &mut Core) -> AddedObserver {
    let Checked { added, trigger, ty, steps } = observer;
    let mut steps = Box::from_iter(steps.into_iter().map(|step| step.prepare(&added.title, &mut core.store)));
    let transient = added.transient;
    if !transient {
        let lines = steps.iter().enumerate().map(|(at, step)| SystemLine {
            stage: Arc::clone(&added.title),
            name: step.definition().full_name(),
            condition: at.checked_sub(1).map(|earlier| (steps[earlier].definition().name(), 1)),
        });
        // Observers of different events never run together, so their order means nothing.
        let group = if trigger == Trigger::Event { &added.title } else { trigger.name() };
        core.store.setup.add_observer(group, lines);
    }
    let run = move |core: &mut Core, subject: &dyn Any| {
        if !(transient && core.store.resimulating)
            && let Err(error) = run_steps(&mut steps, core, subject)
        {
            core.queue_failure(*error, transient, location);
        }
    };
    core.add_observer(trigger, ty, Box::new(run));
    added
}

/// The error is boxed to keep the result of the usual case in a register.
#[inline]
fn run_steps(steps: &mut [Prepared], core: &mut Core, subject: &dyn Any) -> Result<(), Box<Error>> {
    for step in steps {
        step.ready(&core.store)?;
        match step.observe(core, subject) {
            Ok(true) => {}
            Ok(false) => break,
            Err(source) => {
                return Err(Box::new(
                    SystemError { system: step.definition().name(), tick: None, source }.into(),
                ));
            }
        }
    }
    Ok(())
}
