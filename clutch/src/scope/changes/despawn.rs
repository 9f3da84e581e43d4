//! Despawning an entity with its subtree, and whatever cascades from those.

use std::collections::VecDeque;
use std::panic::Location;

use crate::entity::Entity;
use crate::error::{EntityAccessError, Error};
use crate::scope::bounds::Bounds;
use crate::scope::change::Change;
use crate::scope::core::Core;
use crate::scope::queue::Origin;
use crate::store::{Place, Store};

/// Despawns an entity and its subtree. In a queue it never fails: it skips what is not there.
#[derive(Clone, Copy, Debug)]
pub struct Despawn(pub(in crate::scope) Entity);

impl Despawn {
    /// The entity is checked only when the command is applied.
    #[inline]
    pub fn new(entity: Entity) -> Self {
        Self(entity)
    }
}

impl Change for Despawn {
    type Output = Result<(), EntityAccessError>;
    const NEVER_FAILS: bool = true;

    fn name() -> &'static str {
        "despawn"
    }

    #[inline]
    fn in_scope(&self, store: &Store, bounds: Bounds) -> bool {
        bounds.owns(store, self.0)
    }

    #[inline(always)]
    fn apply(self, core: &mut Core, bounds: Bounds) -> Self::Output {
        let place = bounds.find_below(&core.store, self.0)?;
        core.despawn(self.0, place, bounds);
        Ok(())
    }

    /// Unlike a direct despawn, a queued one may take the scope's own entity, and never fails.
    #[inline]
    fn apply_queued(self, core: &mut Core, bounds: Bounds) -> Result<(), Error> {
        match bounds.find(&core.store, self.0) {
            Ok(place) => core.despawn(self.0, place, bounds),
            Err(_) => core.skipped += 1,
        }
        Ok(())
    }
}

impl Core {
    /// Despawns a live entity, on behalf of the scope `bounds`.
    #[inline]
    fn despawn(&mut self, entity: Entity, place: Place, bounds: Bounds) {
        if self.losses.any()
            || self.store.relations.all.len() > 0
            || self.store.hierarchy.is_linked(entity.index())
        {
            self.guarded(|core| core.despawn_cascading(entity, bounds));
        } else {
            self.store.despawn_unlinked(entity, place);
        }
    }

    /// Despawns a subtree, and then breadth first the sources of `cascade` relations, each with its subtree.
    #[inline(never)]
    fn despawn_cascading(&mut self, entity: Entity, bounds: Bounds) {
        let mut doomed = std::mem::take(&mut self.spare_doomed);
        self.despawn_subtree(entity.index(), &mut doomed);
        while let Some(source) = doomed.pop_front() {
            if bounds.find_below(&self.store, source).is_ok() {
                self.despawn_subtree(source.index(), &mut doomed);
            } else if self.store.locate(source).is_some() {
                // The scope has no right to it.
                let origin = Origin::new(Bounds::ROOT, Location::caller(), false);
                self.queue.get_mut().push(Despawn(source), origin);
            }
        }
        self.spare_doomed = doomed;
    }

    /// Despawns children before their parents, in link order. Each leaf is detached when it is
    /// despawned, so the next one is always found by following first children, with no stack.
    #[inline]
    fn despawn_subtree(&mut self, root: u32, doomed: &mut VecDeque<Entity>) {
        let mut index = root;
        loop {
            while let Some(child) = self.store.hierarchy.first_child(index) {
                index = child;
            }
            let place = self.store.place_of(index);
            let (entity, parent) = (self.store.entity_at(place), self.store.hierarchy.parent(index));
            if self.losses.any() {
                self.losing(entity, &|_| true);
            }
            self.discard_edges(entity, doomed);
            self.store.hierarchy.detach(index);
            self.store.despawn_unlinked(entity, place);
            match parent {
                Some(parent) if index != root => index = parent,
                _ => return,
            }
        }
    }
}
