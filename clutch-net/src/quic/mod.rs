//! The real transport: QUIC, from quinn and rustls. It is encrypted, and the client always checks the server.
//!
//! ```
//! use clutch::World;
//! use clutch_net::quic::{self, Identity, Trust};
//! use clutch_net::{Client, ClientConfig, Server, ServerConfig};
//!
//! let identity = Identity::generate()?;
//! let listener = quic::listen("127.0.0.1:0", &identity)?;
//! let (address, pin) = (listener.address().to_string(), identity.fingerprint().to_string());
//! let server = Server::new(World::new(), listener, ServerConfig::default())?;
//!
//! // The client gets the address and the pin from the player, or from a matchmaker.
//! let link = quic::connect(&address, Trust::Pinned(pin.parse()?))?;
//! let client = Client::new(World::new(), link, ClientConfig::default())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The sockets are served by one thread of the module's own, which starts on first use. There is no async
//! runtime to set up, and it does no harm to have one.

mod identity;
mod link;
mod listener;
mod relay;
mod runtime;
mod trust;
mod tuning;

pub use identity::{Fingerprint, Identity};
pub use link::{Link, connect};
pub use listener::{Listener, listen};
pub use relay::Relay;
pub use trust::Trust;

pub use crate::conditions::Conditions;
