//! Resources, each a column of at most one row.

use std::any::{TypeId, type_name};
use std::ops::Index;

use super::column::Column;
use super::type_map::TypeMap;
use crate::component::{Resource, TypeInfo};
use crate::error::Error;

pub(crate) type ResourceId = u32;

#[derive(Default)]
pub(crate) struct Resources {
    columns: Vec<Column>,
    by_type: TypeMap<ResourceId>,
    version: u64,
}

impl Resources {
    /// Looks a type up, and registers it if it is new.
    pub(crate) fn id(&mut self, ty: &'static TypeInfo) -> ResourceId {
        self.by_type.get(ty.id).unwrap_or_else(|| {
            let id = self.columns.len() as ResourceId;
            self.columns.push(Column::new(ty));
            self.by_type.insert(ty.id, id);
            id
        })
    }

    /// Changes whenever a resource may have come, gone or moved.
    #[inline]
    pub(crate) fn version(&self) -> u64 {
        self.version
    }

    pub(crate) fn iter(&self) -> std::slice::Iter<'_, Column> {
        self.columns.iter()
    }

    pub(crate) fn iter_mut(&mut self) -> std::slice::IterMut<'_, Column> {
        self.version += 1;
        self.columns.iter_mut()
    }

    pub(crate) fn insert<R: Resource>(&mut self, resource: R) {
        let _replaced = self.remove::<R>();
        let id = self.id(R::INFO.erased());
        self.version += 1;
        self.columns[id as usize].push(resource);
    }

    pub(crate) fn remove<R: Resource>(&mut self) -> Option<R> {
        let id = self.by_type.get(TypeId::of::<R>())?;
        self.version += 1;
        self.columns[id as usize].pop()
    }

    #[inline]
    pub(crate) fn get<R: Resource>(&self) -> Result<&R, Error> {
        let id = self.by_type.get(TypeId::of::<R>());
        id.and_then(|id| self[id].values().as_slice().first()).ok_or_else(missing::<R>)
    }

    #[inline]
    pub(crate) fn get_mut<R: Resource>(&mut self) -> Result<&mut R, Error> {
        let id = self.by_type.get(TypeId::of::<R>());
        id.and_then(|id| self.columns[id as usize].get_mut(0, 0)).ok_or_else(missing::<R>)
    }
}

fn missing<R>() -> Error {
    Error::ResourceNotFound { resource: type_name::<R>(), system: None }
}

impl Index<ResourceId> for Resources {
    type Output = Column;

    #[inline]
    fn index(&self, id: ResourceId) -> &Column {
        &self.columns[id as usize]
    }
}
