//! The stable names of types, by which checksums and files know them.

use std::any::TypeId;
use std::sync::Arc;

use crate::component::TypeInfo;

/// The names that differ from those that the types declare. Every snapshot shares the list.
#[derive(Clone, Default)]
pub(crate) struct Names(Arc<[(TypeId, &'static str)]>);

impl Names {
    #[inline]
    pub(crate) fn of(&self, ty: &TypeInfo) -> &'static str {
        self.0.iter().find(|(id, _)| *id == ty.id).map_or(ty.name, |&(_, name)| name)
    }

    pub(crate) fn rename(&mut self, ty: TypeId, name: &'static str) {
        self.0 = self.0.iter().copied().filter(|&(id, _)| id != ty).chain([(ty, name)]).collect();
    }
}
