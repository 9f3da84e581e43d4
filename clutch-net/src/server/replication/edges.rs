//! The links and the edges of the replicated relations. A link counts as an edge from the child to its parent.
//!
//! A replica has only some of each list, and gets those in any order. So each edge has a *rank* in both of its lists,
//! by which the replica sorts. Ranks rise along a list, and stay as they are while that holds.

use std::collections::{BTreeMap, BTreeSet};

use clutch::dynamic::{WriteCursor, Written};
use clutch::{Entity, World};

use super::types::{ReplicatedRelation, Side, Types};
use super::value::{Map, Set, Value};
use crate::error_queue::ErrorQueue;

/// Which relation an edge is of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Kind {
    Link,
    /// With its place in [`Types::relations`].
    Relation(u32),
}

impl Kind {
    fn relation(self, types: &Types) -> Option<&ReplicatedRelation> {
        match self {
            Self::Link => None,
            Self::Relation(place) => Some(&types.relations[place as usize]),
        }
    }

    fn is_symmetric(self, types: &Types) -> bool {
        self.relation(types).is_some_and(|relation| relation.values.ty.is_symmetric())
    }

    /// Whether an edge that has gone could rule out a new one from another source, by a cycle or as a rival.
    pub(super) fn is_entangled(self, types: &Types) -> bool {
        self.relation(types).is_none_or(|relation| relation.values.ty.is_acyclic())
            || self.is_symmetric(types)
    }

    /// The sides on which an entity has different lists.
    fn sides(self, types: &Types) -> &'static [Side] {
        if self.is_symmetric(types) { &[Side::Targets] } else { &[Side::Targets, Side::Sources] }
    }
}

/// In a symmetric relation, the source has the lower slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key {
    pub(super) source: Entity,
    pub(super) kind: Kind,
    pub(super) target: Entity,
}

#[derive(Clone, PartialEq)]
pub(super) struct Edge {
    /// Its ranks in the list of its source and in that of its target.
    pub(super) ranks: [u64; 2],
    /// A link has none.
    pub(super) value: Option<Value>,
}

/// One entity's children, parent, targets or sources.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct List(Entity, Kind, Side);

impl List {
    /// Visits its edges in link order.
    fn for_each(self, world: &World, types: &Types, scratch: &mut Vec<Entity>, mut visit: impl FnMut(Key)) {
        let Self(owner, kind, side) = self;
        scratch.clear();
        match (kind.relation(types), side) {
            (Some(relation), _) => (relation.list)(world, owner, side, scratch),
            (None, Side::Targets) => scratch.extend(world.parent(owner)),
            (None, Side::Sources) => scratch.extend(world.children(owner)),
        }
        let is_symmetric = kind.is_symmetric(types);
        for &other in &*scratch {
            let is_source = if is_symmetric { owner <= other } else { side == Side::Targets };
            let (source, target) = if is_source { (owner, other) } else { (other, owner) };
            visit(Key { source, kind, target });
        }
    }
}

#[derive(Default)]
pub(super) struct Edges {
    all: Map<Key, Edge>,
    parents: Map<Entity, Entity>,
    /// Each edge that the last refresh changed, with what it was before.
    pub(super) changed: BTreeMap<Key, Option<Edge>>,
    /// The tops of the subtrees that the last refresh found to have another parent.
    pub(super) moved: Vec<Entity>,
    scratch: Vec<Entity>,
}

impl Edges {
    pub(super) fn get(&self, key: &Key) -> Option<&Edge> {
        self.all.get(key)
    }

    /// Visits each edge of a live entity.
    pub(super) fn for_each_of(
        &mut self,
        entity: Entity,
        world: &World,
        types: &Types,
        mut visit: impl FnMut(Key, &Edge),
    ) {
        if self.all.is_empty() {
            return;
        }
        for kind in (0..types.relations.len() as u32).map(Kind::Relation).chain([Kind::Link]) {
            for &side in kind.sides(types) {
                List(entity, kind, side).for_each(world, types, &mut self.scratch, |key| {
                    self.all.get(&key).into_iter().for_each(|edge| visit(key, edge));
                });
            }
        }
    }

    /// The edges of the relations that are new. The scene's own cursor has passed over them.
    pub(super) fn of_new_relations(world: &mut World, types: &Types) -> Vec<Key> {
        let new = Vec::from_iter((0..).zip(&types.relations).filter(|(_, relation)| relation.values.is_new));
        if new.is_empty() {
            return Vec::new();
        }
        let mut fresh = WriteCursor::new();
        let everything = fresh.advance(world);
        new.into_iter().flat_map(|(place, relation)| keys_of(everything, place, relation)).collect()
    }

