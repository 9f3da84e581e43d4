//! What relations should do. Each is one list of edges, in the order in which they were made.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use clutch::Entity;

use super::ops::Change;
use super::plain::{Model, Outcome};
use super::ties::{Tie, farewell};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    /// The source and the target.
    pub ends: [Entity; 2],
    pub number: u32,
}

impl Edge {
    fn joins(&self, tie: Tie, [source, target]: [Entity; 2]) -> bool {
        self.ends == [source, target] || tie.is_symmetric() && self.ends == [target, source]
    }
}

impl Model {
    pub fn edges(&self, tie: Tie) -> &[Edge] {
        &self.edges[tie as usize]
    }

    pub fn edge(&self, tie: Tie, ends: [Entity; 2]) -> Option<u32> {
        self.edges(tie).iter().find(|edge| edge.joins(tie, ends)).map(|edge| edge.number)
    }

    /// For each entity, the far ends and the values of the edges of which it is the source (0) or the target (1).
    pub fn lists(&self, tie: Tie, side: usize) -> BTreeMap<Entity, Vec<(Entity, u32)>> {
        let mut lists = BTreeMap::<_, Vec<_>>::new();
        for &Edge { ends, number } in self.edges(tie) {
            let (near, far) = (ends[side], ends[1 - side]);
            lists.entry(near).or_default().push((far, number));
            if tie.is_symmetric() && near != far {
                lists.entry(far).or_default().push((near, number));
            }
        }
        lists
    }

    fn neighbours(&self, tie: Tie, entity: Entity, side: usize) -> Vec<Entity> {
        let far_end = |&Edge { ends, .. }: &Edge| match ends[side] == entity {
            true => Some(ends[1 - side]),
            false => (tie.is_symmetric() && ends[1 - side] == entity).then_some(ends[side]),
        };
        self.edges(tie).iter().filter_map(far_end).collect()
    }

    fn leads_to(&self, tie: Tie, from: Entity, to: Entity) -> bool {
        let (mut seen, mut open) = (BTreeSet::new(), vec![from]);
        while let Some(entity) = open.pop() {
            if seen.insert(entity) {
                open.extend(self.neighbours(tie, entity, 0));
            }
        }
        seen.contains(&to)
    }

    pub(super) fn reach_both(&self, scope: Option<Entity>, ends: [Entity; 2]) -> Result<(), Outcome> {
        let outcomes = ends.map(|end| self.reach(scope, end));
        if outcomes.contains(&Err(Outcome::Gone)) { Err(Outcome::Gone) } else { outcomes[0].and(outcomes[1]) }
    }

    /// Says whether there is such an edge.
    pub fn set_edge(&mut self, tie: Tie, ends: [Entity; 2], number: u32) -> bool {
        let edge = self.edges[tie as usize].iter_mut().find(|edge| edge.joins(tie, ends));
        edge.map(|edge| edge.number = if tie == Tie::Bound { 0 } else { number }).is_some()
    }

    pub(super) fn relate(&mut self, tie: Tie, ends: [Entity; 2], number: u32) -> Result<(), Outcome> {
        if self.edge(tie, ends).is_none() {
            if tie.is_acyclic() && self.leads_to(tie, ends[1], ends[0]) {
                return Err(Outcome::Refused);
            }
            for &end in &ends[..usize::from(tie.is_exclusive()) * (1 + usize::from(tie.is_symmetric()))] {
                self.neighbours(tie, end, 0).into_iter().for_each(|old| self.unrelate(tie, [end, old]));
            }
            self.edges[tie as usize].push(Edge { ends, number });
        }
        self.set_edge(tie, ends, number);
        self.met = self.met.wrapping_add(if tie == Tie::Knows { number } else { 0 });
        Ok(())
    }

    pub(super) fn unrelate(&mut self, tie: Tie, ends: [Entity; 2]) {
        if let Some(number) = self.edge(tie, ends).filter(|_| matches!(tie, Tie::Bound | Tie::Knows)) {
            self.queue.push_back((None, Change::Send(farewell(ends, number))));
        }
        self.edges[tie as usize].retain(|edge| !edge.joins(tie, ends));
    }

    /// Removes the edges of an entity, and lists those that are to be despawned for it.
    pub(super) fn isolate(&mut self, entity: Entity, doomed: &mut VecDeque<Entity>) {
        for tie in Tie::ALL {
            for target in self.neighbours(tie, entity, 0) {
                self.unrelate(tie, [entity, target]);
                doomed.extend((tie.cascades() && tie.is_symmetric()).then_some(target));
            }
            for source in self.neighbours(tie, entity, 1) {
                self.unrelate(tie, [source, entity]);
                doomed.extend(tie.cascades().then_some(source));
            }
        }
    }

    /// Makes an edge between two copies wherever there is one between their originals.
    pub(super) fn copy_edges(&mut self, copies: &BTreeMap<Entity, Entity>) {
        for tie in Tie::ALL {
            for Edge { ends, number } in self.edges(tie).to_vec() {
                if let [Some(&source), Some(&target)] = ends.map(|end| copies.get(&end)) {
                    assert_eq!(self.relate(tie, [source, target], number), Ok(()));
                }
            }
        }
    }
}
