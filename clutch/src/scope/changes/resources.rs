//! Inserting and removing resources, which only the root scope may do.

use std::marker::PhantomData;

use crate::component::Resource;
use crate::scope::bounds::Bounds;
use crate::scope::change::Change;
use crate::scope::core::Core;
use crate::store::Store;

/// Inserts a resource or replaces it, and returns whether the scope was allowed to.
pub(crate) struct InsertResource<R>(pub(crate) R);

impl<R: Resource> Change for InsertResource<R> {
    type Output = bool;
    const TRANSIENT: bool = R::INFO.erased().transient;

    fn name() -> &'static str {
        "insert_resource"
    }

    #[inline]
    fn in_scope(&self, _: &Store, bounds: Bounds) -> bool {
        bounds.is_root()
    }

    #[inline]
    fn apply(self, core: &mut Core, bounds: Bounds) -> bool {
        if bounds.is_root() {
            core.store.resources.insert(self.0, core.store.clock);
        }
        bounds.is_root()
    }
}

/// Removes a resource, and returns it if there was one and the scope was allowed to.
pub(crate) struct RemoveResource<R>(pub(crate) PhantomData<R>);

impl<R: Resource> Change for RemoveResource<R> {
    type Output = Option<R>;
    const TRANSIENT: bool = R::INFO.erased().transient;

    fn name() -> &'static str {
        "remove_resource"
    }

    #[inline]
    fn in_scope(&self, _: &Store, bounds: Bounds) -> bool {
        bounds.is_root()
    }

    #[inline]
    fn apply(self, core: &mut Core, bounds: Bounds) -> Option<R> {
        if bounds.is_root() { core.store.resources.remove() } else { None }
    }
}
