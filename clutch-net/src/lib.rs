//! Multiplayer for [clutch]. The [`Server`] runs the world and orders all input. A [`Client`] runs the same world
//! ahead of it, and rolls back when it has guessed wrong. A [`Replica`] runs nothing, and holds only what its
//! [`View`] shows.
//!
//! ```
//! use std::time::Duration;
//!
//! use clutch::prelude::*;
//! use clutch_net::sim::{Conditions, Network};
//! use clutch_net::{Client, ClientConfig, Server, ServerConfig};
//!
//! #[derive(Input, Clone, serde::Serialize, serde::Deserialize)]
//! struct Cheer;
//!
//! let network = Network::new(7);
//! let mut server = Server::new(World::new(), network.listen(), ServerConfig::default())?;
//! server.accept::<Cheer>();
//!
//! let link = network.connect(Conditions::default().delay(Duration::from_millis(50)).loss(0.05));
//! let mut client = Client::new(World::new(), link, ClientConfig::default())?;
//! client.send(Cheer)?;
//!
//! for frame in 0..180 {
//!     let now = Duration::from_secs(frame) / 60;
//!     network.advance(now);
//!     server.update(now)?;
//!     client.update(now)?;
//! }
//! assert!(client.world().current_tick() > server.world().current_tick());
//! assert!(client.verified().is_some());
//! # Ok::<(), clutch::Error>(())
//! ```
//!
//! Neither reads a clock or touches a socket. The time is an argument, and the bytes go through a
//! [`Transport`]: `quic` for real networks, or [`sim`] for tests. The manual's pages are `docs/multiplayer.md` and
//! `docs/replication.md`.
//!
//! | Feature | Default | Gives |
//! |---|---|---|
//! | `quic` | yes | The module `quic`. Without it the crate builds for wasm32. |
//! | `agones` | no | The module `agones`, for a server in a fleet on Kubernetes. |
#![forbid(unsafe_code)]
#![warn(missing_docs, missing_debug_implementations)]

// The floors, lowest first.
mod close_reason;
mod conditions;
mod error_queue;
mod transport;

mod protocol;

mod uplink;

mod client;
#[cfg(feature = "quic")]
pub mod quic;
mod replica;
mod server;
pub mod sim;

#[cfg(feature = "agones")]
pub mod agones;

#[cfg(all(doctest, feature = "quic"))]
#[doc = include_str!("../../docs/multiplayer.md")]
mod manual {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/replication.md")]
mod manual_of_replicas {}

pub use client::{Client, EventId, Status, WatchedEvent};
pub use close_reason::CloseReason;
pub use protocol::Role;
pub use replica::Replica;
pub use server::{Request, Server, ServerConfig, ServerStats, View};
pub use transport::{DATAGRAM_LIMIT, Listener, Transport};
pub use uplink::{ClientConfig, ClientState, ClientStats, SendRefusal};
