//! The relation types that a world has met, each with its graph and its values.

use std::any::TypeId;

use super::graph::Graph;
use crate::component::TypeInfo;
use crate::entity::Entity;
use crate::sort;
use crate::store::ids::RelationId;
use crate::store::lists::Column;
use crate::store::names::Names;
use crate::store::type_map::TypeMap;
use crate::store::values::{Blob, PendingDrops};
use crate::store::writes::{Logged, Stamp};

/// All the edges of one relation.
pub(crate) struct RelationSet {
    pub(crate) graph: Graph,
    /// One for each edge. A row counts as written whenever that of the edges does.
    pub(crate) values: Column,
}

impl RelationSet {
    /// Adds an edge as [`Graph::link`] does.
    #[inline]
    pub(crate) fn insert<R: 'static>(&mut self, ends: [Entity; 2], value: R) {
        self.graph.link(ends);
        self.values.push(value);
    }

    /// The same, with the last value of `source`.
    pub(crate) fn move_in(&mut self, ends: [Entity; 2], source: &mut Blob) {
        self.graph.link(ends);
        self.values.push_last_of(source);
    }

    /// Removes the edge in `row`, and gives its value.
    #[inline]
    pub(crate) fn take<R: 'static>(&mut self, row: usize) -> Option<R> {
        self.unlink(row);
        self.values.values_mut().as_mut_slice::<R>().swap(row, self.graph.len());
        self.values.pop()
    }

    /// Removes the edge in `row`, and leaves the drop of its value to `drops`.
    #[inline]
    pub(crate) fn discard(&mut self, row: usize, drops: &mut PendingDrops) {
        self.unlink(row);
        self.values.swap_remove(row, drops);
    }

    #[inline]
    fn unlink(&mut self, row: usize) {
        self.graph.unlink(row);
        [row, self.graph.len()].into_iter().for_each(|row| self.values.versions_mut().mark(row));
    }
}

#[derive(Default)]
pub(crate) struct RelationSets {
    pub(crate) all: Logged<RelationId, RelationSet>,
    by_type: TypeMap<RelationId>,
    by_name: Vec<RelationId>,
}

impl RelationSets {
    #[inline]
    pub(crate) fn find(&self, ty: TypeId) -> Option<RelationId> {
        self.by_type.get(ty)
    }

    /// Looks a type up, and registers it if it is new.
    #[inline]
    pub(crate) fn id(&mut self, ty: &'static TypeInfo, names: &Names) -> RelationId {
        self.find(ty.id).unwrap_or_else(|| self.register(ty, names))
    }

    #[cold]
    fn register(&mut self, ty: &'static TypeInfo, names: &Names) -> RelationId {
        assert!(!ty.transient && !ty.tracked, "implement `Relation` for `{ty:?}` with its derive");
        let id = self.all.push(RelationSet { graph: Graph::new(ty.relation), values: Column::new(ty) });
        self.by_type.insert(ty.id, id);
        self.by_name.push(id);
        self.resort(names);
        id
    }

    /// In the order of their stable names.
    #[inline]
    pub(crate) fn by_name(&self) -> &[RelationId] {
        &self.by_name
    }

    pub(crate) fn resort(&mut self, names: &Names) {
        sort::by_key(&mut self.by_name, |&id| {
            let ty = self.all[id].values.ty();
            (names.of(ty), ty.type_name())
        });
    }

    /// Whether a live entity has any edge.
    pub(crate) fn touch(&self, entity: Entity) -> bool {
        let has_edge =
            |graph: &Graph| graph.sides().iter().any(|&side| graph.neighbours(entity, side).next().is_some());
        self.all.iter().any(|set| set.graph.len() > 0 && has_edge(&set.graph))
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        for id in self.all.ids() {
            self.all.unlogged_mut(id).graph.shrink_to_fit();
            self.all.unlogged_mut(id).values.shrink_to_fit();
        }
    }

    pub(crate) fn seal(&mut self, now: Stamp) {
        self.all.seal(now, |set| set.graph.seal(now) | set.values.seal(now));
    }
}
