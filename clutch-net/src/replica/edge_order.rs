//! The order in which the edges of an update are made.
//!
//! A link, or an edge of an acyclic relation, is checked by a search from its target, which ends at once if no edge
//! leads on from there. So each is made before those that lead on from it. The edges of one target go by their ranks,
//! and its list then needs no sorting.

use std::collections::BTreeMap;

use clutch::dynamic::{DataType, Value};

use super::held::{EdgeKey, HeldEdge};

/// An entity within one relation: that one's place, and the slot.
type Node = (Option<usize>, u32);

pub(super) fn sort(edges: &mut [(EdgeKey, HeldEdge, Option<Value>)], relations: &[DataType]) {
    let is_checked = |key: &EdgeKey| key.relation.is_none_or(|place| relations[place].is_acyclic());
    let depths = depths(edges.iter().map(|&(key, ..)| key).filter(is_checked));
    edges.sort_by_cached_key(|(key, edge, _)| (depths.get(&(key.relation, key.ends[1])), edge.ranks[1]));
}

/// For each target, the length of the longest path that leads to it. One on or behind a cycle has none.
fn depths(edges: impl Iterator<Item = EdgeKey>) -> BTreeMap<Node, usize> {
    let (mut targets, mut waits) = (BTreeMap::<Node, Vec<Node>>::new(), BTreeMap::<Node, usize>::new());
    for EdgeKey { ends: [source, target], relation } in edges {
        targets.entry((relation, source)).or_default().push((relation, target));
        *waits.entry((relation, target)).or_default() += 1;
    }
    let mut layer = Vec::from_iter(targets.keys().copied().filter(|source| !waits.contains_key(source)));
    let (mut depths, mut depth) = (BTreeMap::new(), 0);
    while !layer.is_empty() {
        depth += 1;
        let reached = layer.iter().filter_map(|source| targets.get(source)).flatten().copied();
        layer = Vec::from_iter(reached.filter(|target| {
            let left = waits.entry(*target).or_default();
            *left -= 1;
            *left == 0
        }));
        depths.extend(layer.iter().map(|&target| (target, depth)));
    }
    depths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_lies_deeper_than_all_its_sources_unless_it_is_behind_a_cycle() {
        let edges = [[2, 3], [0, 3], [1, 2], [0, 1], [7, 8], [8, 7], [8, 9]];
        let depths = depths(edges.into_iter().map(|ends| EdgeKey { ends, relation: None }));
        assert_eq!(Vec::from_iter(depths), [((None, 1), 1), ((None, 2), 2), ((None, 3), 3)]);
    }
}
