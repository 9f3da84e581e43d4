//! The questions about a graph that take more than one step. None of them recurses.

use super::graph::Graph;
use super::lists::{Neighbours, Side};
use crate::entity::Entity;
use crate::map::{Map, Set};

impl Graph {
    /// Whether a new edge between these ends would close a cycle.
    ///
    /// It searches on from the target and back from the source, an edge at a time each, and gives up when
    /// either search ends. So joining a long chain or a large fan at either end is cheap.
    pub(crate) fn would_cycle(&self, [source, target]: [Entity; 2]) -> bool {
        let is_end = |entity, side| self.neighbours(entity, side).next().is_none();
        if source == target || is_end(source, Side::Sources) || is_end(target, Side::Targets) {
            return source == target;
        }
        let (onward, back) = (self.reachable(target, Side::Targets), self.reachable(source, Side::Sources));
        onward.zip(back).any(|reached| reached.0 == source || reached.1 == target)
    }

    /// The far end of each edge that can be reached from `start`.
    fn reachable(&self, start: Entity, side: Side) -> impl Iterator<Item = Entity> {
        let mut seen = Set::default();
        let mut open: Vec<Neighbours<'_>> = vec![self.neighbours(start, side)];
        std::iter::from_fn(move || {
            loop {
                if let Some(entity) = open.last_mut()?.next() {
                    open.extend(seen.insert(entity).then(|| self.neighbours(entity, side)));
                    return Some(entity);
                }
                open.pop();
            }
        })
    }

    /// An edge that lies on a cycle or behind one, if there is any.
    #[cfg(feature = "save")]
    pub(crate) fn edge_past_a_cycle(&self) -> Option<[Entity; 2]> {
        let ends = || self.edges.items().iter().map(|edge| edge.ends);
        let mut waits = Map::<_, usize>::default();
        ends().for_each(|[_, target]| *waits.entry(target).or_default() += 1);
        let mut free = self.ends_by_slot();
        free.retain(|source| !waits.contains_key(source));
        while let Some(source) = free.pop() {
            for target in self.neighbours(source, Side::Targets) {
                let left = waits.entry(target).or_default();
                *left -= 1;
                free.extend((*left == 0).then_some(target));
            }
        }
        ends().find(|[source, _]| waits.get(source).is_some_and(|&left| left > 0))
    }

    /// Each entity that has an edge, by slot.
    pub(crate) fn ends_by_slot(&self) -> Vec<Entity> {
        let mut ends = Vec::from_iter(self.edges.items().iter().flat_map(|edge| edge.ends));
        ends.sort_unstable();
        ends.dedup();
        ends
    }

    /// The rows of the edges between the `wanted` entities, in an order in which linking them again gives every
    /// list its order. `entities` lists those that may have edges. The result depends only on that list
    /// and on the lists of neighbours.
    pub(crate) fn linking_order(&self, entities: &[Entity], wanted: impl Fn(Entity) -> bool) -> Vec<usize> {
        // For each edge that is still to be placed, those just before it in its two lists.
        let (mut earlier, mut rows) = (Map::<usize, [Option<usize>; 2]>::default(), Vec::new());
        for &entity in entities {
            for &side in self.sides() {
                let mut previous = None;
                for ends in self.edges_of(entity, side).filter(|ends| ends.iter().all(|&end| wanted(end))) {
                    let row = self.find(ends).expect("a list holds only the ends of edges");
                    let before = earlier.entry(row).or_default();
                    before[usize::from(before[0].is_some())] = previous.replace(row);
                    rows.push(row);
                }
            }
        }
        // The order in which the edges were made fits every list, so this meets no cycle.
        let (mut order, mut open) = (Vec::with_capacity(earlier.len()), Vec::new());
        for row in rows {
            open.push(row);
            while let Some(&row) = open.last() {
                match earlier.get_mut(&row).map(|before| before.iter_mut().find_map(Option::take)) {
                    Some(Some(before)) => open.push(before),
                    _ => order.extend(open.pop().filter(|row| earlier.remove(row).is_some())),
                }
            }
        }
        order
    }
}
