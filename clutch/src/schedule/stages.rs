//! The stages of one world, how they hang together, and what running them involves.

use std::any::TypeId;
use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

use super::executor::Sequence;
use super::scheduled::{Pass, ScheduledSystem};
use super::stage::{BUILT_IN, Side, StageLabel, TICK};
use super::states::{Next, Transition};
use super::systems::{Schedule, Systems};
use crate::component::States;
use crate::error::{Error, ScheduleError, StateError};
use crate::scope::{Core, Tracer};
use crate::session::TickInput;
use crate::sort;
use crate::store::{Names, Store};
use crate::system::SystemKind;

/// The position of a stage in [`Stages`].
#[derive(Clone, Copy, PartialEq)]
pub(super) struct StageId(usize);

pub(super) struct StageEntry {
    pub(super) label: StageLabel<'static>,
    name: Arc<str>,
    anchor: Option<(Side, StageId)>,
    /// The stages that are attached to it, in order.
    attached: Vec<(Side, StageId)>,
    /// Whether it, or a stage that is attached to it, has simulation systems.
    simulates: bool,
    /// Whether it is in the record of the set-up.
    recorded: bool,
    /// It is made with the first schedule, so that an empty world stays small.
    pub(super) sequence: Option<Box<Sequence>>,
}

/// The stages of one world.
pub(crate) struct Stages {
    /// The built-in ones come first.
    all: Vec<StageEntry>,
    /// One for each state, in the order added.
    transitions: Vec<Box<dyn Transition>>,
    /// For the next tick.
    pub(crate) tracer: Option<Box<Tracer>>,
}

impl Index<StageId> for Stages {
    type Output = StageEntry;

    fn index(&self, id: StageId) -> &StageEntry {
        &self.all[id.0]
    }
}

impl IndexMut<StageId> for Stages {
    fn index_mut(&mut self, id: StageId) -> &mut StageEntry {
        &mut self.all[id.0]
    }
}

impl Stages {
    pub(crate) fn new() -> Self {
        let names = Names::default();
        Self {
            all: BUILT_IN.map(|label| StageEntry::new(label, &names)).into(),
            transitions: Vec::new(),
            tracer: None,
        }
    }

    fn find(&self, label: &StageLabel<'_>) -> Option<StageId> {
        self.all.iter().position(|stage| stage.label.is(label)).map(StageId)
    }

