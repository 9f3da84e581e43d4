//! The component types that a world has met.

use std::any::TypeId;
use std::ops::Index;

use crate::component::TypeInfo;
use crate::store::ids::{ChannelId, ComponentId, Id, SetId};
use crate::store::type_map::TypeMap;

#[derive(Clone, Copy)]
pub(crate) struct Registered {
    pub(crate) ty: &'static TypeInfo,
    pub(crate) id: ComponentId,
    /// Its sparse set, if it is sparse.
    pub(crate) set: Option<SetId>,
    /// The log of its removals, if it is tracked.
    pub(crate) removals: Option<ChannelId>,
}

#[derive(Default)]
pub(crate) struct Components {
    list: Vec<Registered>,
    by_type: TypeMap<Registered>,
}

impl Components {
    #[inline]
    pub(crate) fn get(&self, ty: TypeId) -> Option<Registered> {
        self.by_type.get(ty)
    }

    pub(crate) fn iter(&self) -> std::slice::Iter<'_, Registered> {
        self.list.iter()
    }

    /// Adds a new type, which `describe` makes from its id.
    pub(crate) fn add(&mut self, describe: impl FnOnce(ComponentId) -> Registered) -> Registered {
        let registered = describe(ComponentId::new(self.list.len()));
        self.list.push(registered);
        self.by_type.insert(registered.ty.id, registered);
        registered
    }
}

impl Index<ComponentId> for Components {
    type Output = Registered;

    #[inline]
    fn index(&self, id: ComponentId) -> &Registered {
        &self.list[id.index()]
    }
}
