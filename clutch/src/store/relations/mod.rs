//! Relations: for each type, a graph of edges between live entities, with a value on each edge.

mod graph;
mod lists;
mod registry;
mod row_map;
mod search;

pub(crate) use graph::{Edge, Graph};
pub(crate) use lists::{Chunk, Neighbours, Side};
pub(crate) use registry::{RelationSet, RelationSets};
