//! The parameter that reads the hierarchy.

use std::fmt;

use crate::entity::Entity;
use crate::store::Store;

/// A system parameter that reads parents and children. It conflicts with no query, and is `Sync`.
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Component, Clone, Copy)] struct Position(f32);
/// # #[derive(Component)] struct Turret;
/// #[system]
/// fn follow(hierarchy: Hierarchy, ships: Query<&Position, Without<Turret>>, mut turrets: Query<(Entity, &mut Position), With<Turret>>) {
///     turrets.for_each(|(turret, position)| {
///         if let Some(Ok(ship)) = hierarchy.parent(turret).map(|ship| ships.get(ship)) {
///             *position = *ship;
///         }
///     });
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Hierarchy<'w>(&'w Store);

impl<'w> Hierarchy<'w> {
    #[inline]
    pub(super) fn new(store: &'w Store) -> Self {
        Self(store)
    }

    /// The parent of `entity`.
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.0.parent(entity)
    }

    /// The children of `entity`, in link order.
    pub fn children(&self, entity: Entity) -> impl Iterator<Item = Entity> + Clone + use<'w> {
        self.0.children(entity)
    }

    /// The parent of `entity`, then its parent, and so on.
    pub fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> + Clone + use<'w> {
        self.0.ancestors(entity)
    }

    /// The subtree of `entity` without itself: depth first, parents before children, in link order.
    pub fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity> + Clone + use<'w> {
        self.0.descendants(entity)
    }
}

impl fmt::Debug for Hierarchy<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hierarchy").finish_non_exhaustive()
    }
}
