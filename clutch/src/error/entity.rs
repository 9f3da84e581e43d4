//! Errors about one entity.

use std::fmt;

use crate::entity::Entity;

/// Why an entity, or one of its components, could not be reached or changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EntityAccessError {
    /// It has been despawned, or the handle comes from another world.
    NotAlive(Entity),
    /// The handle is reserved, and its spawn has not been applied.
    NotSpawned(Entity),
    /// It is alive, but not in the scope that was asked.
    OutsideScope(Entity),
    /// It is the scope's own entity, which the scope cannot despawn or move.
    OwnsScope(Entity),
    /// It is a scope that tried to change a resource, which only the root scope may.
    #[non_exhaustive]
    RootOnly {
        /// The scope's entity.
        scope: Entity,
        /// The type of the resource.
        resource: &'static str,
    },
    /// It lacks the component.
    #[non_exhaustive]
    MissingComponent {
        /// The entity.
        entity: Entity,
        /// The type of the component.
        component: &'static str,
    },
    /// It does not match the query.
    #[non_exhaustive]
    NoMatch {
        /// The entity.
        entity: Entity,
        /// The type of the query's items and filter.
        query: &'static str,
    },
    /// It was named twice in one request for mutable items.
    Duplicate(Entity),
    /// The link would make it its own ancestor.
    #[non_exhaustive]
    Cycle {
        /// The entity to be moved.
        child: Entity,
        /// The same entity, or one of its descendants.
        parent: Entity,
    },
}

impl fmt::Display for EntityAccessError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NotAlive(entity) => {
                write!(
                    f,
                    "entity {entity} is not alive: it was despawned, is not spawned yet, or belongs to another world"
                )
            }
            Self::NotSpawned(entity) => {
                write!(f, "entity {entity} is reserved but not spawned yet; apply its spawn first")
            }
            Self::OutsideScope(entity) => {
                write!(f, "entity {entity} is outside this scope; use a scope that contains it")
            }
            Self::OwnsScope(entity) => write!(
                f,
                "entity {entity} cannot be despawned or moved from within its own scope; use a wider scope"
            ),
            Self::RootOnly { scope, resource } => write!(
                f,
                "the scope of entity {scope} can only read the resource `{resource}`; change it from the root scope"
            ),
            Self::MissingComponent { entity, component } => {
                write!(f, "entity {entity} has no `{component}`")
            }
            Self::NoMatch { entity, query } => {
                write!(f, "entity {entity} does not match the query `{query}`")
            }
            Self::Duplicate(entity) => {
                write!(f, "entity {entity} was asked for twice, which would alias; name each entity once")
            }
            Self::Cycle { child, parent } if child == parent => {
                write!(f, "linking entity {child} to itself would make a cycle")
            }
            Self::Cycle { child, parent } => write!(
                f,
                "linking entity {child} to its descendant {parent} would make a cycle; unlink {parent} first"
            ),
        }
    }
}

impl std::error::Error for EntityAccessError {}

/// Why a query has no single item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SingleError {
    /// Nothing matches the query of this type.
    None(&'static str),
    /// More than one entity matches the query of this type.
    Many(&'static str),
}

impl fmt::Display for SingleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (query, found) = match self {
            Self::None(query) => (query, "none"),
            Self::Many(query) => (query, "several"),
        };
        write!(f, "expected one entity to match the query `{query}`, but found {found}")
    }
}

impl std::error::Error for SingleError {}
