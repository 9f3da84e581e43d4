//! What a scope may reach.

use crate::entity::Entity;
use crate::error::EntityAccessError;
use crate::store::{Place, Store};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    /// The entity whose subtree this is, or none for the root scope.
    pub(crate) entity: Option<Entity>,
    /// The scope that this one was narrowed from, and the first such scope below the root. It must
    /// stay inside both.
    outer: Option<[Entity; 2]>,
}

impl Bounds {
    pub(crate) const ROOT: Self = Self { entity: None, outer: None };

    pub(super) fn narrowed_to(self, entity: Entity) -> Self {
        if self.entity == Some(entity) {
            return self;
        }
        let outer = self.entity.map(|nearest| [nearest, self.outer.map_or(nearest, |[_, first]| first)]);
        Self { entity: Some(entity), outer }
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
    pub(super) fn check(self, store: &Store, last: &mut Option<Nesting>) -> Result<(), EntityAccessError> {
        let Some(entity) = self.entity else { return Ok(()) };
        let Some([nearest, first]) = self.outer else { return store.find(entity).map(drop) };
        let inside = |inner, outer| store.find(outer).and(Self::ROOT.narrowed_to(outer).find(store, inner));
        let nesting = |inner| Some(Nesting { inner, outer: first, cuts: store.hierarchy.cuts() });
        inside(entity, nearest)?;
        if *last != nesting(entity) && *last != nesting(nearest) {
            inside(nearest, first)?;
        }
        *last = nesting(entity);
        Ok(())
    }
}

/// One entity was found inside another, and still is unless a link has been cut. Remembering the
/// last keeps a chain of ever narrower queues from climbing the whole chain for each command.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Nesting {
    inner: Entity,
    outer: Entity,
    cuts: u64,
}

/// Whether a command that meets this is skipped, as ordinary gameplay, and does not fail.
#[inline]
pub(super) fn is_gone(error: EntityAccessError) -> bool {
    matches!(error, EntityAccessError::NotAlive(_) | EntityAccessError::OutsideScope(_))
}
