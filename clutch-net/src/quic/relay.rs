//! A bad network on one machine.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use fastrand::Rng;
use parking_lot::Mutex;
use tokio::net::UdpSocket;
use tokio::task::{JoinHandle, JoinSet};

use super::runtime::{local_address_for, resolve, runtime};
use crate::conditions::Conditions;

/// How many clients' sockets one relay serves in its life.
const CLIENT_LIMIT: usize = 1024;
const PACKET_ROOM: usize = 2048;

/// Passes UDP packets between a port on loopback and a server, with delay and loss. It shows how a game feels
/// on a bad network, with QUIC's own recovery included.
///
/// ```
/// # use std::time::Duration;
/// # use clutch_net::quic::{self, Conditions, Identity, Relay, Trust};
/// # let identity = Identity::generate()?;
/// # let listener = quic::listen("127.0.0.1:0", &identity)?;
/// # let (server, pin) = (listener.address().to_string(), identity.fingerprint());
/// let relay = Relay::start(&server, Conditions::default().delay(Duration::from_millis(50)).loss(0.05))?;
/// let link = quic::connect(&relay.address().to_string(), Trust::Pinned(pin))?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[must_use = "a relay stops when it is dropped"]
pub struct Relay {
    address: SocketAddr,
    weather: Weather,
    task: JoinHandle<()>,
}

#[derive(Clone)]
struct Weather(Arc<Mutex<(Conditions, Rng)>>);

impl Relay {
    /// Starts to relay to the server at `host:port`.
    pub fn start(server: &str, conditions: Conditions) -> io::Result<Self> {
        let (server, runtime) = (resolve(server)?, runtime()?);
        let _inside = runtime.enter();
        let front = bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let address = front.local_addr()?;
        let weather = Weather(Arc::new(Mutex::new((conditions, Rng::with_seed(address.port().into())))));
        Ok(Self { address, task: runtime.spawn(carry_up(front, server, weather.clone())), weather })
    }

    /// Where clients connect.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Changes what it does to the packets from now on.
    pub fn set_conditions(&self, conditions: Conditions) {
        self.weather.0.lock().0 = conditions;
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl fmt::Debug for Relay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Relay").field(&self.address).finish()
    }
}

fn bind(address: SocketAddr) -> io::Result<Arc<UdpSocket>> {
    let socket = std::net::UdpSocket::bind(address)?;
    socket.set_nonblocking(true)?;
    UdpSocket::from_std(socket).map(Arc::new)
}

/// Carries the clients' packets to the server, each from a socket of its own so that the answers can be told apart.
async fn carry_up(front: Arc<UdpSocket>, server: SocketAddr, weather: Weather) {
    let (mut backs, mut tasks, mut packet) = (BTreeMap::new(), JoinSet::new(), [0; PACKET_ROOM]);
    loop {
        // An error here is about one earlier packet, and not about the socket.
        let Ok((len, client)) = front.recv_from(&mut packet).await else { continue };
        if !backs.contains_key(&client)
            && backs.len() < CLIENT_LIMIT
            && let Ok(back) = bind(local_address_for(server))
        {
            tasks.spawn(carry_down(Arc::clone(&back), Arc::clone(&front), client, weather.clone()));
            backs.insert(client, back);
        }
        if let Some(back) = backs.get(&client) {
            weather.send(back, &packet[..len], server);
        }
    }
}

async fn carry_down(back: Arc<UdpSocket>, front: Arc<UdpSocket>, client: SocketAddr, weather: Weather) {
    let mut packet = [0; PACKET_ROOM];
    loop {
        if let Ok((len, _)) = back.recv_from(&mut packet).await {
            weather.send(&front, &packet[..len], client);
        }
    }
}

impl Weather {
    fn send(&self, socket: &Arc<UdpSocket>, packet: &[u8], to: SocketAddr) {
        let (conditions, rng) = &mut *self.0.lock();
        for travel in conditions.roll(rng) {
            let (socket, packet) = (Arc::clone(socket), packet.to_vec());
            tokio::spawn(async move {
                if travel > Duration::ZERO {
                    tokio::time::sleep(travel).await;
                }
                socket.send_to(&packet, to).await
            });
        }
    }
}
