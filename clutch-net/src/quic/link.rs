//! One QUIC connection. The game's thread polls quinn, and never waits for it.

use std::io::ErrorKind;
use std::sync::Arc;
use std::{fmt, io};

use futures_util::FutureExt;
use quinn::crypto::rustls::QuicClientConfig;
use quinn::{Connection, ConnectionError, Endpoint, ReadError, RecvStream, SendStream};
use tokio::runtime::Handle;
use tokio::task::unconstrained;
use tokio_util::task::AbortOnDropHandle;

use super::runtime::{Farewell, LINGER, Lingering, farewell, local_address_for, resolve, runtime};
use super::trust::Trust;
use super::tuning::{self, ALPN};
use crate::transport::Transport;

/// Starts to connect to a server at `host:port`. It waits only to look the name up.
///
/// If there is no server, or it is not the one that is trusted, the [`Client`](crate::Client) is closed with
/// the reason.
pub fn connect(address: &str, trust: Trust) -> io::Result<Link> {
    let (server, runtime) = (resolve(address)?, runtime()?);
    let host = address.rsplit_once(':').map_or(address, |(host, _)| host.trim_matches(['[', ']']));
    let mut tls = trust.tls_config()?;
    tls.alpn_protocols = vec![ALPN.to_vec()];
    let mut config =
        quinn::ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).map_err(io::Error::other)?));
    config.transport_config(tuning::for_client());

    let _inside = runtime.enter();
    let connecting = Endpoint::client(local_address_for(server))?
        .connect_with(config, server, host)
        .map_err(io::Error::other)?;
    let handshake = runtime.spawn(async move {
        let connection = connecting.await.map_err(|error| match error {
            // These codes are TLS's alerts, and this end has raised it.
            ConnectionError::TransportError(alert) if (0x100..0x200).contains(&u64::from(alert.code)) => {
                io::Error::new(ErrorKind::PermissionDenied, trust.explain(&alert.reason))
            }
            error => error.into(),
        })?;
        let (send, receive) = connection.open_bi().await?;
        Ok(Open { connection, send, receive })
    });
    let (lingering, farewell) = farewell();
    Ok(Link {
        state: State::Connecting(AbortOnDropHandle::new(handshake)),
        runtime,
        lingering,
        _farewell: Some(farewell),
    })
}

pub(super) struct Open {
    pub(super) connection: Connection,
    pub(super) send: SendStream,
    pub(super) receive: RecvStream,
}

enum State {
    Connecting(AbortOnDropHandle<io::Result<Open>>),
    Open(Open),
    Ended(ErrorKind, String),
}

/// A QUIC connection, from [`connect`].
///
/// After a [`Client::close`](crate::Client::close), dropping it waits up to two seconds for the goodbye to arrive.
pub struct Link {
    state: State,
    runtime: Handle,
    /// It is dropped before the farewell, which waits for it and its clones.
    lingering: Lingering,
    /// On a server, the listener has it.
    _farewell: Option<Farewell>,
}

/// The result of a future, if it has one at once. tokio must not put it off if the game runs in a task.
fn poll<T>(future: impl Future<Output = T>) -> Option<T> {
    unconstrained(future).now_or_never()
}

impl Link {
    pub(super) fn accepted(open: Open, runtime: Handle, lingering: Lingering) -> Self {
        Self { state: State::Open(open), runtime, lingering, _farewell: None }
    }

    fn open(&mut self) -> Option<&mut Open> {
        if let State::Connecting(handshake) = &mut self.state {
            self.state = match poll(handshake)?.unwrap_or_else(|error| Err(error.into())) {
                Ok(open) => State::Open(open),
                Err(error) => State::Ended(error.kind(), error.to_string()),
            };
        }
        if let State::Open(open) = &mut self.state { Some(open) } else { None }
    }
}

impl Transport for Link {
    fn send_datagram(&mut self, bytes: &[u8]) {
        // A datagram may be lost, and `read` tells if the connection is.
        let _ = self.open().map(|open| open.connection.send_datagram(bytes.to_vec().into()));
    }

    fn receive_datagram(&mut self) -> Option<Vec<u8>> {
        poll(self.open()?.connection.read_datagram())?.ok().map(Vec::from)
    }

    fn write(&mut self, bytes: &[u8]) -> usize {
        self.open().and_then(|open| poll(open.send.write(bytes))?.ok()).unwrap_or(0)
    }

    fn read(&mut self, into: &mut Vec<u8>, limit: usize) -> io::Result<usize> {
        let cause = match self.open().and_then(|open| poll(open.receive.read_chunk(limit, true))) {
            Some(Ok(Some(chunk))) => {
                into.extend_from_slice(&chunk.bytes);
                return Ok(chunk.bytes.len());
            }
            Some(Ok(None)) => "the other end has hung up".to_owned(),
            Some(Err(ReadError::ConnectionLost(error))) => error.to_string(),
            Some(Err(error)) => error.to_string(),
            None => match &self.state {
                State::Ended(kind, cause) => return Err(io::Error::new(*kind, cause.clone())),
                _ => return Ok(0),
            },
        };
        Err(io::Error::new(ErrorKind::ConnectionAborted, cause))
    }

    fn close(&mut self, last: &[u8]) {
        let ended = State::Ended(ErrorKind::NotConnected, "it was closed at this end".into());
        let (state, last, lingering) =
            (std::mem::replace(&mut self.state, ended), last.to_vec(), self.lingering.clone());
        self.runtime.spawn(async move {
            tokio::time::timeout(LINGER, deliver(state, last)).await.ok();
            drop(lingering);
        });
    }
}

/// Keeps a connection until the other end has all of its stream. To drop it sooner would throw that away.
async fn deliver(state: State, last: Vec<u8>) -> Option<()> {
    let mut open = match state {
        State::Connecting(handshake) => handshake.await.ok()?.ok()?,
        State::Open(open) => open,
        State::Ended(..) => return None,
    };
    open.send.write_all(&last).await.ok()?;
    open.send.finish().ok()?;
    open.send.stopped().await.ok().map(drop)
}

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.state {
            State::Connecting(_) => f.write_str("Link(connecting)"),
            State::Open(open) => f.debug_tuple("Link").field(&open.connection.remote_address()).finish(),
            State::Ended(_, cause) => f.debug_tuple("Link").field(cause).finish(),
        }
    }
}
