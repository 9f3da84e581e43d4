//! The views of one relation's edges.
#![allow(unsafe_code)]

use std::any::{TypeId, type_name};
use std::fmt;
use std::sync::atomic::AtomicU8;

use crate::component::Relation;
use crate::entity::Entity;
use crate::store::{BlockVersions, Graph, Neighbours, RelationId, RelationSet, Side, Store, raise};

/// The edges that one scope sees, without their values.
#[derive(Clone, Copy)]
struct Edges<'w> {
    store: &'w Store,
    /// None if the world has not met the relation.
    graph: Option<&'w Graph>,
    scope: Option<Entity>,
}

impl<'w> Edges<'w> {
    #[inline]
    fn is_in_scope(self, entity: Entity) -> bool {
        self.scope.is_none_or(|root| self.store.hierarchy.is_within(entity.index(), root.index()))
    }

    #[inline]
    fn neighbours(self, entity: Entity, side: Side) -> impl Iterator<Item = Entity> + Clone + use<'w> {
        let graph = self.graph.filter(|_| self.store.locate(entity).is_some() && self.is_in_scope(entity));
        let all = graph.map_or(Neighbours::of(&[]), |graph| graph.neighbours(entity, side));
        InScope { all, edges: self }
    }

    #[inline]
    fn find(self, ends: [Entity; 2]) -> Option<usize> {
        self.graph?.find(ends).filter(|_| ends.into_iter().all(|end| self.is_in_scope(end)))
    }

    /// Each edge once, by the slot of its source and then in link order.
    fn all(self) -> impl Iterator<Item = [Entity; 2]> + use<'w> {
        let mut sources = match (self.graph, self.scope) {
            (None, _) => Vec::new(),
            (Some(graph), None) => graph.ends_by_slot(),
            (Some(_), Some(root)) => self.store.descendants(root).chain([root]).collect(),
        };
        sources.sort_unstable();
        let is_symmetric = self.graph.is_some_and(|graph| graph.rules.symmetric);
        let edges = sources.into_iter().flat_map(move |source| {
            self.neighbours(source, Side::Targets).map(move |target| [source, target])
        });
        edges.filter(move |[source, target]| !is_symmetric || source <= target)
    }
}

/// Those of some neighbours that are in a scope. Unlike a `filter`, it tests for the root scope once in a `fold`.
#[derive(Clone)]
struct InScope<'w> {
    all: Neighbours<'w>,
    edges: Edges<'w>,
}

impl Iterator for InScope<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.all.find(|&entity| self.edges.is_in_scope(entity))
    }

    #[inline]
    fn fold<A, F: FnMut(A, Entity) -> A>(self, init: A, f: F) -> A {
        match self.edges.scope {
            None => self.all.fold(init, f),
            Some(_) => self.all.filter(|&entity| self.edges.is_in_scope(entity)).fold(init, f),
        }
    }
}

/// Reads the edges of the [relation](trait@Relation) `R`.
///
/// Take it as a system parameter, or get it from [`World::relations`](crate::World::relations). That of a
/// scope sees only the edges with both ends in the scope. An entity that is not alive has no edges.
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Component)] struct Fear(usize);
/// #[derive(Relation)]
/// #[relation(exclusive)]
/// struct Hunts;
///
/// #[system]
/// fn threatened(hunts: Relations<Hunts>, mut units: Query<(Entity, &mut Fear)>) {
///     units.for_each(|(unit, fear)| fear.0 = hunts.sources(unit).count());
/// }
/// ```
pub struct Relations<'w, R> {
    edges: Edges<'w>,
    values: &'w [R],
}

impl<'w, R: Relation> Relations<'w, R> {
    /// `scope` must be alive.
    #[inline]
    pub(crate) fn new(store: &'w Store, scope: Option<Entity>) -> Self {
        let set = store.relations.find(TypeId::of::<R>()).map(|id| &store.relations.all[id]);
        let edges = Edges { store, graph: set.map(|set| &set.graph), scope };
        Self { edges, values: set.map_or(&[], |set| set.values.values().as_slice()) }
    }

