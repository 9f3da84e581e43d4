//! What adding or removing components does to a row, worked out once for each table.

use std::any::TypeId;
use std::ops::Index;

use super::registry::Components;
use super::tables::Tables;
use crate::component::Requirement;
use crate::store::ids::{BundleId, ComponentId, EdgeId, Id, SetId, TableId};
use crate::store::names::Names;
use crate::store::type_map::TypeMap;
use crate::store::values::Maker;

pub(crate) struct Edge {
    pub(crate) to: TableId,
    /// For each column that both tables have, its index in the source and in `to`.
    pub(crate) moves: Box<[(u32, u32)]>,
    /// For each term of the bundle, the index of its column in `to`, or of its sparse set.
    pub(crate) targets: Box<[u32]>,
    /// What the bundle requires, but for the columns that the source has already.
    pub(crate) required: Box<[Required]>,
}

pub(crate) struct Required {
    pub(crate) maker: Maker,
    pub(crate) target: Target,
}

/// Where a component goes.
#[derive(Clone, Copy)]
pub(crate) enum Target {
    Column(usize),
    Set(SetId),
}

/// The components that a bundle adds.
pub(crate) struct BundleTypes {
    /// Its own, in the order of its terms.
    pub(crate) terms: Vec<ComponentId>,
    pub(crate) required: Vec<(ComponentId, &'static dyn Requirement)>,
}

#[derive(Clone, Copy)]
pub(crate) struct RegisteredBundle {
    pub(crate) id: BundleId,
    /// The edge from the table with no columns.
    pub(crate) spawn: EdgeId,
    /// Where that edge leads.
    pub(crate) table: TableId,
}

#[derive(Default)]
pub(crate) struct Edges {
    edges: Vec<Edge>,
    bundles: Vec<BundleTypes>,
    by_type: TypeMap<RegisteredBundle>,
}

impl Edges {
    #[inline]
    pub(crate) fn bundle(&self, ty: TypeId) -> Option<RegisteredBundle> {
        self.by_type.get(ty)
    }

    pub(crate) fn add_bundle(
        &mut self,
        ty: TypeId,
        types: BundleTypes,
        tables: &mut Tables,
        components: &Components,
        names: &Names,
    ) -> RegisteredBundle {
        let id = BundleId::new(self.bundles.len());
        self.bundles.push(types);
        let spawn = self.add_insert(TableId::BARE, id, tables, components, names);
        let bundle = RegisteredBundle { id, spawn, table: self[spawn].to };
        self.by_type.insert(ty, bundle);
        bundle
    }

    #[cold]
    pub(crate) fn add_insert(
        &mut self,
        from: TableId,
        bundle: BundleId,
        tables: &mut Tables,
        components: &Components,
        names: &Names,
    ) -> EdgeId {
        let BundleTypes { terms, required } = &self.bundles[bundle.index()];
        let added = terms.iter().chain(required.iter().map(|(id, _)| id));
        let in_tables = added.filter(|&&id| !components[id].ty.sparse);
        let held = tables[from].components.iter().chain(in_tables).copied().collect();
        let to = tables.find_or_add(held, components, names);
        let target = |&id: &ComponentId| {
            let index = components[id].set.map(Id::index).or_else(|| tables[to].column_index(id));
            index.expect("the table was made to hold the component") as u32
        };
        let absent = required.iter().filter(|&&(id, _)| tables[from].column_index(id).is_none());
        let required = absent.map(|&(id, requirement)| {
            let target = components[id].set.map_or_else(|| Target::Column(target(&id) as usize), Target::Set);
            Required { maker: Maker::new(requirement), target }
        });
        let edge = Edge {
            targets: terms.iter().map(target).collect(),
            required: required.collect(),
            ..Edge::new(tables, from, to)
        };
        let edge = self.add(edge);
        remember(&mut tables.all.unlogged_mut(from).inserts, bundle.index(), edge)
    }

    #[cold]
    pub(crate) fn add_removal(
        &mut self,
        from: TableId,
        component: ComponentId,
        tables: &mut Tables,
        components: &Components,
        names: &Names,
    ) -> EdgeId {
        let kept = tables[from].components.iter().copied().filter(|&id| id != component).collect();
        let to = tables.find_or_add(kept, components, names);
        let edge = self.add(Edge::new(tables, from, to));
        remember(&mut tables.all.unlogged_mut(from).removals, component.index(), edge)
    }

    #[cold]
    pub(crate) fn add_bundle_removal(
        &mut self,
        from: TableId,
        bundle: BundleId,
        tables: &mut Tables,
        components: &Components,
        names: &Names,
    ) -> EdgeId {
        let kept =
            tables[from].components.iter().copied().filter(|id| !self.terms(bundle).contains(id)).collect();
        let to = tables.find_or_add(kept, components, names);
        let edge = self.add(Edge::new(tables, from, to));
        remember(&mut tables.all.unlogged_mut(from).bundle_removals, bundle.index(), edge)
    }

    /// The bundle's own components.
    pub(crate) fn terms(&self, bundle: BundleId) -> &[ComponentId] {
        &self.bundles[bundle.index()].terms
    }

    /// Those, and what they require.
    pub(crate) fn added_by(&self, bundle: BundleId) -> impl Iterator<Item = ComponentId> {
        let BundleTypes { terms, required } = &self.bundles[bundle.index()];
        terms.iter().copied().chain(required.iter().map(|&(id, _)| id))
    }

    fn add(&mut self, edge: Edge) -> EdgeId {
        self.edges.push(edge);
        EdgeId::new(self.edges.len() - 1)
    }
}

impl Edge {
    /// An edge that only moves the columns that both tables have.
    fn new(tables: &Tables, from: TableId, to: TableId) -> Self {
        let held = (0..).zip(&tables[from].components);
        let moves = held.filter_map(|(index, &id)| Some((index, tables[to].column_index(id)? as u32)));
        Self { to, moves: moves.collect(), targets: Box::default(), required: Box::default() }
    }
}

impl Index<EdgeId> for Edges {
    type Output = Edge;

    #[inline]
    fn index(&self, id: EdgeId) -> &Edge {
        &self.edges[id.index()]
    }
}

fn remember(edges: &mut Vec<Option<EdgeId>>, key: usize, edge: EdgeId) -> EdgeId {
    edges.resize(edges.len().max(key + 1), None);
    *edges[key].insert(edge)
}
