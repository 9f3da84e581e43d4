//! Turning systems into observers.

use std::any::TypeId;
use std::panic::Location;
use std::sync::Arc;

use super::condition::Logic;
use super::lines::line;
use super::systems::{Listed, Systems};
use crate::access::Trigger;
use crate::component::{AnyRef, TypeInfo};
use crate::error::{Error, ScheduleError, SystemError};
use crate::scope::{Actor, Core};
use crate::store::Names;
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
    /// The sides of its conditions, the outermost first, and then itself.
    steps: Vec<(Listed, Valid)>,
}

/// One side of an observer's condition.
struct Side {
    prepared: Prepared,
    logic: Vec<Logic<usize>>,
    /// Whether it is the last side of its condition, and so has the result of the whole.
    decides: bool,
    held: bool,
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
        let checked = observers
            .map(|at| check(systems, at, transient, &core.store.names))
            .collect::<Result<Vec<_>, _>>()?;
        for observer in checked {
            let position = self.0.iter().filter(|earlier| earlier.title == observer.added.title).count();
            self.0.push(install(observer, position, location, core));
        }
        Ok(())
    }

    /// The observers of the simulation that name `ty` as something they write.
    pub(crate) fn writers(&self, ty: TypeId) -> impl Iterator<Item = &'static str> {
        let definitions = self.0.iter().filter(|added| !added.transient).map(|added| &added.definition);
        definitions.filter(move |definition| definition.access().writes_type(ty)).map(Definition::name)
    }
}

fn check(systems: &Systems, at: usize, transient: bool, names: &Names) -> Result<Checked, ScheduleError> {
    let definition = systems.0[at].definition.clone();
    if let Some(rule) = systems.0[at].rules.first() {
        let reason =
            format!("it is to be {rule}, but observers run in the order added; remove the constraint");
        return Err(ScheduleError::InvalidSystem { system: definition.name(), reason });
    }
    let Some((trigger, ty)) = definition.access().trigger() else {
        let reason = "it is added as an observer, but has no trigger; make its first parameter `On`, `OnAdd`, \
                      `OnInsert`, `OnDiscard`, `OnRemove`, `OnRelate` or `OnUnrelate`, or add it in a `Schedule`";
        return Err(ScheduleError::InvalidSystem { system: definition.name(), reason: reason.into() });
    };
    let transient = transient || ty.transient;
    let kind = if transient { SystemKind::Transient } else { SystemKind::Simulation };
    let (mut steps, mut next) = (Vec::new(), Some(at));
    while let Some(at) = next {
        let listed = &systems.0[at];
        // Here each condition stands directly before what it guards.
        let guard = listed.guard.filter(|_| !listed.follows_a_side).map(|_| 1);
        steps
            .push((Listed { guard, ..listed.clone() }, listed.definition.checked_in(Place::Observer, kind)?));
        next = if listed.follows_a_side { Some(at - 1) } else { listed.guard.map(|distance| at - distance) };
    }
    steps.reverse();
    let title = format!("{}<{}>", trigger.name(), names.of(ty)).into();
    Ok(Checked { added: AddedObserver { title, definition, transient }, trigger, ty, steps })
}

/// `position` is its place among the observers of its trigger.
fn install(
    observer: Checked,
    position: usize,
    location: &'static Location<'static>,
    core: &mut Core,
) -> AddedObserver {
    let Checked { added, trigger, ty, steps } = observer;
    let (list, valid): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
    let mut prepared =
        Vec::from_iter(valid.into_iter().map(|valid| valid.prepare(&added.title, &mut core.store)));
    let mut observer = prepared.pop().expect("the observer is the last step");
    let mut sides =
        Box::from_iter(prepared.into_iter().zip(list.array_windows()).map(|(prepared, [side, next])| Side {
            prepared,
            logic: side.logic.clone(),
            decides: !next.follows_a_side,
            held: false,
        }));
    let transient = added.transient;
    if !transient {
        let lines = (0..list.len())
            .map(|at| line(&list[at], &added.title, |distance| (&list[at - distance], distance)));
        // Observers of different events or relations never run together, so their order means nothing.
        let group = if trigger.is_on_components() { trigger.name() } else { &*added.title };
        core.store.setup.add_observer(group, lines);
    }
    let simulates = list.iter().any(|step| step.definition.access().writes_simulation());
    let actor =
        Actor { name: added.definition.name(), stage: Arc::clone(&added.title), position, location: None };
    let callback = move |core: &mut Core, subject: &AnyRef<'_>| {
        let sits_out =
            (transient && core.store.resimulating) || (simulates && core.store.entities.is_mirror());
        let outcome = match &core.tracer {
            _ if sits_out => Ok(()),
            None => run(&mut sides, &mut observer, core, subject),
            Some(_) => core.traced(actor.clone(), |core| run(&mut sides, &mut observer, core, subject)),
        };
        if let Err(error) = outcome {
            core.queue_failure(*error, transient, location);
        }
    };
    core.add_observer(trigger, ty, Box::new(callback));
    added
}

/// The error is boxed to keep the result of the usual case in a register.
#[inline]
fn run(
    sides: &mut [Side],
    observer: &mut Prepared,
    core: &mut Core,
    subject: &AnyRef<'_>,
) -> Result<(), Box<Error>> {
    if sides.is_empty() || conditions_hold(sides, core, subject)? {
        call(observer, core, subject)?;
    }
    Ok(())
}

#[inline(never)]
fn conditions_hold(sides: &mut [Side], core: &mut Core, subject: &AnyRef<'_>) -> Result<bool, Box<Error>> {
    for at in 0..sides.len() {
        let held = call(&mut sides[at].prepared, core, subject)?;
        let logic = sides[at].logic.iter().map(|logic| logic.map(|distance| sides[at - distance].held));
        sides[at].held = logic.fold(held, |held, logic| logic.apply(held));
        if sides[at].decides && !sides[at].held {
            return Ok(false);
        }
    }
    Ok(true)
}

#[inline(always)]
fn call(system: &mut Prepared, core: &mut Core, subject: &AnyRef<'_>) -> Result<bool, Box<Error>> {
    system.ready(&core.store)?;
    let outcome = system.observe(core, subject);
    outcome.map_err(|source| {
        Box::new(SystemError { system: system.definition().name(), tick: None, source }.into())
    })
}
