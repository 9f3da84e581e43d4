//! What adding a bundle or removing a component does to a row, worked out once for each table.

use std::any::{TypeId, type_name};
use std::ops::Index;

use super::bundle::Bundle;
use super::registry::ComponentId;
use super::tables::{TableId, Tables};
use super::type_map::TypeMap;
use super::{NONE, Store};
use crate::access::{Node, by_type_id};

pub(super) type EdgeId = u32;

pub(super) struct Edge {
    pub(super) to: TableId,
    /// For each column that both tables have, its index in the source and in `to`.
    pub(super) moves: Box<[(u32, u32)]>,
    /// For each term of the bundle, its column in `to`, or its sparse set.
    pub(super) targets: Box<[u32]>,
}

#[derive(Clone, Copy)]
pub(super) struct BundleId {
    index: u32,
    /// The edge from the table with no columns.
    pub(super) spawn: EdgeId,
}

#[derive(Default)]
pub(super) struct Edges {
    edges: Vec<Edge>,
    /// The components of each bundle, in the order of its terms.
    bundles: Vec<Box<[ComponentId]>>,
    by_type: TypeMap<BundleId>,
}

impl Index<EdgeId> for Edges {
    type Output = Edge;

    #[inline(always)]
    fn index(&self, id: EdgeId) -> &Edge {
        &self.edges[id as usize]
    }
}

fn remember(edges: &mut Vec<EdgeId>, key: u32, edge: EdgeId) -> EdgeId {
    edges.resize(edges.len().max(key as usize + 1), NONE);
    edges[key as usize] = edge;
    edge
}

impl Store {
    /// Looks a bundle type up, and registers it if it is new.
    ///
    /// # Panics
    /// If it holds one instance of a generic type twice, which no const can see.
    #[inline(always)]
    #[track_caller]
    pub(super) fn bundle<B: Bundle>(&mut self) -> BundleId {
        match self.edges.by_type.get(TypeId::of::<B>()) {
            Some(bundle) => bundle,
            None => self.register_bundle(TypeId::of::<B>(), type_name::<B>(), const { &B::NODE }),
        }
    }

    #[cold]
    #[track_caller]
    fn register_bundle(&mut self, id: TypeId, name: &str, node: &Node) -> BundleId {
        if let Some(ty) = by_type_id::repeated(node) {
            panic!("the bundle `{name}` holds `{ty:?}` twice; remove one, or wrap it in a new type");
        }
        let mut components = Vec::new();
        node.for_each_term(&mut |ty, _, _| components.push(self.component(ty).id));
        let index = self.edges.bundles.len() as u32;
        self.edges.bundles.push(components.into());
        let bundle = BundleId { index, spawn: self.add_insert_edge(Tables::BARE, index) };
        self.edges.by_type.insert(id, bundle);
        bundle
    }

    #[inline(always)]
    pub(super) fn insert_edge(&mut self, from: TableId, bundle: BundleId) -> EdgeId {
        match self.tables[from].inserts.get(bundle.index as usize) {
            Some(&edge) if edge != NONE => edge,
            _ => self.add_insert_edge(from, bundle.index),
        }
    }

    /// The table must have the component.
    #[inline(always)]
    pub(super) fn removal_edge(&mut self, from: TableId, component: ComponentId) -> EdgeId {
        match self.tables[from].removals.get(component as usize) {
            Some(&edge) if edge != NONE => edge,
            _ => self.add_removal_edge(from, component),
        }
    }

    #[cold]
    fn add_insert_edge(&mut self, from: TableId, bundle: u32) -> EdgeId {
        let added = self.edges.bundles[bundle as usize].clone();
        let in_tables = added.iter().filter(|&&id| !self.components[id].ty.sparse);
        let components = self.tables[from].components.iter().chain(in_tables).copied().collect();
        let edge = self.add_edge(from, components, &added);
        remember(&mut self.tables[from].inserts, bundle, edge)
    }

    #[cold]
    fn add_removal_edge(&mut self, from: TableId, component: ComponentId) -> EdgeId {
        let kept = self.tables[from].components.iter().copied().filter(|&id| id != component);
        let edge = self.add_edge(from, kept.collect(), &[]);
        remember(&mut self.tables[from].removals, component, edge)
    }

    fn add_edge(&mut self, from: TableId, components: Vec<ComponentId>, added: &[ComponentId]) -> EdgeId {
        let to = self.tables.find_or_add(components, &self.components, &self.names);
        let column = |id| self.tables[to].column_index(id).map(|index| index as u32);
        let held = (0..).zip(&self.tables[from].components);
        let moves = held.filter_map(|(index, &id)| Some((index, column(id)?))).collect();
        let targets = added.iter().map(|&id| column(id).unwrap_or(self.components[id].set)).collect();
        self.edges.edges.push(Edge { to, moves, targets });
        self.edges.edges.len() as EdgeId - 1
    }
}
