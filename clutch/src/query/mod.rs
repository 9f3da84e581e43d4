//! Queries: which entities match, in what order, and what they yield.

mod chunks;
mod data;
mod fetch;
mod filter;
mod items;
mod iter;
mod lookup;
mod mode;
mod parallel;
mod raw_iter;
mod relations;
mod view;
mod walk;

pub use data::{ChunkData, QueryData, ReadOnlyQueryData};
pub use fetch::{QueryFilter, RowRef, Source, Term};
pub use filter::{Added, Changed, Or, With, Without};
pub use items::{Has, Mut};
pub use iter::{QueryIter, QueryIterMut};
pub use lookup::Lookup;
pub use mode::{Mode, Writes};
pub use relations::{Relations, RelationsMut};
pub use view::Query;

pub(crate) use fetch::RunStamps;
