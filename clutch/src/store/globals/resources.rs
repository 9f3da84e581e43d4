//! Resources, each a column of at most one row.

use std::any::{TypeId, type_name};

use crate::component::{Resource, TypeInfo};
use crate::error::Error;
use crate::store::ids::ResourceId;
use crate::store::lists::Column;
use crate::store::type_map::TypeMap;
#[cfg(feature = "save")]
use crate::store::values::Blob;
use crate::store::writes::{Logged, Stamp};

#[derive(Default)]
pub(crate) struct Resources {
    /// A system that writes a resource raises only its flag here, and not that of its one block.
    pub(crate) columns: Logged<ResourceId, Column>,
    by_type: TypeMap<ResourceId>,
    version: u64,
}

impl Resources {
    /// Looks a type up, and registers it if it is new.
    pub(crate) fn id(&mut self, ty: &'static TypeInfo) -> ResourceId {
        self.by_type.get(ty.id).unwrap_or_else(|| {
            self.note_moved();
            let id = self.columns.push(Column::new(ty));
            self.by_type.insert(ty.id, id);
            id
        })
    }

    /// Changes whenever a resource or its flag may have come, gone or moved.
    #[inline]
    pub(crate) fn version(&self) -> u64 {
        self.version
    }

    pub(crate) fn note_moved(&mut self) {
        self.version += 1;
    }

    pub(crate) fn insert<R: Resource>(&mut self, resource: R, now: Stamp) {
        let _replaced = self.remove::<R>();
        let id = self.id(R::INFO.erased());
        self.note_moved();
        self.columns[id].push(resource);
        self.columns[id].note_added(0..1, now);
    }

    pub(crate) fn remove<R: Resource>(&mut self) -> Option<R> {
        let id = self.by_type.get(TypeId::of::<R>())?;
        self.note_moved();
        self.columns[id].pop()
    }

    /// Replaces the resource of the type of `values` with their last, or removes it if they have none. Gives the
    /// old value, for the caller to drop.
    #[cfg(feature = "save")]
    pub(crate) fn replace(&mut self, values: &mut Blob, now: Stamp) -> Blob {
        let (id, mut old) = (self.id(values.ty()), Blob::new(values.ty()));
        self.note_moved();
        let column = &mut self.columns[id];
        if column.len() > 0 {
            column.versions_mut().mark(0);
            column.values_mut().move_tail(0, &mut old);
        }
        if values.len() > 0 {
            column.push_last_of(values);
            column.note_added(0..1, now);
        }
        old
    }

    #[inline]
    pub(crate) fn get<R: Resource>(&self) -> Result<&R, Error> {
        let id = self.by_type.get(TypeId::of::<R>());
        id.and_then(|id| self.columns[id].values().as_slice().first()).ok_or_else(missing::<R>)
    }

    #[inline]
    pub(crate) fn get_mut<R: Resource>(&mut self, now: Stamp) -> Result<&mut R, Error> {
        let id = self.by_type.get(TypeId::of::<R>());
        id.and_then(|id| self.columns[id].get_mut(0, now)).ok_or_else(missing::<R>)
    }

    /// When a resource was last inserted or written, if it is there and is tracked.
    pub(crate) fn changed_at(&self, id: ResourceId) -> Option<Stamp> {
        let column = &self.columns[id];
        column.changes().filter(|_| column.len() > 0).map(|changes| changes.get(0).changed)
    }

    pub(crate) fn seal(&mut self, now: Stamp) {
        self.columns.seal(now, |column| {
            let rows = 0..column.len();
            column.versions_mut().mark_all(rows);
            column.seal(now)
        });
    }
}

fn missing<R>() -> Error {
    Error::ResourceNotFound { resource: type_name::<R>(), system: None }
}
