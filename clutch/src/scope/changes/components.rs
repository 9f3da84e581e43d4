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

/// Adds the components of a bundle to an entity, or replaces them. With `IF_NEW` it replaces none.
pub(crate) struct Insert<B, const IF_NEW: bool = false> {
    pub(crate) entity: Entity,
    pub(crate) bundle: B,
}

impl<B: Bundle, const IF_NEW: bool> Change for Insert<B, IF_NEW> {
    type Output = Result<(), EntityAccessError>;
    const TRANSIENT: bool = !B::NODE.summary().simulated;

    fn name() -> &'static str {
        if IF_NEW { "insert_if_new" } else { "insert" }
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
        match core.gains.any() {
            true => core.insert_watched(entity, place, bundle, IF_NEW),
            false => core.store.insert(entity, place, bundle, IF_NEW),
        }
        Ok(())
    }
}

impl Core {
    #[inline(never)]
    #[track_caller]
    fn insert_watched<B: Bundle>(&mut self, entity: Entity, place: Place, bundle: B, if_new: bool) {
        let written = |ty: &TypeInfo| !if_new && B::NODE.names(ty);
        if !self.hears_of::<B>() {
            return self.store.insert(entity, place, bundle, if_new);
        }
        self.inserting(entity, &written);
        self.guarded(|core| core.store.insert(entity, place, bundle, if_new));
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
        if core.losses.any() {
            core.losing(entity, &|ty| ty.id == TypeId::of::<C>());
        }
        Ok(core.store.remove(entity, place))
    }
}

/// Removes whatever an entity has of the components of a bundle.
pub(crate) struct RemoveBundle<B>(pub(crate) Entity, pub(crate) PhantomData<B>);

impl<B: Bundle> Change for RemoveBundle<B> {
    type Output = Result<(), EntityAccessError>;
    const TRANSIENT: bool = Insert::<B>::TRANSIENT;

    fn name() -> &'static str {
        "remove_bundle"
    }

    #[inline]
    fn in_scope(&self, store: &Store, bounds: Bounds) -> bool {
        bounds.owns(store, self.0)
    }

    #[track_caller]
    fn apply(self, core: &mut Core, bounds: Bounds) -> Self::Output {
        let (place, bundle) = (bounds.find(&core.store, self.0)?, core.store.bundle::<B>().id);
        if core.losses.any() {
            core.losing(self.0, &|ty| B::NODE.names(ty));
        }
        core.guarded(|core| core.store.remove_bundle(self.0, place, bundle));
        Ok(())
    }
}