    pub(super) fn refresh(
        &mut self,
        written: Written<'_>,
        mut keys: Vec<Key>,
        types: &mut Types,
        errors: &mut ErrorQueue,
    ) {
        let (world, mut lists) = (written.world(), BTreeSet::new());
        self.refresh_links(written, &mut lists);
        keys.extend(
            (0..).zip(&types.relations).flat_map(|(place, relation)| keys_of(written, place, relation)),
        );
        keys.sort_unstable();
        keys.dedup();
        for key @ Key { source, kind, target } in keys {
            let Kind::Relation(place) = kind else { continue };
            let (relation, old) = (&mut types.relations[place as usize].values, self.all.get(&key));
            let likely = old.and_then(|old| old.value.as_ref()).map(|old| &old.shape);
            let Some(encoded) = errors.note(relation.source.encode(world, [source, target], likely)) else {
                continue;
            };
            let ranks = old.map_or([0; 2], |old| old.ranks);
            let edge =
                encoded.map(|encoded| Edge { ranks, value: Some(Value::new(relation.number, encoded)) });
            if edge.is_some() {
                let back = if relation.ty.is_symmetric() { Side::Targets } else { Side::Sources };
                lists.extend([List(source, kind, Side::Targets), List(target, kind, back)]);
            }
            self.set(key, edge);
        }
        lists.into_iter().for_each(|list| self.rank(list, world, types));
    }

    fn refresh_links(&mut self, written: Written<'_>, lists: &mut BTreeSet<List>) {
        let (world, mut moved) = (written.world(), Set::default());
        let has_links = !self.parents.is_empty();
        let despawned =
            written.entities().take_while(|_| has_links).filter(|&entity| !world.contains(entity));
        for child in despawned.chain(written.links()) {
            let new = world.parent(child);
            lists.extend(new.map(|parent| List(parent, Kind::Link, Side::Sources)));
            let old = match new {
                Some(parent) => self.parents.insert(child, parent),
                None => self.parents.remove(&child),
            };
            if old != new {
                let key = |target| Key { source: child, kind: Kind::Link, target };
                old.into_iter().for_each(|parent| self.set(key(parent), None));
                new.into_iter()
                    .for_each(|parent| self.set(key(parent), Some(Edge { ranks: [0; 2], value: None })));
                moved.extend(world.contains(child).then_some(child));
            }
        }
        let is_top = |child: &Entity| !world.ancestors(*child).any(|ancestor| moved.contains(&ancestor));
        self.moved.extend(moved.iter().copied().filter(is_top));
    }

    fn set(&mut self, key: Key, edge: Option<Edge>) {
        if self.all.get(&key) != edge.as_ref() {
            let old = match edge {
                Some(edge) => self.all.insert(key, edge),
                None => self.all.remove(&key),
            };
            self.changed.entry(key).or_insert(old);
        }
    }

    fn rank(&mut self, list @ List(owner, kind, side): List, world: &World, types: &Types) {
        let (is_symmetric, mut previous) = (kind.is_symmetric(types), 0);
        list.for_each(world, types, &mut self.scratch, |key| {
            let Some(edge) = self.all.get_mut(&key) else { return };
            // A symmetric edge from an entity to itself is in one list, which is that of both its ends.
            let ends = if is_symmetric {
                [key.source == owner, key.target == owner]
            } else {
                [Side::Targets, Side::Sources].map(|end| end == side)
            };
            let rank = edge.ranks[usize::from(ends[1])];
            if rank <= previous {
                self.changed.entry(key).or_insert_with(|| Some(edge.clone()));
                (0..2).filter(|&end| ends[end]).for_each(|end| edge.ranks[end] = previous + 1);
            }
            previous = rank.max(previous + 1);
        });
    }

    pub(super) fn settle(&mut self) {
        self.changed.clear();
        self.moved.clear();
    }
}

fn keys_of<'a>(
    written: Written<'a>,
    place: u32,
    relation: &ReplicatedRelation,
) -> impl Iterator<Item = Key> + use<'a> {
    written.edges(relation.values.ty).map(move |(source, target)| Key {
        source,
        kind: Kind::Relation(place),
        target,
    })
}
