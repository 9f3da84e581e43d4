//! Values whose types are known only at run time.
//!
//! | File | Job |
//! |---|---|
//! | `path`, `field` | Naming a part of a type; that part of one entity, resource or edge |
//! | `node` | A value, or a window on it, as a tree |
//! | `json`, `lines` | A tree for programs, and for the page |
//! | `edit` | Changing a part |

mod edit;
mod field;
mod json;
mod lines;
mod node;
mod path;

pub(crate) use edit::edit;
pub(crate) use field::{Field, Owner, parse_entity};
pub(crate) use lines::{Line, brief, lines};
pub(crate) use node::{Node, Window};
pub(crate) use path::{Path, end_of_path};