    /// Those that `source` is related to, in link order.
    #[inline]
    pub fn targets(&self, source: Entity) -> impl Iterator<Item = Entity> + Clone + use<'w, R> {
        self.edges.neighbours(source, Side::Targets)
    }

    /// Those that are related to `target`, in link order.
    #[inline]
    pub fn sources(&self, target: Entity) -> impl Iterator<Item = Entity> + Clone + use<'w, R> {
        self.edges.neighbours(target, Side::Sources)
    }

    /// The first of the [`targets`](Self::targets).
    #[inline]
    pub fn target(&self, source: Entity) -> Option<Entity> {
        if !const { R::INFO.erased().relation.has_one_target() } {
            return self.targets(source).next();
        }
        let target = self.edges.graph?.only_target(source)?;
        (self.edges.is_in_scope(source) && self.edges.is_in_scope(target)).then_some(target)
    }

    /// The value of one edge.
    #[inline]
    pub fn get(&self, source: Entity, target: Entity) -> Option<&'w R> {
        self.values.get(self.edges.find([source, target])?)
    }

    /// The number of edges.
    pub fn len(&self) -> usize {
        if self.edges.scope.is_none() { self.values.len() } else { self.edges.all().count() }
    }

    /// Whether there are no edges.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each edge as its source, its value and its target: by the source's slot, then in link order. A
    /// symmetric edge comes once, from its lower slot. It sorts the entities first.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &'w R, Entity)> + use<'w, R> {
        let this = *self;
        self.edges.all().filter_map(move |[source, target]| Some((source, this.get(source, target)?, target)))
    }
}

impl<R> Copy for Relations<'_, R> {}

impl<R> Clone for Relations<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> fmt::Debug for Relations<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Relations<{}>", type_name::<R>())
    }
}

/// Like [`Relations`], and can also change the values. Edges come and go only through `relate` and `unrelate`.
pub struct RelationsMut<'w, R> {
    edges: Edges<'w>,
    values: &'w mut [R],
    /// The write flags of the blocks of values, and that of the whole relation.
    versions: &'w BlockVersions,
    written: &'w AtomicU8,
}

impl<'w, R: Relation> RelationsMut<'w, R> {
    /// `scope` must be alive.
    #[inline]
    pub(crate) fn exclusive(store: &'w mut Store, scope: Option<Entity>) -> Self {
        let id = store.relations.id(R::INFO.erased(), &store.names);
        // SAFETY: the whole store is borrowed exclusively.
        unsafe { Self::new(store, id, scope) }
    }

    /// # Safety
    /// For `'w`, nothing else may touch the values of the relation `id`.
    #[inline]
    pub(crate) unsafe fn new(store: &'w Store, id: RelationId, scope: Option<Entity>) -> Self {
        let RelationSet { graph, values: column } = &store.relations.all[id];
        let len = column.values().as_slice::<R>().len();
        // SAFETY: the column holds `len` values of `R`, as just checked, and the caller has them to itself.
        let values = unsafe { std::slice::from_raw_parts_mut(column.values().data().cast(), len) };
        let (versions, written) = (column.versions(), store.relations.all.flag(id));
        Self { edges: Edges { store, graph: Some(graph), scope }, values, versions, written }
    }

    #[inline]
    fn shared(&self) -> Relations<'_, R> {
        Relations { edges: self.edges, values: self.values }
    }

    /// The value of one edge, to be changed. This counts as a write.
    #[inline]
    pub fn get_mut(&mut self, source: Entity, target: Entity) -> Option<&mut R> {
        let row = self.edges.find([source, target])?;
        self.versions.mark_shared(row);
        raise(self.written);
        self.values.get_mut(row)
    }

    /// Calls `visit` with each edge, in the order of [`iter`](Self::iter). Each counts as written.
    pub fn for_each(&mut self, mut visit: impl FnMut((Entity, &mut R, Entity))) {
        for [source, target] in self.edges.all() {
            visit((source, self.get_mut(source, target).expect("the edge was just listed"), target));
        }
    }

    /// See [`Relations::targets`]. Values can be changed while it is in use.
    #[inline]
    pub fn targets(&self, source: Entity) -> impl Iterator<Item = Entity> + Clone + use<'w, R> {
        self.edges.neighbours(source, Side::Targets)
    }

    /// See [`Relations::sources`]. Values can be changed while it is in use.
    #[inline]
    pub fn sources(&self, target: Entity) -> impl Iterator<Item = Entity> + Clone + use<'w, R> {
        self.edges.neighbours(target, Side::Sources)
    }

    /// See [`Relations::target`].
    #[inline]
    pub fn target(&self, source: Entity) -> Option<Entity> {
        self.shared().target(source)
    }

    /// See [`Relations::get`].
    #[inline]
    pub fn get(&self, source: Entity, target: Entity) -> Option<&R> {
        self.shared().get(source, target)
    }

    /// See [`Relations::len`].
    pub fn len(&self) -> usize {
        self.shared().len()
    }

    /// See [`Relations::is_empty`].
    pub fn is_empty(&self) -> bool {
        self.shared().is_empty()
    }

    /// See [`Relations::iter`].
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &R, Entity)> {
        self.shared().iter()
    }
}

impl<R> fmt::Debug for RelationsMut<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RelationsMut<{}>", type_name::<R>())
    }
}
