//! Where components are kept: tables and sparse sets, and the ways into and between them.

mod edges;
mod index;
mod plan;
mod registry;
mod requirements;
mod sparse;
mod tables;

pub(crate) use edges::{BundleTypes, Edges, RegisteredBundle, Required, Target};
pub(crate) use index::{Index, IndexCell, IndexSource, NewIndex};
pub(crate) use plan::{ColumnPtr, Plan, PlanCache};
pub(crate) use registry::{Components, Registered};
pub(crate) use requirements::required_by;
pub(crate) use sparse::SparseSet;
pub(crate) use tables::{PAGE, Page, Place, Table, Tables};
