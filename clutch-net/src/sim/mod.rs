//! A network in memory and in simulated time, for tests. One seed gives one run.
//!
//! A link loses, delays, repeats and reorders packets as its [`Conditions`] say. Its stream sends again what
//! was lost, a round trip later, and holds about a megabyte. Bandwidth is not limited.

mod path;

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Weak};
use std::time::Duration;
use std::{fmt, io};

use fastrand::Rng;
use parking_lot::Mutex;
use path::Path;

pub use crate::conditions::Conditions;
use crate::transport::{self, Transport};

/// Names a [`Link`] for [`Network::set_conditions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkId(u64);

/// The two directions of a link: towards the server, and towards the client.
type Paths = Mutex<[Path; 2]>;
const UP: usize = 0;
const DOWN: usize = 1;

struct State {
    rng: Rng,
    now: Duration,
    links: BTreeMap<LinkId, Weak<Paths>>,
    links_made: u64,
    /// The servers' ends of links that no listener has accepted.
    unaccepted: VecDeque<Link>,
    listeners_made: u64,
}

/// A simulated network. Clones share it.
#[derive(Clone)]
pub struct Network(Arc<Mutex<State>>);

impl Network {
    /// A network whose chances all follow from `seed`.
    pub fn new(seed: u64) -> Self {
        Self(Arc::new(Mutex::new(State {
            rng: Rng::with_seed(seed),
            now: Duration::ZERO,
            links: BTreeMap::new(),
            links_made: 0,
            unaccepted: VecDeque::new(),
            listeners_made: 0,
        })))
    }

    /// A listener for [`Server::new`](crate::Server::new). New links go to the latest one.
    pub fn listen(&self) -> Listener {
        let mut state = self.0.lock();
        state.listeners_made += 1;
        Listener { network: self.clone(), number: state.listeners_made }
    }

    /// A link for [`Client::new`](crate::Client::new).
    pub fn connect(&self, conditions: Conditions) -> Link {
        let state = &mut *self.0.lock();
        let id = LinkId(state.links_made);
        state.links_made += 1;
        let paths =
            Arc::new(Mutex::new([UP, DOWN].map(|_| Path::new(conditions, state.rng.fork(), state.now))));
        state.links.insert(id, Arc::downgrade(&paths));
        state.unaccepted.push_back(Link { id, paths: Arc::clone(&paths), sends: DOWN, receives: UP });
        Link { id, paths, sends: UP, receives: DOWN }
    }

    /// Changes a link, for the packets that are sent from now on. A link that is gone is left alone.
    pub fn set_conditions(&self, link: LinkId, conditions: Conditions) {
        if let Some(paths) = self.0.lock().links.get(&link).and_then(Weak::upgrade) {
            paths.lock().iter_mut().for_each(|path| path.conditions = conditions);
        }
    }

    /// Moves the network's time on to `now`, so that what is due by then can be received.
    pub fn advance(&self, now: Duration) {
        let state = &mut *self.0.lock();
        state.now = state.now.max(now);
        state.links.retain(|_, paths| {
            paths
                .upgrade()
                .inspect(|paths| paths.lock().iter_mut().for_each(|path| path.advance(state.now)))
                .is_some()
        });
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = self.0.lock();
        f.debug_struct("Network")
            .field("now", &state.now)
            .field("links", &state.links.len())
            .finish_non_exhaustive()
    }
}

/// The server's side of a [`Network`].
#[derive(Debug)]
pub struct Listener {
    network: Network,
    number: u64,
}

impl transport::Listener for Listener {
    fn accept(&mut self) -> Option<Box<dyn Transport>> {
        let mut state = self.network.0.lock();
        let is_latest = state.listeners_made == self.number;
        let at = state.unaccepted.iter().position(|link| is_latest && link.paths.lock()[UP].has_opened())?;
        Some(Box::new(state.unaccepted.remove(at)?))
    }

    /// It follows from the seed, which is good enough for a test and nothing else.
    fn secret(&mut self) -> [u8; 16] {
        self.network.0.lock().rng.u128(..).to_le_bytes()
    }

    fn is_simulated(&self) -> bool {
        true
    }
}

/// One end of a simulated connection. Dropping it hangs up.
pub struct Link {
    id: LinkId,
    paths: Arc<Paths>,
    sends: usize,
    receives: usize,
}

impl Link {
    /// Its name in the network.
    pub fn id(&self) -> LinkId {
        self.id
    }
}

impl Transport for Link {
    fn send_datagram(&mut self, bytes: &[u8]) {
        self.paths.lock()[self.sends].send_datagram(bytes);
    }

    fn receive_datagram(&mut self) -> Option<Vec<u8>> {
        self.paths.lock()[self.receives].receive_datagram()
    }

    fn write(&mut self, bytes: &[u8]) -> usize {
        self.paths.lock()[self.sends].write(bytes)
    }

    fn read(&mut self, into: &mut Vec<u8>, limit: usize) -> io::Result<usize> {
        self.paths.lock()[self.receives].read(into, limit)
    }

    fn close(&mut self, last: &[u8]) {
        self.paths.lock()[self.sends].end(last);
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.close(&[]);
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Link").field(&self.id).finish()
    }
}
