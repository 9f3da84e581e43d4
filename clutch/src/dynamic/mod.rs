//! For netcode and tools, which handle types that they were not compiled with. A game needs none of it.
//!
//! | To | Use |
//! |---|---|
//! | name a type at run time | [`DataType`] |
//! | list and read what a world holds | [`Contents`], [`ValueRef`] |
//! | learn what was written, and by whom | [`WriteCursor`], [`trace_next_tick`] |
//! | turn a value into bytes, and back | [`ValueEncoder`], [`DataType::decode`], [`Value`] |
//! | keep a copy of part of another world | [`Mirror`] |
//!
//! ```
//! use clutch::dynamic::{DataKind, DataType, Mirror, ValueEncoder, WriteCursor};
//! use clutch::prelude::*;
//!
//! #[derive(Component, serde::Serialize, serde::Deserialize)]
//! struct Gold(u32);
//!
//! let (mut world, mut copy) = (World::new(), World::new());
//! let (mut cursor, mut encoder) = (WriteCursor::new(), ValueEncoder::new());
//! let chest = world.spawn(Gold(50));
//! copy.register_component::<Gold>();
//!
//! let written = cursor.advance(&mut world);
//! for entity in written.components(DataType::component::<Gold>()) {
//!     let (shape, bytes) = encoder.encode(written.world().get::<Gold>(entity)?, None)?;
//!
//!     // The other side has only the name, the shape and the bytes.
//!     let gold = DataType::named(&copy, DataKind::Component, "Gold")?.unwrap();
//!     Mirror::of(&mut copy).spawn(entity, [gold.decode(shape, bytes)?])?;
//! }
//! assert_eq!(copy.get::<Gold>(chest)?.0, 50);
//! # Ok::<(), clutch::Error>(())
//! ```

mod contents;
mod data_type;
mod encoder;
mod mirror;
mod shape;
mod trace;
mod written;

pub use contents::{Contents, Table};
pub use data_type::{DataType, Value};
pub use encoder::ValueEncoder;
pub use mirror::Mirror;
pub use shape::ValueShape;
pub use trace::{Step, trace_next_tick};
pub use written::{WriteCursor, Written};

pub use crate::component::DataKind;
pub use crate::hash::{Group, Part, Token, ValueRef};
pub use crate::schedule::{StageOutline, SystemOutline};
