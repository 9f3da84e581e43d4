//! The page's server, as the game sees it.

use std::fmt;
use std::net::ToSocketAddrs;
use std::sync::Arc;

use clutch::{Error, World};

use crate::desk::Desk;
use crate::http::WebServer;
use crate::live::{Live, Rights};
use crate::player;
use crate::timeline::Timeline;

/// Serves a web page that shows a running game, if you [`poll`](Self::poll), or a tape, if you [`open`](Self::open)
/// one. Dropping it closes the port.
///
/// Looking never changes a checksum. The page may pause the game, and may not edit it, unless you say otherwise.
pub struct Inspector {
    server: WebServer,
    desk: Arc<Desk>,
    live: Live,
}

impl Inspector {
    /// Listens on an address such as `127.0.0.1:0`, where port 0 is any free one. There is no TLS, so reach another
    /// machine's through an SSH tunnel.
    ///
    /// Each request needs the token in [`url`](Self::url). It is random, unless the environment has a
    /// `CLUTCH_INSPECTOR_TOKEN`. With that and a fixed port, an open page finds a game again that was restarted.
    pub fn serve(address: impl ToSocketAddrs) -> Result<Self, Error> {
        let addresses = address.to_socket_addrs().map_err(|error| {
            Error::other(format!("the inspector needs an address such as `127.0.0.1:0`: {error}"))
        })?;
        let (addresses, (desk, calls)) = (Vec::from_iter(addresses), Desk::new());
        let desk = Arc::new(desk);
        Ok(Self { server: WebServer::start(&addresses, Arc::clone(&desk))?, desk, live: Live::new(calls) })
    }

    /// The address to open in a browser. Whoever has it can read the whole world.
    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// Lets the page change values. An edit is no input: it is on no tape, and it desyncs clients that predict.
    pub fn allow_edits(&mut self) -> &mut Self {
        self.live.rights = Rights::Edit;
        self
    }

    /// Keeps the page from pausing the game or editing it, as a networked game needs.
    pub fn only_look(&mut self) -> &mut Self {
        self.live.rights = Rights::Look;
        self
    }

    /// Answers the page. Call it between ticks, once for each turn of the game's loop.
    ///
    /// It takes a bounded share of the time since the last call, and long work goes on in the next. While the page has
    /// the game paused, it does not return. That ends 5 seconds after the page is closed.
    pub fn poll(&mut self, world: &mut World) {
        self.live.poll(world, &self.desk);
    }

    /// Shows a tape from now on, in place of the game or an earlier tape. A thread does the work, so it needs no
    /// polling.
    pub fn open(&mut self, timeline: Timeline) -> Result<(), Error> {
        let calls = self.desk.hand_over();
        std::thread::Builder::new().name("timeline".into()).spawn(move || player::play(timeline, &calls))?;
        Ok(())
    }
}

/// It leaves the token out.
impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector").field("rights", &self.live.rights).finish_non_exhaustive()
    }
}
