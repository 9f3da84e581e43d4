//! The web server, on a thread of its own.

mod guard;
mod routes;

use std::convert::Infallible;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use clutch::Error;
use guard::Guard;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use routes::{PATIENCE, Site};
use tokio::sync::{Semaphore, oneshot};

use crate::desk::Desk;

const CONNECTION_LIMIT: usize = 128;

/// Dropping it closes the port and every connection.
pub(crate) struct WebServer {
    pub(crate) url: String,
    running: Option<(oneshot::Sender<Infallible>, JoinHandle<()>)>,
}

impl WebServer {
    pub(crate) fn start(addresses: &[SocketAddr], desk: Arc<Desk>) -> Result<Self, Error> {
        let listener = TcpListener::bind(addresses).map_err(|error| {
            Error::other(format!(
                "the inspector cannot listen on {addresses:?}: {error}; `127.0.0.1:0` takes any free port"
            ))
        })?;
        listener.set_nonblocking(true)?;
        let mut address = listener.local_addr()?;
        let site = Arc::new(Site { guard: Guard::new(address)?, desk });
        match address.ip() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
            _ => {}
        }
        let url = format!("http://{address}/?token={}", site.guard.token);

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _within = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        runtime.spawn(accept(listener, site));
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new()
            .name("inspector".into())
            .spawn(move || _ = runtime.block_on(stopped))?;
        Ok(Self { url, running: Some((stop, thread)) })
    }
}

async fn accept(listener: tokio::net::TcpListener, site: Arc<Site>) {
    let places = Arc::new(Semaphore::new(CONNECTION_LIMIT));
    while let Ok(place) = Arc::clone(&places).acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // The process may be out of file descriptors for now.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let site = Arc::clone(&site);
        tokio::spawn(async move {
            let service = service_fn(|request| async { Ok::<_, Infallible>(site.respond(request).await) });
            // A connection that fails concerns only its browser.
            let _ = stream.set_nodelay(true);
            let mut builder = http1::Builder::new();
            builder.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
            let _ = builder.serve_connection(TokioIo::new(stream), service).await;
            drop(place);
        });
    }
}

impl Drop for WebServer {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
