//! Keeping the indexes of components up to date.

use parking_lot::Mutex;

use crate::component::TypeInfo;
use crate::store::Store;
use crate::store::components::{IndexCell, IndexSource, NewIndex};
use crate::store::ids::{Id, IndexId};

impl Store {
    /// Looks the index of a component up, and makes it if it is new.
    pub(crate) fn index_of(&mut self, ty: &'static TypeInfo, new: NewIndex) -> IndexId {
        let component = self.component(ty);
        let known = self.indexes.iter().position(|cell| cell.component.id == component.id);
        IndexId::new(known.unwrap_or_else(|| {
            self.indexes.push(IndexCell { component, index: Mutex::new(new.0()), new });
            self.indexes.len() - 1
        }))
    }

    pub(crate) fn refresh_index(&mut self, id: IndexId) {
        let now = self.seal_components();
        let IndexCell { component, index, .. } = &mut self.indexes[id.index()];
        index.get_mut().refresh(
            IndexSource { component: *component, tables: &self.tables, sets: &self.sets },
            Some(now),
        );
    }

    /// Catches up with what a running system has written since [`refresh_index`](Self::refresh_index).
    pub(crate) fn refresh_index_in_place(&self, id: IndexId) {
        let IndexCell { component, index, .. } = &self.indexes[id.index()];
        index
            .lock()
            .refresh(IndexSource { component: *component, tables: &self.tables, sets: &self.sets }, None);
    }

    /// Each is built again when it is next used.
    pub(super) fn drop_indexes(&mut self) {
        self.indexes.iter_mut().for_each(|cell| *cell.index.get_mut() = cell.new.0());
    }
}
