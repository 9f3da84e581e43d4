//! Runs the systems of one stage, with the outcome of their running order.

use std::ops::Range;
use std::sync::Arc;

use super::order::{Added, Placement};
#[cfg(feature = "parallel")]
use super::parallel::ParallelSegment;
use super::scheduled::{Pass, ScheduledSystem, SystemId, run_in_order, run_traced};
use super::systems::Systems;
use crate::error::{Error, ScheduleError};
use crate::store::Store;
use crate::system::SystemKind;

/// Neighbouring systems of a stage. They are either of one transient schedule, or simulation systems of
/// which only the last can queue commands or fail. No entity moves while the latter run, so they may
/// run side by side. None of those has a `Lookup` of a component that an earlier one writes.
pub(super) struct Segment {
    /// Positions in the stage.
    pub(super) systems: Range<usize>,
    /// The transient schedule that they are from, as the index of its first system in the order added.
    pub(super) transient: Option<usize>,
    #[cfg(feature = "parallel")]
    parallel: ParallelSegment,
}

/// The systems of one stage. They all belong to one world.
#[derive(Default)]
pub(super) struct Sequence {
    /// In running order.
    pub(super) systems: Vec<ScheduledSystem>,
    pub(super) segments: Vec<Segment>,
    pub(super) added: Added,
    /// For each of `systems`, its index in `added`.
    pub(super) indices: Vec<usize>,
    /// For each of `added`, its position in `systems`.
    pub(super) positions: Vec<SystemId>,
}

impl Sequence {
    /// Binds the systems to the store, and adds them to the stage whose name is `stage`, or adds none.
    /// It gives the first position at which the stage has changed.
    pub(super) fn extend(
        &mut self,
        Systems(list): &Systems,
        kind: SystemKind,
        stage: &Arc<str>,
        store: &mut Store,
    ) -> Result<usize, ScheduleError> {
        let checked =
            list.iter().map(|listed| listed.definition.checked(kind)).collect::<Result<Vec<_>, _>>()?;
        let (transient, mut from) = (kind == SystemKind::Transient, self.systems.len());
        let placement = self.added.extend(list, transient, stage)?;
        for valid in checked {
            self.indices.push(self.systems.len());
            self.positions.push(SystemId(self.systems.len()));
            self.systems.push(ScheduledSystem::new(valid.prepare(stage, store), transient));
        }
        if let Placement::Reordered(order) = placement {
            self.reorder(order, store);
            from = 0;
        }
        (from..self.systems.len()).for_each(|position| self.settle(position));
        Ok(from)
    }

    fn reorder(&mut self, order: Vec<usize>, store: &mut Store) {
        let mut old = Vec::from_iter(self.systems.drain(..).map(Some));
        for (position, &index) in order.iter().enumerate() {
            let was = std::mem::replace(&mut self.positions[index], SystemId(position));
            self.systems.extend(old[was.0].take());
        }
        self.indices = order;
        self.segments.clear();
        let simulation = self.systems.iter().filter(|system| !system.transient);
        store.systems.reorder(&Vec::from_iter(simulation.filter_map(|system| system.prepared.id())));
    }

    /// Points the system at `position` to its conditions, and makes it the end of the last segment.
    fn settle(&mut self, position: usize) {
        let index = self.indices[position];
        let (added, earlier) =
            (&self.added.systems[index], |distance: usize| self.positions[index - distance]);
        let system = &mut self.systems[position];
        system.guard = added.listed.guard.map(earlier);
        system.logic = added.listed.logic.iter().map(|logic| logic.map(earlier)).collect();

        let transient = added.transient.then_some(added.schedule);
        let can_overlap = |earlier: &[ScheduledSystem]| {
            let is_written =
                |ty| earlier.iter().any(|system| system.definition().access().writes_component(ty));
            !self.systems[position - 1].holds_back()
                && self.systems[position].definition().access().lookups(is_written) == 0
        };
        let joined = self.segments.pop_if(|last| {
            last.transient == transient
                && (added.transient || can_overlap(&self.systems[last.systems.clone()]))
        });
        self.segments.push(Segment {
            systems: joined.map_or(position, |segment| segment.systems.start)..position + 1,
            transient,
            #[cfg(feature = "parallel")]
            parallel: ParallelSegment::default(),
        });
    }

    pub(super) fn run(&mut self, pass: &mut Pass<'_>) -> Result<(), Error> {
        // Constraints may split a transient schedule into several segments.
        let (mut failed, is_traced) = (Vec::new(), pass.core.tracer.is_some());
        for segment in &mut self.segments {
            if segment
                .transient
                .is_some_and(|schedule| pass.core.store.resimulating || failed.contains(&schedule))
            {
                continue;
            }
            #[cfg(feature = "parallel")]
            if segment.systems.len() > 1
                && segment.transient.is_none()
                && pass.core.store.parallel
                && !is_traced
            {
                segment.parallel.run(&mut self.systems, segment.systems.clone(), pass)?;
                continue;
            }
            let outcome = match is_traced {
                true => run_traced(&mut self.systems, segment.systems.clone(), pass),
                false => run_in_order(&mut self.systems, segment.systems.clone(), pass),
            };
            match outcome {
                Err(error) if segment.transient.is_some() => {
                    pass.deferred.get_or_insert(error);
                    failed.extend(segment.transient);
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }
}
