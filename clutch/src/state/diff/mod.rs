//! How two snapshots differ.

mod comparison;
mod report;
mod smallest;

pub(super) use comparison::{Comparison, Section, Value, paired};
pub use report::Diff;
pub(super) use smallest::Smallest;
