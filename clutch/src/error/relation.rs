//! The error from relating or unrelating two entities.

use std::fmt;

use super::entity::EntityAccessError;
use crate::entity::Entity;

/// Why an edge could not be made or removed. Nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RelationError {
    pub(crate) relation: &'static str,
    pub(crate) ends: [Entity; 2],
    /// Why an end could not be reached. With none, the edge would close a cycle.
    pub(crate) unreachable: Option<EntityAccessError>,
}

impl RelationError {
    /// The source and the target that were named.
    pub fn ends(&self) -> (Entity, Entity) {
        self.ends.into()
    }

    /// Why one of them could not be reached, if that is the cause.
    pub fn unreachable(&self) -> Option<EntityAccessError> {
        self.unreachable
    }

    /// Whether the edge would close a cycle in an `acyclic` relation.
    pub fn is_cycle(&self) -> bool {
        self.unreachable.is_none()
    }
}

impl fmt::Display for RelationError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { relation, ends: [source, target], unreachable } = self;
        write!(f, "the edge of `{relation}` from entity {source} to {target} ")?;
        match unreachable {
            Some(error) => write!(f, "cannot be changed: {error}"),
            None if source == target => f.write_str("would be a cycle, and the relation is `acyclic`"),
            None => write!(
                f,
                "would close a cycle, and the relation is `acyclic`; unrelate the way from {target} to {source} first"
            ),
        }
    }
}

impl std::error::Error for RelationError {}
