//! Where components are kept: tables and sparse sets, and the ways into and between them.

mod edges;
mod plan;
mod registry;
mod sparse;
mod tables;

pub(crate) use edges::{Edges, RegisteredBundle};
pub(crate) use plan::{ColumnPtr, Plan, PlanCache};
pub(crate) use registry::{Components, Registered};
pub(crate) use sparse::SparseSet;
pub(crate) use tables::{PAGE, Page, Place, Table, Tables};
