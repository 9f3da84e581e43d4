//! Systems as the lines of the set-up, which `docs/formats.md` defines.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use super::executor::Sequence;
use super::systems::Listed;
use crate::map::Map;
use crate::store::{Store, SystemLine};

/// The line of one system. `earlier` is given how many places before it in its list a condition stands,
/// and gives that condition, and how many lines before it that is.
pub(super) fn line<'a>(
    listed: &Listed,
    stage: &Arc<str>,
    earlier: impl Fn(usize) -> (&'a Listed, usize),
) -> SystemLine {
    let refer = |distance| {
        let (condition, lines) = earlier(distance);
        format!("`{}` ({lines} before)", condition.definition.name())
    };
    let guard = listed.guard.map(|distance| format!("if {}", refer(distance)));
    let remarks = guard.into_iter().chain(listed.logic.iter().map(|logic| logic.map(refer).to_string()));
    SystemLine { stage: Arc::clone(stage), name: listed.definition.full_name(), remarks: remarks.collect() }
}

impl Sequence {
    /// The lines of the simulation systems from the position `from` on, where no schedule may be cut in two.
    pub(super) fn lines(&self, from: usize, stage: &Arc<str>, store: &Store) -> Vec<SystemLine> {
        let systems = self.systems[from..].iter().zip(&self.indices[from..]);
        let systems = Vec::from_iter(systems.filter_map(|(system, &index)| {
            Some((index, &store.systems.all[system.prepared.id().filter(|_| !system.transient)?]))
        }));
        let numbers = Map::from_iter(systems.iter().enumerate().map(|(number, &(index, _))| (index, number)));

        // Checksums know a system's memory by its occurrence. So where the occurrences that remember anything
        // do not run in the order added, that is part of the set-up.
        let mut as_added = Map::<_, BinaryHeap<_>>::default();
        systems
            .iter()
            .for_each(|&(index, state)| as_added.entry(state.key.name).or_default().push(Reverse(index)));
        let lines = systems.iter().enumerate().map(|(number, &(index, state))| {
            let listed = |index: usize| &self.added.systems[index].listed;
            let earlier = |distance| (listed(index - distance), number - numbers[&(index - distance)]);
            let mut line = line(listed(index), stage, earlier);
            let in_turn = as_added.get_mut(state.key.name).and_then(BinaryHeap::pop) == Some(Reverse(index));
            if !in_turn && state.is_stateful() {
                line.remarks.push(format!("added as number {}", state.key.occurrence + 1));
            }
            line
        });
        lines.collect()
    }
}
