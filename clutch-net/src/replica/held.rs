//! The bytes of all that the replica's world holds, which the server's deltas refer to.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use clutch::Entity;
use clutch::dynamic::{DataType, ValueShape};

use super::meter::Charge;
use crate::protocol::delta::ValueBytes;

/// About what each takes in the replica and in its world, besides the bytes of the values.
pub(super) const ENTITY_COST: usize = 160;
const VALUE_COST: usize = 64;
pub(super) const EDGE_COST: usize = 384;

pub(super) struct HeldShape {
    pub(super) shape: ValueShape,
    pub(super) _charge: Charge,
}

pub(super) struct HeldValue {
    pub(super) ty: DataType,
    pub(super) shape: Arc<HeldShape>,
    pub(super) bytes: ValueBytes,
}

impl HeldValue {
    /// About what it takes: it is here as bytes, and in the world as itself.
    pub(super) fn cost(&self) -> usize {
        VALUE_COST + 2 * self.bytes.len() + self.ty.size()
    }
}

impl PartialEq for HeldValue {
    fn eq(&self, other: &Self) -> bool {
        (self.ty, &self.bytes, &self.shape.shape) == (other.ty, &other.bytes, &other.shape.shape)
    }
}

/// The components of one entity, or the resources.
pub(super) struct Values {
    list: Vec<HeldValue>,
    charge: Charge,
}

impl Values {
    pub(super) fn new(charge: Charge) -> Self {
        Self { list: Vec::new(), charge }
    }

    pub(super) fn types(&self) -> impl Iterator<Item = DataType> {
        self.list.iter().map(|value| value.ty)
    }

    pub(super) fn cost(&self) -> usize {
        self.charge.bytes()
    }

    pub(super) fn len(&self) -> usize {
        self.list.len()
    }

    pub(super) fn get(&self, ty: DataType) -> Option<&HeldValue> {
        self.list.iter().find(|value| value.ty == ty)
    }

    pub(super) fn edit(&mut self, put: impl ExactSizeIterator<Item = HeldValue>, removed: &[DataType]) {
        self.list.retain(|value| !removed.contains(&value.ty));
        self.list.reserve_exact(put.len().saturating_sub(self.list.len()));
        for value in put {
            match self.list.iter_mut().find(|old| old.ty == value.ty) {
                Some(old) => *old = value,
                None => self.list.push(value),
            }
        }
        self.charge.set(ENTITY_COST + self.list.iter().map(HeldValue::cost).sum::<usize>());
    }
}

pub(super) struct HeldEntity {
    pub(super) entity: Entity,
    pub(super) values: Values,
    /// The `current_tick()` of its last change.
    pub(super) tick: u64,
}

/// The source's slot and the target's, and the relation. A link is from the child to its parent, and has none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct EdgeKey {
    pub(super) ends: [u32; 2],
    /// Its place in [`Edges::relations`].
    pub(super) relation: Option<usize>,
}

pub(super) struct HeldEdge {
    /// Its places in the list of its source and in that of its target.
    pub(super) ranks: [u64; 2],
    pub(super) value: Option<HeldValue>,
    pub(super) _charge: Charge,
}

/// One entity's parent, children, targets or sources.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct List {
    pub(super) owner: u32,
    pub(super) relation: Option<usize>,
    /// Whether it has the sources of the owner's edges, or else their targets.
    pub(super) has_sources: bool,
}

#[derive(Default)]
pub(super) struct Edges {
    /// The relations that have had an edge. Unlike the server's numbers, these places outlast a connection.
    pub(super) relations: Vec<DataType>,
    by_key: BTreeMap<EdgeKey, HeldEdge>,
    /// Each edge is here for both of its lists, with its rank there.
    lists: BTreeSet<(List, u64, EdgeKey)>,
}

/// It is before every other key.
const FIRST_KEY: EdgeKey = EdgeKey { ends: [0; 2], relation: None };

impl Edges {
    pub(super) fn key(&mut self, relation: Option<DataType>, ends: [u32; 2]) -> EdgeKey {
        let relation = relation.map(|ty| {
            self.relations.iter().position(|&known| known == ty).unwrap_or_else(|| {
                self.relations.push(ty);
                self.relations.len() - 1
            })
        });
        EdgeKey { ends, relation }
    }

    pub(super) fn get(&self, key: EdgeKey) -> Option<&HeldEdge> {
        self.by_key.get(&key)
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = EdgeKey> {
        self.by_key.keys().copied()
    }

    /// The list of an edge's source, and that of its target.
    pub(super) fn lists_of(&self, EdgeKey { ends, relation }: EdgeKey) -> [List; 2] {
        let is_symmetric = relation.is_some_and(|place| self.relations[place].is_symmetric());
        [0, 1].map(|end| List { owner: ends[end], relation, has_sources: end == 1 && !is_symmetric })
    }

    /// The ranks and the edges of a list from a rank on, in order.
    pub(super) fn list(&self, list: List, from: u64) -> impl Iterator<Item = (u64, EdgeKey)> {
        let entries = self.lists.range((list, from, FIRST_KEY)..).take_while(move |entry| entry.0 == list);
        entries.map(|&(_, rank, key)| (rank, key))
    }

    pub(super) fn insert(&mut self, key: EdgeKey, edge: HeldEdge) {
        self.remove(key);
        self.lists
            .extend(self.lists_of(key).into_iter().zip(edge.ranks).map(|(list, rank)| (list, rank, key)));
        self.by_key.insert(key, edge);
    }

    pub(super) fn remove(&mut self, key: EdgeKey) -> bool {
        let Some(edge) = self.by_key.remove(&key) else { return false };
        for (list, rank) in self.lists_of(key).into_iter().zip(edge.ranks) {
            self.lists.remove(&(list, rank, key));
        }
        true
    }

    pub(super) fn remove_all_of(&mut self, owner: u32) {
        let first = (List { owner, relation: None, has_sources: false }, 0, FIRST_KEY);
        while let Some(&(_, _, key)) = self.lists.range(first..).next().filter(|entry| entry.0.owner == owner)
        {
            self.remove(key);
        }
    }
}

pub(super) struct Held {
    /// By slot.
    pub(super) entities: HashMap<u32, HeldEntity, ahash::RandomState>,
    pub(super) resources: Values,
    pub(super) edges: Edges,
    /// The cost of the entities that have entered a table since the world was last shrunk.
    pub(super) moved: usize,
}

impl Held {
    pub(super) fn new(charge: Charge) -> Self {
        // The server chooses the slots, and must not be able to make them all collide.
        let [a, b, c, d] = [0_u8, 1, 2, 3].map(|index| RandomState::new().hash_one(index));
        let entities = HashMap::with_hasher(ahash::RandomState::with_seeds(a, b, c, d));
        Self { entities, resources: Values::new(charge), edges: Edges::default(), moved: 0 }
    }
}
