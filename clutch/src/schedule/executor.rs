//! Runs the systems of one stage, with the outcome of their listed order.

use std::ops::Range;
use std::sync::Arc;

#[cfg(feature = "parallel")]
use super::parallel::ParallelSegment;
use super::scheduled::{Pass, ScheduledSystem, SystemId, run_system};
use super::systems::Systems;
use crate::error::{Error, ScheduleError};
use crate::store::Store;
use crate::system::{SystemKind, Valid};

/// Neighbouring systems of a stage. They are either one transient schedule, or simulation systems of
/// which only the last can queue commands or fail. No entity moves while the latter run, so they may
/// run side by side.
pub(super) struct Segment {
    /// Positions in the stage.
    pub(super) systems: Range<usize>,
    pub(super) transient: bool,
    #[cfg(feature = "parallel")]
    parallel: ParallelSegment,
}

/// The systems of one stage. They all belong to one world.
#[derive(Default)]
pub(super) struct Sequence {
    pub(super) systems: Vec<ScheduledSystem>,
    pub(super) segments: Vec<Segment>,
}

/// Systems that have passed their checks, and have not been added yet.
pub(super) struct Checked {
    /// Each system, and how many places before it its condition stands.
    systems: Vec<(Valid, Option<usize>)>,
    transient: bool,
}

impl Checked {
    pub(super) fn new(systems: &Systems, kind: SystemKind) -> Result<Self, ScheduleError> {
        let systems = systems.0.iter().map(|listed| Ok((listed.definition.checked(kind)?, listed.guard)));
        Ok(Self { systems: systems.collect::<Result<_, _>>()?, transient: kind == SystemKind::Transient })
    }
}

impl Sequence {
    /// Binds the systems to the store, and appends them to the stage whose name is `stage`.
    pub(super) fn extend(&mut self, Checked { systems, transient }: Checked, stage: &str, store: &mut Store) {
        let (stage, first) = (Arc::from(stage), self.systems.len());
        for (valid, distance) in systems {
            let prepared = valid.prepare(&stage, store);
            let index = self.systems.len();
            let joins_last_segment = match self.segments.last() {
                Some(_) if transient => index > first,
                Some(segment) => !segment.transient && !self.systems[index - 1].holds_back(),
                None => false,
            };
            let joined = self.segments.pop_if(|_| joins_last_segment);
            self.segments.push(Segment {
                systems: joined.map_or(index, |segment| segment.systems.start)..index + 1,
                transient,
                #[cfg(feature = "parallel")]
                parallel: ParallelSegment::default(),
            });
            let guard = distance.map(|distance| SystemId(index - distance));
            self.systems.push(ScheduledSystem::new(prepared, guard, transient));
        }
    }

    pub(super) fn run(&mut self, pass: &mut Pass<'_>) -> Result<(), Error> {
        for segment in &mut self.segments {
            if segment.transient && pass.core.store.resimulating {
                continue;
            }
            #[cfg(feature = "parallel")]
            if segment.systems.len() > 1
                && !segment.transient
                && pass.core.store.parallel
                && segment.parallel.is_due()
            {
                segment.parallel.run(&mut self.systems, segment.systems.clone(), pass)?;
                continue;
            }
            match segment
                .systems
                .clone()
                .try_for_each(|index| run_system(&mut self.systems, SystemId(index), pass))
            {
                Err(error) if segment.transient => _ = pass.deferred.get_or_insert(error),
                outcome => outcome?,
            }
        }
        Ok(())
    }
}
