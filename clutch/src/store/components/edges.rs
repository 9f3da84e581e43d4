//! What adding a bundle or removing a component does to a row, worked out once for each table.

use std::any::TypeId;
use std::ops::Index;

use super::registry::Components;
use super::tables::Tables;
use crate::store::ids::{BundleId, ComponentId, EdgeId, Id, TableId};
use crate::store::names::Names;
use crate::store::type_map::TypeMap;

pub(crate) struct Edge {
    pub(crate) to: TableId,
    /// For each column that both tables have, its index in the source and in `to`.
    pub(crate) moves: Box<[(u32, u32)]>,
    /// For each term of the bundle, the index of its column in `to`, or of its sparse set.
    pub(crate) targets: Box<[u32]>,
}

#[derive(Clone, Copy)]
pub(crate) struct RegisteredBundle {
    pub(crate) id: BundleId,
    /// The edge from the table with no columns.
    pub(crate) spawn: EdgeId,
}

#[derive(Default)]
pub(crate) struct Edges {
    edges: Vec<Edge>,
    /// The components of each bundle, in the order of its terms.
    bundles: Vec<Box<[ComponentId]>>,
    by_type: TypeMap<RegisteredBundle>,
}

impl Edges {
    #[inline(always)]
    pub(crate) fn bundle(&self, ty: TypeId) -> Option<RegisteredBundle> {
        self.by_type.get(ty)
    }

    pub(crate) fn add_bundle(
        &mut self,
        ty: TypeId,
        terms: Vec<ComponentId>,
        tables: &mut Tables,
        components: &Components,
        names: &Names,
    ) -> RegisteredBundle {
        let id = BundleId::new(self.bundles.len());
        self.bundles.push(terms.into());
        let bundle =
            RegisteredBundle { id, spawn: self.add_insert(TableId::BARE, id, tables, components, names) };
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
        let added = &self.bundles[bundle.index()];
        let in_tables = added.iter().filter(|&&id| !components[id].ty.sparse);
        let held = tables[from].components.iter().chain(in_tables).copied().collect();
        let to = tables.find_or_add(held, components, names);
        let target = |&id: &ComponentId| {
            let index = components[id].set.map(Id::index).or_else(|| tables[to].column_index(id));
            index.expect("the table was made to hold the component") as u32
        };
        let edge = self.add(tables, from, to, added.iter().map(target).collect());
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
        let edge = self.add(tables, from, to, Box::default());
        remember(&mut tables.all.unlogged_mut(from).removals, component.index(), edge)
    }

    fn add(&mut self, tables: &Tables, from: TableId, to: TableId, targets: Box<[u32]>) -> EdgeId {
        let held = (0..).zip(&tables[from].components);
        let moves = held.filter_map(|(index, &id)| Some((index, tables[to].column_index(id)? as u32)));
        self.edges.push(Edge { to, moves: moves.collect(), targets });
        EdgeId::new(self.edges.len() - 1)
    }
}

impl Index<EdgeId> for Edges {
    type Output = Edge;

    #[inline(always)]
    fn index(&self, id: EdgeId) -> &Edge {
        &self.edges[id.index()]
    }
}

fn remember(edges: &mut Vec<Option<EdgeId>>, key: usize, edge: EdgeId) -> EdgeId {
    edges.resize(edges.len().max(key + 1), None);
    *edges[key].insert(edge)
}
