//! Queries: which entities match, in what order, and what they yield.

mod cells;
mod chunks;
mod data;
mod filter;
mod iter;
mod mode;
mod parallel;
mod view;
mod walk;

pub use cells::{At, Source, Term};
pub use chunks::ChunkData;
pub use data::{Has, Mut, QueryData, ReadOnlyQueryData};
pub use filter::{Added, Changed, Or, QueryFilter, With, Without};
pub use iter::{QueryIter, QueryIterMut};
pub use mode::{Mode, Writes};
pub use view::Query;

pub(crate) use cells::Ticks;
