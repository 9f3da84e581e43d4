//! The stages of one world, how they hang together, and what running them involves.

use std::any::TypeId;
use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

use super::executor::{Checked, Sequence};
use super::scheduled::{Pass, ScheduledSystem};
use super::stage::{BUILT_IN, Side, StageLabel, TICK};
use super::systems::{Schedule, Systems};
use crate::error::{Error, ScheduleError};
use crate::scope::Core;
use crate::session::TickInput;
use crate::sort;
use crate::store::{SetupRecord, SystemLine};
use crate::system::SystemKind;

/// The position of a stage in [`Stages`].
#[derive(Clone, Copy, PartialEq)]
pub(super) struct StageId(usize);

pub(super) struct StageEntry {
    label: StageLabel<'static>,
    anchor: Option<(Side, StageId)>,
    /// The stages that are attached to it, in order.
    attached: Vec<(Side, StageId)>,
    /// Whether it, or a stage that is attached to it, has simulation systems.
    simulates: bool,
    /// Whether it is in the record of the set-up.
    recorded: bool,
    pub(super) sequence: Sequence,
}

/// The stages of one world. The built-in ones come first.
pub(crate) struct Stages(Vec<StageEntry>);

impl Index<StageId> for Stages {
    type Output = StageEntry;

    fn index(&self, id: StageId) -> &StageEntry {
        &self.0[id.0]
    }
}

impl IndexMut<StageId> for Stages {
    fn index_mut(&mut self, id: StageId) -> &mut StageEntry {
        &mut self.0[id.0]
    }
}

impl Stages {
    pub(crate) fn new() -> Self {
        Self(BUILT_IN.into_iter().map(StageEntry::new).collect())
    }

