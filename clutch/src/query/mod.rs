//! Queries: which entities match, in what order, and what they yield.

mod chunks;
mod data;
mod fetch;
mod filter;
mod iter;
mod mode;
mod parallel;
mod view;
mod walk;

pub use chunks::ChunkData;
pub use data::{Has, Mut, QueryData, ReadOnlyQueryData};
pub use fetch::{RowRef, Source, Term};
pub use filter::{Added, Changed, Or, QueryFilter, With, Without};
pub use iter::{QueryIter, QueryIterMut};
pub use mode::{Mode, Writes};
pub use view::Query;

pub(crate) use fetch::RunStamps;
