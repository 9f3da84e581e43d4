//! The two kinds of list that all state is kept in. Each knows which of its blocks were written.

mod column;
mod rows;
mod versioned_vec;

pub(crate) use column::Column;
pub(crate) use rows::Rows;
pub(crate) use versioned_vec::VersionedVec;
