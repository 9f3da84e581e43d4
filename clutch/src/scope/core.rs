//! A store with its queue and its hooks, and the changes that involve all three.

use std::any::TypeId;
use std::cell::RefCell;

use super::bounds::{Bounds, Nesting};
use super::hooks::{Hooks, Moment};
use super::queue::Queue;
use crate::component::Component;
use crate::entity::Entity;
use crate::error::EntityAccessError;
use crate::store::{Bundle, Place, Store};

type Outcome<T = ()> = Result<T, EntityAccessError>;

/// All of a world but its schedules. Each method takes the bounds of the scope that asks.
pub(crate) struct Core {
    pub(crate) store: Store,
    pub(super) queue: RefCell<Queue>,
    /// The memory of the last round that was applied, for the next to use.
    pub(super) spare_queue: Queue,
    /// The commands that the current `apply` has skipped.
    pub(super) skipped: usize,
    pub(super) last_nesting: Option<Nesting>,
    pub(super) hooks: Hooks,
}

impl Core {
    pub(crate) fn new() -> Self {
        Self {
            store: Store::new(),
            queue: RefCell::default(),
            spare_queue: Queue::default(),
            skipped: 0,
            last_nesting: None,
            hooks: Hooks::default(),
        }
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn spawn<B: Bundle>(&mut self, bounds: Bounds, bundle: B) -> Entity {
        let entity = self.store.spawn(bundle);
        self.welcome(bounds, entity);
        entity
    }

    #[track_caller]
    pub(super) fn spawn_batch<B: Bundle>(
        &mut self,
        bounds: Bounds,
        bundles: impl Iterator<Item = B>,
    ) -> Vec<Entity> {
        if bounds.entity.is_none() && !self.hooks.any(Moment::Added) {
            return self.store.spawn_batch(bundles);
        }
        self.guarded(|core| bundles.map(|bundle| core.spawn(bounds, bundle)).collect())
    }

    /// Links a new entity into its scope, and runs its hooks.
    #[inline(always)]
    pub(super) fn welcome(&mut self, bounds: Bounds, entity: Entity) {
        if let Some(parent) = bounds.entity {
            self.store.hierarchy.attach(entity.index(), parent.index());
        }
        if self.hooks.any(Moment::Added) {
            self.guarded(|core| core.run_hooks(Moment::Added, entity, |_| true));
        }
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn insert<B: Bundle>(&mut self, bounds: Bounds, entity: Entity, bundle: B) -> Outcome {
        let place = bounds.find(&self.store, entity)?;
        let hooked = self.hooks.any(Moment::Added);
        if hooked {
            self.note_held(entity, place);
        }
        drop(self.store.insert(entity, place, bundle));
        if hooked {
            self.guarded(|core| core.run_hooks(Moment::Added, entity, |id| !core.hooks.held.contains(&id)));
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn remove<C: Component>(&mut self, bounds: Bounds, entity: Entity) -> Outcome<Option<C>> {
        let place = bounds.find(&self.store, entity)?;
        if self.hooks.any(Moment::Removing) {
            let removed = self.store.components.get(TypeId::of::<C>()).map(|component| component.id);
            self.guarded(|core| core.run_hooks(Moment::Removing, entity, |id| Some(id) == removed));
        }
        Ok(self.store.remove(entity, place))
    }

    /// Despawns a live entity and its subtree.
    #[inline]
    pub(super) fn despawn(&mut self, entity: Entity, place: Place) {
        if self.hooks.any(Moment::Removing) || self.store.hierarchy.is_linked(entity.index()) {
            self.despawn_subtree(entity.index());
        } else {
            self.store.despawn_unlinked(entity, place);
        }
    }

    /// Children first, in link order. Each leaf is cut off as it goes, so the walk needs no stack.
    #[inline(never)]
    fn despawn_subtree(&mut self, root: u32) {
        let hooked = self.hooks.any(Moment::Removing);
        let mut slot = root;
        loop {
            while let Some(child) = self.store.hierarchy.first_child(slot) {
                slot = child;
            }
            let place = self.store.place_of(slot);
            let (entity, parent) = (self.store.entity_at(place), self.store.hierarchy.parent(slot));
            let despawn = |core: &mut Self| {
                if hooked {
                    core.run_hooks(Moment::Removing, entity, |_| true);
                }
                core.store.hierarchy.detach(slot);
                core.store.despawn_unlinked(entity, place);
            };
            if hooked {
                self.guarded(despawn)
            } else {
                despawn(self)
            }
            match parent {
                Some(parent) if slot != root => slot = parent,
                _ => return,
            }
        }
    }

    #[inline]
    pub(super) fn link(&mut self, bounds: Bounds, child: Entity, parent: Entity) -> Outcome {
        bounds.find_below(&self.store, child)?;
        bounds.find(&self.store, parent)?;
        if self.store.hierarchy.is_within(parent.index(), child.index()) {
            return Err(EntityAccessError::Cycle { child, parent });
        }
        self.store.hierarchy.attach(child.index(), parent.index());
        Ok(())
    }

    pub(super) fn unlink(&mut self, bounds: Bounds, child: Entity) -> Outcome {
        bounds.find_below(&self.store, child)?;
        let hierarchy = &mut self.store.hierarchy;
        match bounds.entity.map(Entity::index) {
            None => hierarchy.detach(child.index()),
            Some(top) if hierarchy.parent(child.index()) != Some(top) => hierarchy.attach(child.index(), top),
            Some(_) => {}
        }
        Ok(())
    }

    /// Runs `work`, and drops the waiting commands if it panics. They may be half of a change, so
    /// they must not run later, and they would stand in the way of the `restore` that mends it.
    #[inline(always)]
    pub(crate) fn guarded<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        struct Guard<'a>(&'a mut Core);

        impl Drop for Guard<'_> {
            fn drop(&mut self) {
                self.0.discard_waiting();
            }
        }

        let guard = Guard(self);
        let result = work(guard.0);
        std::mem::forget(guard);
        result
    }
}
