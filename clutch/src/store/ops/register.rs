//! Looking types and edges up, and registering those that are new.

use std::any::{TypeId, type_name};

use super::bundle::Bundle;
use crate::access::{Node, by_type_id};
use crate::component::TypeInfo;
use crate::store::Store;
use crate::store::components::{BundleTypes, Registered, RegisteredBundle, SparseSet, required_by};
use crate::store::globals::ChannelKey;
use crate::store::ids::{BundleId, ChannelId, ComponentId, EdgeId, Id, SetId, TableId};

impl Store {
    #[inline]
    pub(crate) fn component(&mut self, ty: &'static TypeInfo) -> Registered {
        match self.components.get(ty.id) {
            Some(component) => component,
            None => self.register_component(ty),
        }
    }

    /// The set of a sparse component. Going through [`component`](Self::component) would pass the whole
    /// registration through memory.
    #[inline(always)]
    pub(crate) fn set_of(&mut self, ty: &'static TypeInfo) -> SetId {
        let set = match self.components.get(ty.id) {
            Some(component) => component.set,
            None => self.register_component(ty).set,
        };
        set.expect("a sparse component has a set")
    }

    #[cold]
    fn register_component(&mut self, ty: &'static TypeInfo) -> Registered {
        self.tables.pages.add_component();
        self.components.add(|id| Registered {
            ty,
            id,
            set: ty.sparse.then(|| self.sets.push(SparseSet::new(ty, id))),
            removals: ty.tracked.then(|| self.channels.add(ChannelKey { subject: ty, removals: true })),
        })
    }

    pub(crate) fn channel(&mut self, key: ChannelKey) -> ChannelId {
        match key.removals {
            true => self.component(key.subject).removals.expect("only tracked components log their removals"),
            false => self.channels.id(key.subject),
        }
    }

    pub(crate) fn register_input(&mut self, ty: &'static TypeInfo) {
        if !self.inputs.iter().any(|known| known.id == ty.id) {
            self.inputs.push(ty);
        }
    }

    pub(crate) fn rename(&mut self, ty: TypeId, type_name: &'static str, name: &'static str) {
        self.setup.rename(ty, type_name, name);
        self.names.rename(ty, name);
        self.tables.resort(&self.names);
        self.relations.resort(&self.names);
    }

    /// # Panics
    /// If the bundle holds one instance of a generic type twice, which no const can see, or if its
    /// requirements form a cycle.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn bundle<B: Bundle>(&mut self) -> RegisteredBundle {
        match self.edges.bundle(TypeId::of::<B>()) {
            Some(bundle) => bundle,
            None => self.register_bundle(TypeId::of::<B>(), type_name::<B>(), const { &B::NODE }),
        }
    }

    #[cold]
    #[track_caller]
    fn register_bundle(&mut self, id: TypeId, name: &str, node: &Node) -> RegisteredBundle {
        if let Some(ty) = by_type_id::repeated(node) {
            panic!("the bundle `{name}` holds `{ty:?}` twice; remove one, or wrap it in a new type");
        }
        let mut types = Vec::new();
        node.for_each_term(&mut |ty, _, _| types.push(ty));
        let required = required_by(&types);
        let types = BundleTypes {
            terms: types.into_iter().map(|ty| self.component(ty).id).collect(),
            required: required
                .into_iter()
                .map(|required| (self.component(required.ty()).id, required))
                .collect(),
        };
        self.edges.add_bundle(id, types, &mut self.tables, &self.components, &self.names)
    }

    #[inline]
    pub(super) fn insert_edge(&mut self, from: TableId, bundle: BundleId) -> EdgeId {
        match self.tables[from].inserts.get(bundle.index()) {
            Some(&Some(edge)) => edge,
            _ => self.edges.add_insert(from, bundle, &mut self.tables, &self.components, &self.names),
        }
    }

    pub(super) fn bundle_removal_edge(&mut self, from: TableId, bundle: BundleId) -> EdgeId {
        match self.tables[from].bundle_removals.get(bundle.index()) {
            Some(&Some(edge)) => edge,
            _ => self.edges.add_bundle_removal(from, bundle, &mut self.tables, &self.components, &self.names),
        }
    }

    /// The table must have the component.
    #[inline]
    pub(super) fn removal_edge(&mut self, from: TableId, component: ComponentId) -> EdgeId {
        match self.tables[from].removals.get(component.index()) {
            Some(&Some(edge)) => edge,
            _ => self.edges.add_removal(from, component, &mut self.tables, &self.components, &self.names),
        }
    }
}