    fn find(&self, label: &StageLabel<'_>) -> Option<StageId> {
        self.0.iter().position(|stage| stage.label.is(label)).map(StageId)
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
                    lineage[start..].iter().map(|label| label.name.to_string()).collect(),
                ));
            }
        }
        Ok(lineage)
    }

    pub(crate) fn add(&mut self, schedule: Schedule, core: &mut Core) -> Result<(), ScheduleError> {
        let kind = if schedule.transient { SystemKind::Transient } else { SystemKind::Simulation };
        let lineage = Self::lineage(schedule.stage)?;
        let systems = Checked::new(&schedule.systems, kind)?;
        let name = lineage[0].name.clone();
        // The outermost stage comes first and has no anchor, so this first value is never used.
        let mut id = StageId(0);
        for label in lineage.into_iter().rev() {
            let anchor = label.anchor.map(|(side, _)| (side, id));
            let known = self.find(&label);
            id = known.unwrap_or(StageId(self.0.len()));
            if known.is_none() {
                self.0.push(StageEntry { anchor, ..StageEntry::new(label) });
            }
            // A stage takes its place among its siblings with its first simulation system, so that
            // their order does not depend on transient schedules.
            let starts_simulating = !schedule.transient && !std::mem::replace(&mut self[id].simulates, true);
            if let Some((side, anchor)) = anchor.filter(|_| known.is_none() || starts_simulating) {
                self[anchor].attached.retain(|&(_, stage)| stage != id);
                self[anchor].attached.push((side, id));
            }
        }
        self[id].sequence.extend(systems, &name, &mut core.store);
        if !schedule.transient && !schedule.systems.0.is_empty() {
            self.record(id, &schedule.systems, &mut core.store.setup);
        }
        Ok(())
    }

    /// Adds the simulation systems that a stage has just been given to the record of the set-up.
    fn record(&mut self, id: StageId, systems: &Systems, setup: &mut SetupRecord) {
        let stage = Arc::from(&*self[id].label.name);
        let lines = systems.0.iter().enumerate().map(|(at, listed)| SystemLine {
            stage: Arc::clone(&stage),
            name: listed.definition.full_name(),
            condition: listed.guard.map(|distance| (systems.0[at - distance].definition.name(), distance)),
        });
        setup.extend_stage(id.0, self.title(id), lines);

        let mut next = Some(id).filter(|&id| !self[id].recorded);
        if next.is_some() {
            while let Some(id) = next {
                self[id].recorded = true;
                setup.extend_stage(id.0, self.title(id), std::iter::empty());
                next = self[id].anchor.map(|(_, anchor)| anchor);
            }
            // Other stages that are attached to none run only when asked, so their order means nothing.
            let mut roots = Vec::from_iter(self.roots().filter(|&id| self[id].recorded));
            sort::by_key(&mut roots, |id| (id.0.min(BUILT_IN.len()), self[*id].label.name.clone()));
            let order = self.trees(roots).into_iter().filter(|&id| self[id].recorded);
            setup.set_order(order.map(|id| id.0).collect());
        }
    }

    /// The name of a stage, and where it is attached.
    pub(super) fn title(&self, id: StageId) -> String {
        let name = &self[id].label.name;
        match self[id].anchor {
            Some((Side::Before, anchor)) => format!("{name} (before {})", self[anchor].label.name),
            Some((Side::After, anchor)) => format!("{name} (after {})", self[anchor].label.name),
            None => name.to_string(),
        }
    }

    pub(crate) fn run_stage(&mut self, label: StageLabel<'_>, core: &mut Core) -> Result<(), Error> {
        let stages = match self.find(&label) {
            Some(id) => id.0..id.0 + 1,
            None if label.ty.is_none() => {
                return Err(ScheduleError::UnknownStage(label.name.into_owned()).into());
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
        core.store.trim_channels(false, self.0[stages.clone()].iter().any(|stage| stage.simulates));
        pass(core, None, deferred, |pass| {
            stages.into_iter().try_for_each(|index| self.run(StageId(index), pass))
        })
    }

    pub(crate) fn tick(&mut self, input: &TickInput, core: &mut Core) -> Result<(), Error> {
        input.check_senders(&core.store.roster)?;
        #[cfg(feature = "save")]
        input.check_encoded(&core.store)?;
        let deferred = apply_waiting(core)?;
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("tick", number = core.store.tick).entered();
        core.store.roster.begin_tick(&input.joins, &input.leaves);
        core.store.trim_channels(true, true);
        let outcome = pass(core, Some(input), deferred, |pass| {
            TICK.into_iter().try_for_each(|index| self.run(StageId(index), pass))
        });
        core.store.roster.end_tick();
        core.store.tick += 1;
        outcome
    }

    pub(crate) fn run_once(systems: &Systems, core: &mut Core) -> Result<(), Error> {
        let systems = Checked::new(systems, SystemKind::OneOff)?;
        let mut sequence = Sequence::default();
        sequence.extend(systems, "run_system", &mut core.store);
        let deferred = apply_waiting(core)?;
        let outcome = pass(core, None, deferred, |pass| sequence.run(pass));
        core.store.trim_channels(false, true);
        outcome
    }

    /// Runs a stage with those that are attached to it, depth first.
    fn run(&mut self, id: StageId, pass: &mut Pass<'_>) -> Result<(), Error> {
        self.run_attached(id, Side::Before, pass)?;
        if !self[id].sequence.systems.is_empty() {
            #[cfg(feature = "tracing")]
            let _span = tracing::info_span!("stage", name = &*self[id].label.name).entered();
            self[id].sequence.run(pass)?;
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
        (0..self.0.len()).map(StageId).filter(|&id| self[id].anchor.is_none())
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
        let systems = self.in_order().into_iter().map(|id| &self[id]).flat_map(|stage| {
            let simulating = stage.sequence.segments.iter().filter(|segment| !segment.transient);
            simulating.flat_map(|segment| &stage.sequence.systems[segment.systems.clone()])
        });
        systems.filter(|system| wanted(system)).map(|system| system.definition().name()).collect()
    }
}

impl StageEntry {
    fn new(label: StageLabel<'static>) -> Self {
        Self {
            label,
            anchor: None,
            attached: Vec::new(),
            simulates: false,
            recorded: false,
            sequence: Sequence::default(),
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
