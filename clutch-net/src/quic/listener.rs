//! Accepting QUIC connections.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use quinn::crypto::rustls::QuicServerConfig;
use quinn::{Endpoint, EndpointConfig, Incoming, TokioRuntime};
use ring::rand::SystemRandom;
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::identity::Identity;
use super::link::{Link, Open};
use super::runtime::{Farewell, Lingering, farewell, resolve, runtime};
use super::tuning::{self, ALPN};
use crate::transport::{self, Transport};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// With this many handshakes under way, a client must first prove that it has its address.
const RETRY_FROM: usize = 64;
/// How many connections may be shaking hands, and how many may wait for the server to take them.
const PENDING_LIMIT: usize = 1024;
/// The clients' packets pile up while a tick's worth is being sent. The usual 200 KiB hold those of a few hundred.
const SOCKET_BUFFER: usize = 4 << 20;

/// Listens on a UDP address, such as `0.0.0.0:7777`. With port 0 the system picks one.
pub fn listen(address: &str, identity: &Identity) -> io::Result<Listener> {
    let (local, runtime) = (resolve(address)?, runtime()?);
    if identity.is_public && !local.ip().is_loopback() {
        return Err(io::Error::new(
            io::ErrorKind::InvalidInput,
            format!(
                "`Identity::loopback` protects nothing on {address}; use `Identity::generate` or `from_pem`"
            ),
        ));
    }
    let mut tls = rustls::ServerConfig::builder_with_provider(tuning::crypto())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .and_then(|builder| {
            builder.with_no_client_auth().with_single_cert(identity.chain.clone(), identity.key.clone_key())
        })
        .map_err(io::Error::other)?;
    tls.alpn_protocols = vec![ALPN.to_vec()];
    let mut config = quinn::ServerConfig::with_crypto(Arc::new(
        QuicServerConfig::try_from(tls).map_err(io::Error::other)?,
    ));
    config.transport_config(tuning::for_server()).max_incoming(PENDING_LIMIT).incoming_buffer_size(16 << 10);

    let _inside = runtime.enter();
    let endpoint = bind(local, config)
        .map_err(|error| io::Error::new(error.kind(), format!("cannot listen on {address}: {error}")))?;
    let (address, (opened, arrivals), (lingering, farewell)) =
        (endpoint.local_addr()?, mpsc::channel(PENDING_LIMIT), farewell());
    runtime.spawn(accept_all(endpoint, opened));
    Ok(Listener { address, arrivals, runtime, lingering, _farewell: farewell })
}

fn bind(address: SocketAddr, config: quinn::ServerConfig) -> io::Result<Endpoint> {
    let socket = UdpSocket::bind(address)?;
    // A system may grant less than this, or refuse it, and the server then works with what it has.
    let _ = socket2::SockRef::from(&socket).set_recv_buffer_size(SOCKET_BUFFER);
    Endpoint::new(EndpointConfig::default(), Some(config), socket, Arc::new(TokioRuntime))
}

/// Shakes hands until the listener is dropped.
async fn accept_all(endpoint: Endpoint, opened: mpsc::Sender<Open>) {
    let mut handshakes = JoinSet::new();
    loop {
        let incoming = tokio::select! {
            Some(incoming) = endpoint.accept() => incoming,
            Some(_) = handshakes.join_next() => continue,
            () = opened.closed() => return endpoint.set_server_config(None),
        };
        if handshakes.len() >= PENDING_LIMIT {
            incoming.refuse();
        } else if handshakes.len() >= RETRY_FROM && !incoming.remote_address_validated() {
            // If that cannot be asked for, the connection is dropped, which refuses it.
            let _ = incoming.retry();
        } else {
            handshakes.spawn(tokio::time::timeout(HANDSHAKE_TIMEOUT, shake_hands(incoming, opened.clone())));
        }
    }
}

async fn shake_hands(incoming: Incoming, opened: mpsc::Sender<Open>) -> Option<()> {
    let connection = incoming.await.ok()?;
    let (send, receive) = connection.accept_bi().await.ok()?;
    opened.send(Open { connection, send, receive }).await.ok()
}

/// A UDP socket that accepts QUIC connections, from [`listen`].
///
/// Dropping it waits up to two seconds for closed connections to deliver their last words. Its port is
/// free a moment after that.
pub struct Listener {
    address: SocketAddr,
    arrivals: mpsc::Receiver<Open>,
    runtime: Handle,
    /// It is dropped before the farewell, which waits for it and its clones.
    lingering: Lingering,
    _farewell: Farewell,
}

impl Listener {
    /// The address that it is bound to, with the port.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl transport::Listener for Listener {
    fn accept(&mut self) -> Option<Box<dyn Transport>> {
        let open = self.arrivals.try_recv().ok()?;
        Some(Box::new(Link::accepted(open, self.runtime.clone(), self.lingering.clone())))
    }

    fn secret(&mut self) -> [u8; 16] {
        ring::rand::generate(&SystemRandom::new())
            .expect("the system has randomness, since TLS works")
            .expose()
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Listener").field(&self.address).finish()
    }
}