    /// A stage, then the stage that it is attached to, and so on.
    fn lineage(label: StageLabel<'_>) -> Result<Vec<StageLabel<'static>>, ScheduleError> {
        let mut lineage = vec![label.into_owned()];
        while let Some((_, anchor)) = lineage[lineage.len() - 1].anchor {
            let anchor = anchor();
            let repeat = lineage.iter().position(|label| label.is(&anchor));
            lineage.push(anchor);
            if let Some(start) = repeat {
                return Err(ScheduleError::StageCycle(
                    lineage[start..].iter().map(|label| label.stable_name(&Names::default())).collect(),
                ));
            }
        }
        Ok(lineage)
    }

    pub(crate) fn add(&mut self, schedule: Schedule, core: &mut Core) -> Result<(), ScheduleError> {
        let kind = if schedule.transient { SystemKind::Transient } else { SystemKind::Simulation };
        let lineage = Self::lineage(schedule.stage)?;
        // A new stage is listed only once its systems have been accepted.
        let known = self.find(&lineage[0]);
        let mut new = known.is_none().then(|| StageEntry::new(lineage[0].clone(), &core.store.names));
        let stage = known.map(|id| &mut self[id]).or(new.as_mut()).expect("it is either known or new");
        let sequence = stage.sequence.get_or_insert_default();
        let from = sequence.extend(&schedule.systems, kind, &stage.name, &mut core.store)?;

        // The outermost stage comes first and has no anchor, so this first value is never used.
        let mut id = StageId(0);
        for label in lineage.into_iter().rev() {
            let anchor = label.anchor.map(|(side, _)| (side, id));
            let known = self.find(&label);
            id = known.unwrap_or(StageId(self.all.len()));
            if known.is_none() {
                self.all.push(StageEntry { anchor, ..StageEntry::new(label, &core.store.names) });
            }
            // A stage takes its place among its siblings with its first simulation system, so that
            // their order does not depend on transient schedules.
            let starts_simulating = !schedule.transient && !std::mem::replace(&mut self[id].simulates, true);
            if let Some((side, anchor)) = anchor.filter(|_| known.is_none() || starts_simulating) {
                self[anchor].attached.retain(|&(_, stage)| stage != id);
                self[anchor].attached.push((side, id));
            }
        }
        if let Some(new) = new {
            self[id].sequence = new.sequence;
        }
        if !schedule.transient && !schedule.systems.0.is_empty() {
            self.record(id, from, &mut core.store);
        }
        Ok(())
    }

    pub(crate) fn add_state<S: States>(&mut self, first: S, store: &mut Store) {
        let name = store.names.of(S::INFO.erased());
        store.resources.insert(first, store.clock);
        if store.systems.start(first, name) {
            store.setup.add_state(name);
            self.transitions.push(Box::new(Next::<S>(None)));
        }
    }

    /// Brings the record of the set-up up to date with a stage that has changed from the position `from` on.
    fn record(&mut self, id: StageId, from: usize, store: &mut Store) {
        let lines = self[id].sequence.as_ref().map(|sequence| sequence.lines(from, &self[id].name, store));
        let setup = &mut store.setup;
        if from == 0 {
            setup.clear_stage(id.0);
        }
        setup.extend_stage(id.0, self.title(id), lines.into_iter().flatten());

        let mut next = Some(id).filter(|&id| !self[id].recorded);
        if next.is_some() {
            while let Some(id) = next {
                self[id].recorded = true;
                setup.extend_stage(id.0, self.title(id), std::iter::empty());
                next = self[id].anchor.map(|(_, anchor)| anchor);
            }
            // Other stages that are attached to none run only when asked, so their order means nothing.
            let mut roots = Vec::from_iter(self.roots().filter(|&id| self[id].recorded));
            sort::by_key(&mut roots, |id| (id.0.min(BUILT_IN.len()), Arc::clone(&self[*id].name)));
            let order = self.trees(roots).into_iter().filter(|&id| self[id].recorded);
            setup.set_order(order.map(|id| id.0).collect());
        }
    }

    /// The name of a stage, and where it is attached.
    pub(super) fn title(&self, id: StageId) -> String {
        let name = &self[id].name;
        match self[id].anchor {
            Some((Side::Before, anchor)) => format!("{name} (before {})", self[anchor].name),
            Some((Side::After, anchor)) => format!("{name} (after {})", self[anchor].name),
            None => name.to_string(),
        }
    }

    pub(crate) fn run_stage(&mut self, label: StageLabel<'_>, core: &mut Core) -> Result<(), Error> {
        let stages = match self.find(&label) {
            Some(id) => id.0..id.0 + 1,
            None if label.ty.is_none() => {
                return Err(ScheduleError::UnknownStage(label.stable_name(&core.store.names)).into());
            }
            None => Self::lineage(label).map(|_| 0..0)?,
        };
        self.run_outside_tick(stages, core)
    }

    pub(crate) fn run_all(&mut self, core: &mut Core) -> Result<(), Error> {
        self.run_outside_tick(0..BUILT_IN.len(), core)
    }

    fn run_outside_tick(&mut self, stages: Range<usize>, core: &mut Core) -> Result<(), Error> {
        let deferred = apply_waiting(core)?;
        core.store.trim_channels(false, self.all[stages.clone()].iter().any(|stage| stage.simulates));
        pass(core, None, deferred, |pass| {
            stages.into_iter().try_for_each(|index| self.run(StageId(index), pass))
        })
    }

    pub(crate) fn tick(&mut self, input: &TickInput, core: &mut Core) -> Result<(), Error> {
        if core.store.entities.is_mirror() {
            return Err(StateError::Mirror.into());
        }
        input.check_senders(&core.store.roster)?;
        #[cfg(feature = "save")]
        input.check_encoded(&core.store)?;
        let deferred = apply_waiting(core)?;
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("tick", number = core.store.tick).entered();
        core.store.roster.begin_tick(&input.joins, &input.leaves);
        core.store.trim_channels(true, true);
        let outcome = pass(core, Some(input), deferred, |pass| {
            if let Some(tracer) = self.tracer.take() {
                pass.core.begin_trace(tracer);
            }
            if !self.transitions.is_empty() {
                self.change_states(pass)?;
            }
            TICK.into_iter().try_for_each(|index| self.run(StageId(index), pass))
        });
        core.tracer = None;
        core.store.roster.end_tick();
        core.store.tick += 1;
        outcome
    }

    /// Every state is looked at before any stage runs, so that what those write waits for the next tick.
    fn change_states(&mut self, pass: &mut Pass<'_>) -> Result<(), Error> {
        self.transitions.iter_mut().for_each(|transition| transition.begin(&pass.core.store));
        for at in 0..self.transitions.len() {
            self.run_labelled(self.transitions[at].exit(&pass.core.store), pass)?;
            self.run_labelled(self.transitions[at].enter(&mut pass.core.store), pass)?;
        }
        Ok(())
    }

    fn run_labelled(&mut self, label: Option<StageLabel<'_>>, pass: &mut Pass<'_>) -> Result<(), Error> {
        label.and_then(|label| self.find(&label)).map_or(Ok(()), |id| self.run(id, pass))
    }

    pub(crate) fn run_once(systems: &Systems, core: &mut Core) -> Result<(), Error> {
        let mut sequence = Sequence::default();
        sequence.extend(systems, SystemKind::OneOff, &"run_system".into(), &mut core.store)?;
        let deferred = apply_waiting(core)?;
        let outcome = pass(core, None, deferred, |pass| sequence.run(pass));
        core.store.trim_channels(false, true);
        outcome
    }

    /// Runs a stage with those that are attached to it, depth first.
    fn run(&mut self, id: StageId, pass: &mut Pass<'_>) -> Result<(), Error> {
        self.run_attached(id, Side::Before, pass)?;
        if let Some(tracer) = &mut pass.core.tracer {
            tracer.stage = self.title(id).into();
        }
        let stage = &mut self[id];
        if let Some(sequence) = stage.sequence.as_mut().filter(|sequence| !sequence.systems.is_empty()) {
            #[cfg(feature = "tracing")]
            let _span = tracing::info_span!("stage", name = &*stage.name).entered();
            sequence.run(pass)?;
        }
        self.run_attached(id, Side::After, pass)
    }

    #[inline]
    fn run_attached(&mut self, id: StageId, side: Side, pass: &mut Pass<'_>) -> Result<(), Error> {
        (0..self[id].attached.len()).try_for_each(|index| match self[id].attached[index] {
            (attached_to, stage) if attached_to == side => self.run(stage, pass),
            _ => Ok(()),
        })
    }

    /// Every stage, each tree of them in the order in which it runs.
    pub(super) fn in_order(&self) -> Vec<StageId> {
        self.trees(self.roots())
    }

    fn roots(&self) -> impl Iterator<Item = StageId> {
        (0..self.all.len()).map(StageId).filter(|&id| self[id].anchor.is_none())
    }

    /// The stages that running each of `roots` would run, in order.
    fn trees(&self, roots: impl IntoIterator<Item = StageId>) -> Vec<StageId> {
        fn visit(stages: &Stages, id: StageId, order: &mut Vec<StageId>) {
            let attached = |side| stages[id].attached.iter().filter(move |attached| attached.0 == side);
            attached(Side::Before).for_each(|attached| visit(stages, attached.1, order));
            order.push(id);
            attached(Side::After).for_each(|attached| visit(stages, attached.1, order));
        }

        let mut order = Vec::new();
        roots.into_iter().for_each(|root| visit(self, root, &mut order));
        order
    }

    /// The systems that name `ty` as something they write.
    pub(crate) fn writers(&self, ty: TypeId) -> Vec<&'static str> {
        self.systems(|system| system.definition().access().writes_type(ty))
    }

