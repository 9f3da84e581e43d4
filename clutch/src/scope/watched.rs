//! The components that some hook or observer is to hear of.

use crate::entity::Entity;
use crate::store::{ComponentId, Id, Store};

/// It lets a change to any other component pass without a look at each hook and observer.
#[derive(Default)]
pub(super) struct Watched {
    by_id: Vec<bool>,
    sparse: Vec<ComponentId>,
}

impl Watched {
    #[inline]
    pub(super) fn any(&self) -> bool {
        !self.by_id.is_empty()
    }

    #[inline]
    pub(super) fn contains(&self, component: ComponentId) -> bool {
        self.by_id.get(component.index()) == Some(&true)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = ComponentId> {
        (0..self.by_id.len()).map(ComponentId::new).filter(|&id| self.contains(id))
    }

    pub(super) fn insert(&mut self, component: ComponentId, store: &Store) {
        self.by_id.resize(self.by_id.len().max(component.index() + 1), false);
        if !std::mem::replace(&mut self.by_id[component.index()], true)
            && store.components[component].ty.sparse
        {
            self.sparse.push(component);
        }
    }

    /// Those that a live entity has.
    pub(super) fn of<'a>(&'a self, entity: Entity, store: &'a Store) -> impl Iterator<Item = ComponentId> {
        let place = store.place_of(entity.index());
        let in_table = store.tables[place.table].components.iter().filter(|&&id| self.contains(id));
        in_table
            .chain(self.sparse.iter().filter(move |&&id| store.cell(entity, place, id).is_some()))
            .copied()
    }
}
