//! Adding components to an entity, and removing them.

use std::any::TypeId;
use std::marker::PhantomData;

use crate::component::{Component, TypeInfo};
use crate::entity::Entity;
use crate::error::EntityAccessError;
use crate::scope::bounds::Bounds;
use crate::scope::change::Change;
use crate::scope::core::Core;
use crate::store::{Bundle, Place, Store};

/// Adds the components of a bundle to an entity, or replaces them.
pub(crate) struct Insert<B> {
    pub(crate) entity: Entity,
    pub(crate) bundle: B,
}

impl<B: Bundle> Change for Insert<B> {
    type Output = Result<(), EntityAccessError>;
    const TRANSIENT: bool = !B::NODE.summary().simulated;

    fn name() -> &'static str {
        "insert"
    }

    #[inline]
    fn in_scope(&self, store: &Store, bounds: Bounds) -> bool {
        bounds.owns(store, self.entity)
    }

    #[inline(always)]
    #[track_caller]
    fn apply(self, core: &mut Core, bounds: Bounds) -> Self::Output {
        let Self { entity, bundle } = self;
        let place = bounds.find(&core.store, entity)?;
        match core.watches_gains {
            true => core.insert_watched(entity, place, bundle),
            false => drop(core.store.insert(entity, place, bundle)),
        }
        Ok(())
    }
}

impl Core {
    #[inline(never)]
    #[track_caller]
    fn insert_watched<B: Bundle>(&mut self, entity: Entity, place: Place, bundle: B) {
        let written = |ty: &TypeInfo| B::NODE.names(ty);
        // A bundle that is refused must be so before anything hears of it.
        self.store.bundle::<B>();
        self.inserting(entity, &written);
        drop(self.store.insert(entity, place, bundle));
        self.inserted(entity, &written);
    }
}

/// Removes a component from an entity, and returns it if there was one.
pub(crate) struct Remove<C>(Entity, PhantomData<C>);

impl<C> Remove<C> {
    #[inline]
    pub(crate) fn new(entity: Entity) -> Self {
        Self(entity, PhantomData)
    }
}

impl<C: Component> Change for Remove<C> {
    type Output = Result<Option<C>, EntityAccessError>;
    const TRANSIENT: bool = C::INFO.erased().transient;

    fn name() -> &'static str {
        "remove"
    }

    #[inline]
    fn in_scope(&self, store: &Store, bounds: Bounds) -> bool {
        bounds.owns(store, self.0)
    }

    #[inline(always)]
    fn apply(self, core: &mut Core, bounds: Bounds) -> Self::Output {
        let entity = self.0;
        let place = bounds.find(&core.store, entity)?;
        if core.watches_losses {
            core.losing(entity, &|ty| ty.id == TypeId::of::<C>());
        }
        Ok(core.store.remove(entity, place))
    }
}
