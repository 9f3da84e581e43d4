//! Templates: trees of entities that are made at run time, and can be spawned any number of times.

mod copy;
mod spawn;
mod tree;

pub(crate) use spawn::Spawned;
pub use tree::Template;
