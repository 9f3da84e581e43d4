//! Where components are kept: tables and sparse sets, and the ways into and between them.

mod edges;
mod index;
mod listing;
mod pages;
mod plan;
mod registry;
mod requirements;
mod slot_index;
mod sparse;
mod tables;

pub(crate) use edges::{BundleTypes, Edges, RegisteredBundle, Required, Target};
pub(crate) use index::{Index, IndexCell, IndexSource, NewIndex};
pub(crate) use pages::{ColumnPtr, PAGE, Page};
pub(crate) use plan::{Plan, PlanCache, PlannedTerm};
pub(crate) use registry::{Components, Registered};
pub(crate) use requirements::required_by;
pub(crate) use slot_index::SlotIndex;
pub(crate) use sparse::SparseSet;
pub(crate) use tables::{Place, Table, Tables};
