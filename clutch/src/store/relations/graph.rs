//! The edges of one relation, without their values.
//!
//! The rows of the edges and the chunks of the lists depend on the history, so nothing that users can
//! observe may depend on them.

use std::slice;

use super::lists::{Chunk, Lists, Neighbours, Side};
use super::row_map::RowMap;
use crate::component::RelationRules;
use crate::entity::Entity;
use crate::store::ids::NONE;
use crate::store::lists::VersionedVec;
use crate::store::writes::Stamp;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Edge {
    /// The source and the target. In a symmetric relation, the source has the lower slot.
    pub(crate) ends: [Entity; 2],
    /// For each end, the chunk of its list that holds the other end, or `NONE`.
    chunks: [u32; 2],
}

pub(crate) struct Graph {
    pub(crate) rules: RelationRules,
    pub(crate) edges: VersionedVec<Edge>,
    /// A symmetric relation has only lists of targets. One that is exclusive and not symmetric needs none.
    pub(crate) lists: Lists,
    /// The row of each edge, by [`key`]. It follows from the edges.
    rows: RowMap,
}

/// Where a source has one target at most, it alone is the key, and so leads to that target.
#[inline]
fn key(rules: RelationRules, [source, target]: [Entity; 2]) -> u64 {
    u64::from(source.index()) | if rules.has_one_target() { 0 } else { u64::from(target.index()) << 32 }
}

impl Graph {
    pub(crate) fn new(rules: RelationRules) -> Self {
        Self { rules, edges: VersionedVec::default(), lists: Lists::default(), rows: RowMap::default() }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.edges.len()
    }

    #[inline]
    fn as_stored(&self, [source, target]: [Entity; 2]) -> [Entity; 2] {
        if self.rules.symmetric && target < source { [target, source] } else { [source, target] }
    }

    /// The row of the edge between two handles, which need not be alive.
    #[inline]
    pub(crate) fn find(&self, ends: [Entity; 2]) -> Option<usize> {
        let ends = self.as_stored(ends);
        let row = self.rows.get(key(self.rules, ends))? as usize;
        (self.edges.items()[row].ends == ends).then_some(row)
    }

    /// The targets or the sources of a live entity.
    #[inline]
    pub(crate) fn neighbours(&self, entity: Entity, side: Side) -> Neighbours<'_> {
        if side == Side::Targets && self.rules.has_one_target() {
            let row = self.rows.get(key(self.rules, [entity; 2]));
            return Neighbours::of(
                row.map_or(&[], |row| slice::from_ref(&self.edges.items()[row as usize].ends[1])),
            );
        }
        self.lists.of(entity.index(), if self.rules.symmetric { Side::Targets } else { side })
    }

    /// The target of any handle, where a source has one at most. An edge shows that its ends are alive.
    #[inline]
    pub(crate) fn only_target(&self, source: Entity) -> Option<Entity> {
        let [held, target] = self.edges.items()[self.rows.get(key(self.rules, [source; 2]))? as usize].ends;
        (held == source).then_some(target)
    }

    /// The sides on which an entity has different lists.
    pub(crate) fn sides(&self) -> &'static [Side] {
        if self.rules.symmetric { &[Side::Targets] } else { &[Side::Targets, Side::Sources] }
    }

    /// The edges of a live entity on one side, each as its source and its target.
    #[inline]
    pub(crate) fn edges_of(&self, entity: Entity, side: Side) -> impl Iterator<Item = [Entity; 2]> {
        self.neighbours(entity, side).map(move |other| side.ends(entity, other))
    }

    /// An edge that must go before there can be a new one between these ends.
    #[inline]
    pub(crate) fn rival(&self, [source, target]: [Entity; 2]) -> Option<[Entity; 2]> {
        let edge_of = |end| self.edges_of(end, Side::Targets).next();
        let RelationRules { exclusive, symmetric, .. } = self.rules;
        exclusive.then(|| edge_of(source).or_else(|| symmetric.then(|| edge_of(target))?))?
    }

    /// Adds a new edge that has no [`rival`](Self::rival), in the last row and at the end of its lists.
    #[inline]
    pub(crate) fn link(&mut self, ends: [Entity; 2]) {
        let ends @ [source, target] = self.as_stored(ends);
        let forward = match self.rules.has_one_target() {
            true => NONE,
            false => self.lists.push(source.index(), Side::Targets, target),
        };
        let backward = match self.rules.symmetric {
            true if source == target => NONE,
            true => self.lists.push(target.index(), Side::Targets, source),
            false => self.lists.push(target.index(), Side::Sources, source),
        };
        let row = u32::try_from(self.len()).expect("a relation has fewer than 2^32 edges");
        self.rows.insert(key(self.rules, ends), row);
        self.edges.push(Edge { ends, chunks: [forward, backward] });
    }

    /// Removes the edge in `row`, and moves the last one there.
    #[inline]
    pub(super) fn unlink(&mut self, row: usize) {
        let Edge { ends: ends @ [source, target], chunks } = self.edges.items()[row];
        for (chunk, other) in chunks.into_iter().zip([target, source]).filter(|&(chunk, _)| chunk != NONE) {
            self.lists.remove(chunk, other);
        }
        self.rows.remove(key(self.rules, ends));
        if let Some(moved) = self.edges.swap_remove(row) {
            self.rows.insert(key(self.rules, moved.ends), row as u32);
        } else if row == 0 {
            self.lists.reset();
        }
    }

    /// Moves `other` to the end of one list of `owner`, which must hold it.
    #[cfg(feature = "save")]
    pub(crate) fn move_to_end(&mut self, owner: Entity, side: Side, other: Entity) {
        let row = self.find(side.ends(owner, other)).expect("the list holds it");
        let edge = self.edges.get_mut(row);
        let (end, side) = match self.rules.symmetric {
            true => (usize::from(edge.ends[0] != owner), Side::Targets),
            false => (side as usize, side),
        };
        if edge.chunks[end] != NONE {
            self.lists.remove(edge.chunks[end], other);
            edge.chunks[end] = self.lists.push(owner.index(), side, other);
        }
    }

    /// Lets the two functions put back what was written after `since`, and mends what follows from that.
    pub(crate) fn restore(
        &mut self,
        since: Stamp,
        edges: impl FnOnce(&mut VersionedVec<Edge>),
        chunks: impl FnOnce(&mut VersionedVec<Chunk>),
    ) {
        let rules = self.rules;
        self.rows.follow_restore(&mut self.edges, since, edges, |edge| Some(key(rules, edge.ends)));
        self.lists.restore(since, chunks);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.edges.shrink_to_fit();
        self.lists.shrink_to_fit();
        self.rows.shrink_to_fit();
    }

    /// Stamps the written blocks, and says whether there were any.
    pub(super) fn seal(&mut self, now: Stamp) -> bool {
        self.edges.seal(now) | self.lists.chunks.seal(now) | self.lists.free.seal(now)
    }
}
