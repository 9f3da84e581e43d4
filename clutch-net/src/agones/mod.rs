//! A server in a fleet on [Agones](https://agones.dev). It runs one match, and on SIGTERM hands that over to an
//! idle server of the fleet. The manual's page is `docs/fleets.md`.
//!
//! ```no_run
//! use std::time::{Duration, Instant};
//!
//! use clutch::World;
//! use clutch_net::agones::{Agones, Config, State};
//! use clutch_net::{Listener, ServerConfig};
//!
//! fn serve(listener: impl Listener) -> Result<(), clutch::Error> {
//!     let mut agones = Agones::connect(Config::new("/handovers"))?;
//!     let (new_setup, new_game) = (|| Ok(World::new()), |_: &_| Ok(World::new()));
//!     let server = agones.wait_for_match(listener, ServerConfig::default(), new_setup, new_game)?;
//!     let (Some(mut server), start) = (server, Instant::now()) else { return Ok(()) };
//!     while agones.update(&mut server)? != State::Moved {
//!         server.update(start.elapsed())?;
//!         std::thread::sleep(Duration::from_millis(2));
//!     }
//!     server.close()
//! }
//! ```

// The floors, lowest first.
mod config;
mod lent;
mod rest;

mod courier;
mod parcel;

mod departure;
mod pod;

mod idle;

use std::collections::BTreeMap;
use std::fmt;

use clutch::{Error, World};
pub use config::Config;
use departure::Departure;
use idle::Match;
use lent::Lent;
use pod::Pod;

use crate::server::{Server, ServerConfig};
use crate::transport::Listener;

#[cfg(all(doctest, feature = "quic"))]
#[doc = include_str!("../../../docs/fleets.md")]
mod manual {}

/// This process's place in a fleet.
///
/// Dropping it tells Agones that the server has finished, and waits a few seconds at most for that to arrive.
pub struct Agones {
    /// It is dropped first, so that its file is gone before the pod is given up.
    departure: Option<Departure>,
    pod: Pod,
    annotations: BTreeMap<String, String>,
    has_waited: bool,
}

/// Where the match is, from [`Agones::update`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum State {
    /// It is this server's.
    Playing,
    /// SIGTERM has come, and it is being handed over. Keep updating both the server and [`Agones`].
    Moving,
    /// Another server runs it, and the clients have been sent there. Close the server, and exit.
    Moved,
}

impl Agones {
    /// Finds the sidecar by `AGONES_SDK_HTTP_PORT`, and waits up to two minutes for it to start. It also fails
    /// if the folder cannot be written to.
    ///
    /// From here on SIGTERM does not end the process.
    pub fn connect(config: Config) -> Result<Self, Error> {
        let pod = Pod::connect(config).map_err(Error::other)?;
        Ok(Self { departure: None, pod, annotations: BTreeMap::new(), has_waited: false })
    }

    /// The GameServer's first port, as players see it. With `portPolicy: Passthrough`, listen on this one. With
    /// `Dynamic`, listen on the `containerPort`.
    pub fn port(&self) -> u16 {
        self.pod.port
    }

    /// Tells Agones that the server is ready, and waits until it has a match. It gives `None` if SIGTERM comes
    /// first. A process has one match, so a second call is an error.
    ///
    /// If the server is allocated, `new_game` gets the [`annotations`](Self::annotations), and makes the world
    /// for [`Server::new`]. If another server offers its match, `new_setup` makes the world for
    /// [`Server::resume`]. A match that cannot be resumed is logged and left to others, and the wait goes on.
    pub fn wait_for_match(
        &mut self,
        listener: impl Listener,
        config: ServerConfig,
        mut new_setup: impl FnMut() -> Result<World, Error>,
        new_game: impl FnOnce(&BTreeMap<String, String>) -> Result<World, Error>,
    ) -> Result<Option<Server>, Error> {
        if std::mem::replace(&mut self.has_waited, true) {
            return Err(Error::other("this process has had its match; exit, and the fleet starts another"));
        }
        let listener = Lent::new(listener);
        let found = idle::wait(&self.pod, &mut |handover| {
            Server::resume(new_setup()?, handover, listener.lend(), config.clone())
        });
        match found {
            None => Ok(None),
            Some(Match::New(annotations)) => {
                self.annotations = annotations;
                Server::new(new_game(&self.annotations)?, listener, config).map(Some)
            }
            Some(Match::Resumed(annotations, server)) => {
                self.annotations = annotations;
                Ok(Some(*server))
            }
        }
    }

    /// The annotations of the GameServer that the match was first allocated to, as they were then. They move
    /// with the match. Until there is a match there are none.
    pub fn annotations(&self) -> &BTreeMap<String, String> {
        &self.annotations
    }

    /// Call it with each [`Server::update`]. Health pings are sent only while it is called, and it never waits
    /// for the sidecar. After SIGTERM it hands the match over, and waits for the volume to do so.
    ///
    /// The error says that no server has taken the match in time. The match is then lost: close the server.
    pub fn update(&mut self, server: &mut Server) -> Result<State, Error> {
        let Self { departure, pod, annotations, .. } = self;
        pod.courier.beat();
        if !pod.is_terminated() {
            return Ok(State::Playing);
        }
        let departure = departure.get_or_insert_with(|| Departure::new(&pod.name, &pod.config));
        Ok(if departure.update(server, annotations, &pod.config)? { State::Moved } else { State::Moving })
    }
}

impl fmt::Debug for Agones {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agones").field("name", &self.pod.name).finish_non_exhaustive()
    }
}
