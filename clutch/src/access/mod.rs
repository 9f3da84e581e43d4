//! What a query or a system touches, as a tree that consts can build and inspect.
//!
//! One description serves the compile-time checks, their run-time twins, table matching, the
//! executor's ordering and the printed schedule.

mod conflict;
mod message;
mod node;
mod param;

pub use message::{check_bundle, check_param, check_query};
pub use node::{Node, Role};
pub use param::{Access, Trigger};

pub(crate) use conflict::{Clash, by_type_id};
pub(crate) use node::NodeSummary;
