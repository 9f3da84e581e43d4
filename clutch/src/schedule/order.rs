//! Resolves the constraints on the systems of one stage to one list. `docs/composing.md` states the rule.
//!
//! Here a system is its index in the order added.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::label::Label;
use super::systems::{Listed, Rule};
use crate::error::ScheduleError;
use crate::map::{Map, Set};

/// The systems of a stage, in the order added.
#[derive(Default)]
pub(super) struct Added {
    pub(super) systems: Vec<AddedSystem>,
    /// All that any `before` or `after` names.
    named: Set<Label>,
}

pub(super) struct AddedSystem {
    pub(super) listed: Listed,
    /// The index of the first system of its schedule.
    pub(super) schedule: usize,
    pub(super) transient: bool,
}

/// Says that one system must run before another.
#[derive(Clone, Copy)]
pub(super) struct Constraint {
    pub(super) first: usize,
    pub(super) second: usize,
    /// The system that was given the rule, and the rule. Neighbours in a list have none.
    pub(super) cause: Option<(usize, Rule)>,
}

/// Where new systems go.
pub(super) enum Placement {
    /// After all the others, as listed.
    AtTheEnd,
    /// This is the new running order of the whole stage.
    Reordered(Vec<usize>),
}

impl Added {
    /// Adds the systems of one schedule, unless they would close a cycle.
    pub(super) fn extend(
        &mut self,
        list: &[Listed],
        transient: bool,
        stage: &str,
    ) -> Result<Placement, ScheduleError> {
        let schedule = self.systems.len();
        self.systems.extend(list.iter().map(|listed| AddedSystem {
            listed: listed.clone(),
            schedule,
            transient,
        }));

        // If nothing has to wait for a new system, the order of the others holds. This keeps a long run of
        // additions linear.
        let rules = || list.iter().flat_map(|listed| &listed.rules);
        let named = Set::from_iter(rules().filter_map(|rule| rule.target()));
        let is_named = |label| self.named.contains(&label) || named.contains(&label);
        let placement = if list.iter().flat_map(Listed::labels).any(is_named)
            || rules().any(|rule| matches!(rule, Rule::Before(_)))
        {
            let order = self.resolve().map_err(|cycle| ScheduleError::OrderCycle {
                stage: stage.into(),
                steps: cycle.into_iter().map(|step| self.describe(step)).collect(),
            });
            Placement::Reordered(order.inspect_err(|_| self.systems.truncate(schedule))?)
        } else {
            Placement::AtTheEnd
        };
        self.named.extend(rules().filter_map(|rule| rule.target()));
        Ok(placement)
    }

    /// The systems that each set or function stands for.
    pub(super) fn members(&self) -> Map<Label, Vec<usize>> {
        let mut members = Map::<_, Vec<_>>::default();
        for (index, system) in self.systems.iter().enumerate() {
            system.listed.labels().for_each(|label| members.entry(label).or_default().push(index));
        }
        members
    }

    pub(super) fn constraints(&self) -> Vec<Constraint> {
        let (members, mut constraints) = (self.members(), Vec::new());
        for (index, system) in self.systems.iter().enumerate() {
            if index > system.schedule {
                constraints.push(Constraint { first: index - 1, second: index, cause: None });
            }
            for &rule in &system.listed.rules {
                for &other in rule.target().and_then(|label| members.get(&label)).into_iter().flatten() {
                    let (first, second) =
                        if let Rule::Before(_) = rule { (index, other) } else { (other, index) };
                    let in_list_order =
                        first < second && self.systems[first].schedule == self.systems[second].schedule;
                    let second = if in_list_order { second } else { self.first_condition(second) };
                    constraints.push(Constraint { first, second, cause: Some((index, rule)) });
                }
            }
        }
        constraints
    }

    /// The start of the conditions that stand directly before a system and guard it, or else the system.
    fn first_condition(&self, mut index: usize) -> usize {
        while self.systems[index].listed.guard == Some(1) || self.systems[index].listed.follows_a_side {
            index -= 1;
        }
        index
    }

