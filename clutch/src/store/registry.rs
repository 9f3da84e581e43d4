//! The component types that a world has met, and the stable names of all its types.

use std::any::TypeId;
use std::ops::Index;

use super::channel::ChannelId;
use super::sparse::SparseSet;
use super::type_map::TypeMap;
use super::{NONE, Store};
use crate::component::TypeInfo;

/// Numbers components as they are met. Nothing that users can observe depends on it.
pub(crate) type ComponentId = u32;

#[derive(Clone, Copy)]
pub(crate) struct Registered {
    pub(crate) ty: &'static TypeInfo,
    pub(crate) id: ComponentId,
    /// Its sparse set, or `NONE`.
    pub(crate) set: u32,
    /// The log of its removals, or `NONE` if it is not tracked.
    pub(crate) removals: ChannelId,
}

#[derive(Default)]
pub(crate) struct Components {
    list: Vec<Registered>,
    by_type: TypeMap<Registered>,
}

impl Components {
    #[inline(always)]
    pub(crate) fn get(&self, ty: TypeId) -> Option<Registered> {
        self.by_type.get(ty)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Registered> {
        self.list.iter()
    }
}

impl Index<ComponentId> for Components {
    type Output = Registered;

    #[inline]
    fn index(&self, id: ComponentId) -> &Registered {
        &self.list[id as usize]
    }
}

/// The stable names that differ from those that the types declare.
#[derive(Clone, Default)]
pub(crate) struct Names(Vec<(TypeId, &'static str)>);

impl Names {
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.0.clone_from(&other.0);
    }

    #[inline]
    pub(crate) fn of(&self, ty: &TypeInfo) -> &'static str {
        self.0.iter().find(|(id, _)| *id == ty.id).map_or(ty.name, |&(_, name)| name)
    }
}

impl Store {
    /// Looks a component type up, and registers it if it is new.
    #[inline(always)]
    pub(crate) fn component(&mut self, ty: &'static TypeInfo) -> Registered {
        match self.components.get(ty.id) {
            Some(component) => component,
            None => self.register(ty),
        }
    }

    #[cold]
    fn register(&mut self, ty: &'static TypeInfo) -> Registered {
        let id = self.components.list.len() as ComponentId;
        let set = if ty.sparse { self.sets.len() as u32 } else { NONE };
        let removals = if ty.tracked { self.channels.add_removals(ty) } else { NONE };
        self.sets.extend(ty.sparse.then(|| SparseSet::new(ty, id)));
        let registered = Registered { ty, id, set, removals };
        self.components.list.push(registered);
        self.components.by_type.insert(ty.id, registered);
        self.tables.version += 1;
        registered
    }

    pub(crate) fn register_input(&mut self, ty: &'static TypeInfo) {
        if !self.inputs.iter().any(|known| known.id == ty.id) {
            self.inputs.push(ty);
        }
    }

    pub(crate) fn rename(&mut self, ty: TypeId, name: &'static str) {
        self.names.0.retain(|&(id, _)| id != ty);
        self.names.0.push((ty, name));
        self.tables.resort(&self.names);
    }
}
