//! Relations, and look-up by value.

use super::World;
use crate::component::{Indexed, Relation};
use crate::entity::Entity;
use crate::error::RelationError;
use crate::query::{Lookup, Relations, RelationsMut};

/// # Relations and look-up by value
impl World {
    /// Makes an edge from `source` to `target`, last in the link order of both. If there is one already, this
    /// replaces its value, and it keeps its place.
    ///
    /// In an `exclusive` relation the source's old edge goes first. An end that is not alive, and a cycle in an
    /// `acyclic` relation, are refused.
    ///
    /// ```
    /// # use clutch::prelude::*;
    /// #[derive(Relation)]
    /// #[relation(exclusive, cascade)]
    /// struct CarriedBy { slot: u8 }
    ///
    /// let mut world = World::new();
    /// let (sword, knight) = (world.spawn("sword"), world.spawn("knight"));
    /// world.relate(sword, CarriedBy { slot: 2 }, knight)?;
    /// assert!(world.relations::<CarriedBy>().sources(knight).eq([sword]));
    /// world.despawn(knight)?;
    /// assert!(world.is_empty());
    /// # Ok::<(), clutch::Error>(())
    /// ```
    #[inline]
    pub fn relate<R: Relation>(
        &mut self,
        source: Entity,
        value: R,
        target: Entity,
    ) -> Result<(), RelationError> {
        self.root_scope_mut().relate(source, value, target)
    }

    /// Removes an edge, and returns its value if there was one. Both ends must be alive.
    #[inline]
    pub fn unrelate<R: Relation>(
        &mut self,
        source: Entity,
        target: Entity,
    ) -> Result<Option<R>, RelationError> {
        self.root_scope_mut().unrelate(source, target)
    }

    /// The edges of the relation `R`.
    #[inline]
    pub fn relations<R: Relation>(&self) -> Relations<'_, R> {
        self.root_scope().relations()
    }

    /// The edges of the relation `R`, with values that can be changed.
    #[inline]
    pub fn relations_mut<R: Relation>(&mut self) -> RelationsMut<'_, R> {
        RelationsMut::exclusive(&mut self.core.store, None)
    }

    /// Finds entities by the value of a component. It takes `&mut self` to bring the index up to date, which
    /// changes no state.
    pub fn lookup<C: Indexed>(&mut self) -> Lookup<'_, C> {
        Lookup::refreshed(&mut self.core.store, None)
    }
}
