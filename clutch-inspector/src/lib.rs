//! A debugger for [clutch] that goes back in time. An [`Inspector`] serves a web page that shows a running game or a
//! tape. A [`Timeline`] answers from code: who changed this value, when, and from which line.
//!
//! ```
//! use clutch::prelude::*;
//! use clutch_inspector::Inspector;
//!
//! let (mut world, mut inspector) = (World::new(), Inspector::serve("127.0.0.1:0")?);
//! println!("open {}", inspector.url());
//! for _ in 0..3 {
//!     world.tick(&TickInput::new())?;
//!     inspector.poll(&mut world);
//! }
//! # Ok::<(), clutch::Error>(())
//! ```
//!
//! The manual's page is `docs/inspector.md`.
#![forbid(unsafe_code)]
#![warn(missing_docs, missing_debug_implementations)]

// The floors, lowest first.
mod value;

mod search;
mod timeline;

mod answers;
mod desk;

mod http;
mod live;
mod player;

mod inspector;

pub use inspector::Inspector;
pub use timeline::{Blame, Timeline};

#[cfg(doctest)]
#[doc = include_str!("../../docs/inspector.md")]
struct Manual;
