//! The relations at one moment.

use crate::state::blocks::Records;

/// The lists of a record.
pub(super) const EDGES: usize = 0;
pub(super) const CHUNKS: usize = 1;
pub(super) const FREE_CHUNKS: usize = 2;
pub(super) const VALUES: usize = 3;
pub(super) const LISTS: usize = 4;

/// A record for each relation that has edges.
#[derive(Clone, Default)]
pub(crate) struct RelationsImage(pub(super) Records);
