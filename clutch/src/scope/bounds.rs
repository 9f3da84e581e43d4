//! What a scope may reach.

use crate::entity::Entity;
use crate::error::EntityAccessError;
use crate::store::{Place, Store};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    /// The entity whose subtree this is, or none for the root scope.
    pub(crate) entity: Option<Entity>,
    /// The scope that this one was narrowed from, which it must stay inside.
    outer: Option<Entity>,
}

impl Bounds {
    pub(crate) const ROOT: Self = Self { entity: None, outer: None };

    pub(super) fn narrowed_to(self, entity: Entity) -> Self {
        if self.entity == Some(entity) { self } else { Self { entity: Some(entity), outer: self.entity } }
    }

    /// Where an entity is, if it is alive and inside.
    #[inline(always)]
    pub(super) fn find(self, store: &Store, entity: Entity) -> Result<Place, EntityAccessError> {
        let place = store.find(entity)?;
        match self.entity {
            Some(root) if !store.hierarchy.is_within(entity.index(), root.index()) => {
                Err(EntityAccessError::OutsideScope(entity))
            }
            _ => Ok(place),
        }
    }

    /// The same, for an entity that is to be moved or despawned.
    #[inline(always)]
    pub(super) fn find_below(self, store: &Store, entity: Entity) -> Result<Place, EntityAccessError> {
        if self.entity == Some(entity) {
            Err(EntityAccessError::OwnsScope(entity))
        } else {
            self.find(store, entity)
        }
    }

    /// Whether a queue of this scope takes a command for `entity`.
    #[inline(always)]
    pub(super) fn admit(self, store: &Store, entity: Entity) -> Result<(), EntityAccessError> {
        match self.find(store, entity) {
            Ok(_) | Err(EntityAccessError::NotSpawned(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Whether the scope itself still stands.
    #[inline(always)]
    pub(super) fn check(self, store: &Store) -> Result<(), EntityAccessError> {
        let Some(entity) = self.entity else { return Ok(()) };
        if let Some(outer) = self.outer {
            store.find(outer)?;
        }
        Self { entity: self.outer, outer: None }.find(store, entity).map(drop)
    }
}

/// Whether a command that meets this is skipped, as ordinary gameplay, and does not fail.
#[inline]
pub(super) fn is_gone(error: EntityAccessError) -> bool {
    matches!(error, EntityAccessError::NotAlive(_) | EntityAccessError::OutsideScope(_))
}
