//! The thread that serves every socket, and the sockets' addresses.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle, Runtime};

/// How long a connection that is closed tries to deliver its last words.
pub(super) const LINGER: Duration = Duration::from_secs(2);

pub(super) fn runtime() -> io::Result<Handle> {
    static RUNTIME: Mutex<Option<Runtime>> = Mutex::new(None);
    let mut runtime = RUNTIME.lock();
    let runtime = match &mut *runtime {
        Some(runtime) => runtime,
        none => none.insert(
            Builder::new_multi_thread()
                .worker_threads(1)
                .thread_name("clutch-net quic")
                .enable_all()
                .build()?,
        ),
    };
    Ok(runtime.handle().clone())
}

/// Looks an address up. IPv4 is preferred, since `localhost` often names both and a server has only one.
pub(super) fn resolve(address: &str) -> io::Result<SocketAddr> {
    let explain = |kind, cause: &dyn std::fmt::Display| {
        io::Error::new(
            kind,
            format!("`{address}` is not an address such as `127.0.0.1:7777` or `example.com:7777`: {cause}"),
        )
    };
    let found = address.to_socket_addrs().map_err(|error| explain(error.kind(), &error))?;
    found
        .min_by_key(SocketAddr::is_ipv6)
        .ok_or_else(|| explain(io::ErrorKind::NotFound, &"it has no IP address"))
}

/// Where to bind a socket that talks to `peer`.
pub(super) fn local_address_for(peer: SocketAddr) -> SocketAddr {
    match peer {
        _ if peer.ip().is_loopback() => (peer.ip(), 0).into(),
        SocketAddr::V4(_) => (Ipv4Addr::UNSPECIFIED, 0).into(),
        SocketAddr::V6(_) => (Ipv6Addr::UNSPECIFIED, 0).into(),
    }
}

/// Held by each connection that is delivering its last words.
pub(super) type Lingering = Sender<()>;

/// Waits, when it is dropped, until no [`Lingering`] is left. Without that, a process that closes and exits
/// would cut its own goodbye off.
pub(super) struct Farewell(Mutex<Receiver<()>>);

pub(super) fn farewell() -> (Lingering, Farewell) {
    let (lingering, all_gone) = mpsc::channel();
    (lingering, Farewell(Mutex::new(all_gone)))
}

impl Drop for Farewell {
    fn drop(&mut self) {
        // Nothing is ever sent, so this ends when the last sender goes, or the time is up.
        let _ = self.0.get_mut().recv_timeout(LINGER);
    }
}
