//! Errors about one entity.

use std::fmt;

use crate::entity::Entity;

/// Why an entity, or one of its components, could not be reached or changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EntityAccessError {
    /// It has been despawned, or the handle comes from another world.
    #[error("entity {0} is not alive: it was despawned, is not spawned yet, or belongs to another world")]
    NotAlive(Entity),
    /// The handle is reserved, and its spawn has not been applied.
    #[error("entity {0} is reserved but not spawned yet; apply its spawn first")]
    NotSpawned(Entity),
    /// It is alive, but not in the scope that was asked.
    #[error("entity {0} is outside this scope; use a scope that contains it")]
    OutsideScope(Entity),
    /// It is the scope's own entity, which the scope cannot despawn or move.
    #[error("entity {0} cannot be despawned or moved from within its own scope; use a wider scope")]
    OwnsScope(Entity),
    /// It is a scope that tried to change a resource, which only the root scope may.
    #[error(
        "the scope of entity {scope} can only read the resource `{resource}`; change it from the \
         root scope"
    )]
    #[non_exhaustive]
    RootOnly {
        /// The scope's entity.
        scope: Entity,
        /// The type of the resource.
        resource: &'static str,
    },
    /// It lacks the component.
    #[error("entity {entity} has no `{component}`")]
    #[non_exhaustive]
    MissingComponent {
        /// The entity.
        entity: Entity,
        /// The type of the component.
        component: &'static str,
    },
    /// It does not match the query.
    #[error("entity {entity} does not match the query `{query}`")]
    #[non_exhaustive]
    NoMatch {
        /// The entity.
        entity: Entity,
        /// The type of the query's items and filter.
        query: &'static str,
    },
    /// It was named twice in one request for mutable items.
    #[error("entity {0} was asked for twice, which would alias; name each entity once")]
    Duplicate(Entity),
    /// The link would make it its own ancestor.
    #[error(fmt = describe_cycle)]
    #[non_exhaustive]
    Cycle {
        /// The entity to be moved.
        child: Entity,
        /// The same entity, or one of its descendants.
        parent: Entity,
    },
}

fn describe_cycle(child: &Entity, parent: &Entity, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if child == parent {
        write!(f, "linking entity {child} to itself would make a cycle")
    } else {
        write!(
            f,
            "linking entity {child} to its descendant {parent} would make a cycle; unlink {parent} first"
        )
    }
}

/// Why a query has no single item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SingleError {
    /// Nothing matches the query of this type.
    #[error("expected one entity to match the query `{0}`, but found none")]
    None(&'static str),
    /// More than one entity matches the query of this type.
    #[error("expected one entity to match the query `{0}`, but found several")]
    Many(&'static str),
}