    /// The simulation systems that can change anything, through commands or a `ScopeMut`.
    pub(crate) fn queuers(&self) -> Vec<&'static str> {
        self.systems(|system| system.queues)
    }

    fn systems(&self, wanted: impl Fn(&ScheduledSystem) -> bool) -> Vec<&'static str> {
        let sequences = self.in_order().into_iter().filter_map(|id| self[id].sequence.as_ref());
        let systems = sequences.flat_map(|sequence| &sequence.systems);
        systems
            .filter(|system| !system.transient && wanted(system))
            .map(|system| system.definition().name())
            .collect()
    }
}

impl StageEntry {
    fn new(label: StageLabel<'static>, names: &Names) -> Self {
        Self {
            name: label.stable_name(names).into(),
            label,
            anchor: None,
            attached: Vec::new(),
            simulates: false,
            recorded: false,
            sequence: None,
        }
    }
}

/// Applies the commands that wait from before a pass, and returns any error that the pass is to defer.
#[inline]
fn apply_waiting(core: &mut Core) -> Result<Option<Error>, Error> {
    let mut deferred = None;
    core.apply_deferring(None, &mut deferred).map(|()| deferred)
}

/// Does the work of one [`Pass`], and then tidies up and reports any error that was deferred.
fn pass(
    core: &mut Core,
    input: Option<&TickInput>,
    deferred: Option<Error>,
    run: impl FnOnce(&mut Pass<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    core.guarded(|core| {
        let mut pass = Pass { core, input, deferred };
        let outcome = run(&mut pass);
        pass.core.store.forget_seen_changes();
        outcome.and(pass.deferred.map_or(Ok(()), Err))
    })
}
