//! What a scope may reach.

use crate::entity::Entity;
use crate::error::EntityAccessError;
use crate::store::{Place, Store};

/// The part of the world that a scope may read and change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    /// The entity whose subtree this is, or none for the root scope.
    pub(crate) entity: Option<Entity>,
    /// The scope that this one was narrowed from, and the outermost one in that chain, not counting
    /// the root. Queued commands are skipped unless `entity` is still inside both.
    outer: Option<[Entity; 2]>,
}

impl Bounds {
    pub(crate) const ROOT: Self = Self { entity: None, outer: None };

    #[inline]
    pub(super) fn is_root(self) -> bool {
        self.entity.is_none()
    }

    pub(super) fn narrowed_to(self, entity: Entity) -> Self {
        if self.entity == Some(entity) {
            return self;
        }
        let outer = self.entity.map(|nearest| [nearest, self.outer.map_or(nearest, |[_, first]| first)]);
        Self { entity: Some(entity), outer }
    }

    /// Finds where an entity is stored, if it is alive and inside the scope.
    #[inline]
    pub(super) fn find(self, store: &Store, entity: Entity) -> Result<Place, EntityAccessError> {
        let place = store.find(entity)?;
        match self.entity {
            Some(root) if !store.hierarchy.is_within(entity.index(), root.index()) => {
                Err(EntityAccessError::OutsideScope(entity))
            }
            _ => Ok(place),
        }
    }

    /// Like [`find`](Self::find), but refuses the scope's own entity, which it cannot move or despawn.
    #[inline]
    pub(super) fn find_below(self, store: &Store, entity: Entity) -> Result<Place, EntityAccessError> {
        if self.entity == Some(entity) {
            Err(EntityAccessError::OwnsScope(entity))
        } else {
            self.find(store, entity)
        }
    }

    /// Like [`find`](Self::find), but also accepts a reserved handle, as a queue does.
    #[inline]
    pub(super) fn admit(self, store: &Store, entity: Entity) -> Result<(), EntityAccessError> {
        match self.find(store, entity) {
            Ok(_) | Err(EntityAccessError::NotSpawned(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Whether a queue of this scope takes a command that targets `entity`.
    #[inline]
    pub(super) fn owns(self, store: &Store, entity: Entity) -> bool {
        self.admit(store, entity).is_ok()
    }

    /// Whether a queue of this scope takes a command that gives `entity` another parent.
    #[inline]
    pub(super) fn may_move(self, store: &Store, entity: Entity) -> bool {
        self.entity != Some(entity) && self.owns(store, entity)
    }

    /// Checks that the scope's entity is alive, and still inside the scopes that it was narrowed from.
    #[inline]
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

/// Records that `inner` was found inside `outer`, which stays true until a link is cut.
///
/// [`Bounds::check`] keeps its latest finding. Without that, each command in a long chain of narrowed
/// queues would climb the hierarchy all the way to the outermost scope.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Nesting {
    inner: Entity,
    outer: Entity,
    cuts: u64,
}

/// Whether the error means that the target has died or left the scope. That is ordinary gameplay, so
/// the queue skips the command instead of reporting a failure.
#[inline]
pub(super) fn is_gone(error: EntityAccessError) -> bool {
    matches!(error, EntityAccessError::NotAlive(_) | EntityAccessError::OutsideScope(_))
}