    /// The running order, or the steps of a cycle.
    fn resolve(&self) -> Result<Vec<usize>, Vec<Constraint>> {
        let (count, mut constraints) = (self.systems.len(), self.constraints());
        let is_transient = |index: usize| self.systems[index].transient;

        // The simulation is ordered alone, so that it is the same with any transient systems or none. So a
        // constraint between the two kinds never counts towards a cycle.
        let within_a_kind = |step: &Constraint| is_transient(step.first) == is_transient(step.second);
        let apart = Graph::new(count, constraints.iter().copied().filter(within_a_kind));
        let (any_order, mut ranks) = (apart.sorted(|index| index)?, Vec::from_iter(0..count));
        apart.pull(&mut ranks, &any_order, Constraint::pulls);
        let mut fixed = apart.sorted(|index| ranks[index])?;
        fixed.retain(|&index| !is_transient(index));

        // For each system, how many of the simulation's must have run by the time that it has.
        let mut reached = vec![0; count];
        (1..).zip(&fixed).for_each(|(number, &index)| reached[index] = number);
        let across = constraints.iter().filter(|step| !within_a_kind(step));
        let steps = across.chain(any_order.iter().flat_map(|&index| &apart.0[index]));
        for step in steps.filter(|step| is_transient(step.second)) {
            reached[step.second] = reached[step.second].max(reached[step.first]);
        }

        // Transient systems are fitted in. The simulation cannot wait for one, so it moves up instead. If it
        // must also follow a later part of the simulation, then that wins.
        constraints.retain(|step| is_transient(step.second) || reached[step.first] < reached[step.second]);
        constraints.extend(fixed.array_windows().map(|&[first, second]| Constraint {
            first,
            second,
            cause: None,
        }));
        let all = Graph::new(count, constraints.into_iter());
        all.pull(&mut ranks, &any_order, |step| {
            is_transient(step.first) && (step.pulls() || !is_transient(step.second))
        });
        all.sorted(|index| ranks[index])
    }

    fn describe(&self, step: Constraint) -> String {
        let name = |index: usize| self.systems[index].listed.definition.full_name();
        format!("`{}` precedes `{}`, since {}", name(step.first), name(step.second), self.reason(step))
    }

    pub(super) fn reason(&self, step: Constraint) -> String {
        match step.cause {
            Some((index, rule)) => {
                format!("`{}` is {rule}", self.systems[index].listed.definition.full_name())
            }
            None => "they are listed so".into(),
        }
    }
}

impl Constraint {
    /// Whether the first system counts as added no later than the second.
    fn pulls(&self) -> bool {
        !matches!(self.cause, Some((_, Rule::After(_))))
    }
}

/// For each system, the constraints in which it comes first.
struct Graph(Vec<Vec<Constraint>>);

impl Graph {
    fn new(systems: usize, constraints: impl Iterator<Item = Constraint>) -> Self {
        let mut graph = vec![Vec::new(); systems];
        constraints.for_each(|step| graph[step.first].push(step));
        Self(graph)
    }

    /// Lowers the rank of each system to that of any which it precedes by a constraint that `pulls`.
    /// `order` must meet those constraints.
    fn pull(&self, ranks: &mut [usize], order: &[usize], pulls: impl Fn(&Constraint) -> bool) {
        for step in order.iter().rev().flat_map(|&index| &self.0[index]).filter(|step| pulls(step)) {
            ranks[step.first] = ranks[step.first].min(ranks[step.second]);
        }
    }

    /// Each time takes, of the systems whose predecessors are placed, the one of the lowest rank, and among
    /// those the earliest added. It fails with the steps of a cycle.
    fn sorted(&self, rank: impl Fn(usize) -> usize) -> Result<Vec<usize>, Vec<Constraint>> {
        let mut waits = vec![0_usize; self.0.len()];
        self.0.iter().flatten().for_each(|step| waits[step.second] += 1);
        let entry = |index| Reverse((rank(index), index));
        let mut ready = BinaryHeap::from_iter((0..waits.len()).filter(|&index| waits[index] == 0).map(entry));
        let mut order = Vec::with_capacity(waits.len());
        while let Some(Reverse((_, index))) = ready.pop() {
            order.push(index);
            for step in &self.0[index] {
                waits[step.second] -= 1;
                ready.extend((waits[step.second] == 0).then(|| entry(step.second)));
            }
        }
        if order.len() == waits.len() { Ok(order) } else { Err(self.cycle(&waits)) }
    }

    /// Each system that still waits does so for another that does, so walking back must come round.
    fn cycle(&self, waits: &[usize]) -> Vec<Constraint> {
        let mut blocker = vec![None; waits.len()];
        for &step in self.0.iter().flatten().filter(|step| waits[step.first] > 0) {
            blocker[step.second].get_or_insert(step);
        }
        let mut index = waits.iter().position(|&waits| waits > 0).expect("a system still waits");
        let mut steps = Vec::new();
        while let Some(step) = blocker[index].take() {
            steps.push(step);
            index = step.first;
        }
        let start = steps.iter().position(|step| step.second == index).expect("the walk has come round");
        steps.drain(start..).rev().collect()
    }
}
