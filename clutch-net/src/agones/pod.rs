//! What a server has around it: its sidecar, its folder, and the signal that ends it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::config::Config;
use super::courier::Courier;
use super::parcel::{Parcel, fits_a_name};
use super::rest::{Call, GameServer, Rest};

/// How often the sidecar is asked while there is no match to run. It answers from its own cache.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// The sidecar may start after the game, and answers only once it has reached Kubernetes.
const START_TIMEOUT: Duration = Duration::from_secs(120);
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(3);

pub(super) struct Pod {
    pub(super) config: Config,
    pub(super) rest: Rest,
    pub(super) courier: Courier,
    pub(super) name: String,
    pub(super) port: u16,
    is_terminated: Arc<AtomicBool>,
}

impl Pod {
    pub(super) fn connect(config: Config) -> io::Result<Self> {
        let (rest, is_terminated) = (Rest::from_environment()?, Arc::<AtomicBool>::default());
        signal_hook::flag::register(signal_hook::consts::SIGTERM, is_terminated.clone())?;
        let record = first_answer(&rest, &config, &is_terminated)?;
        let port = record.port().filter(|_| fits_a_name(record.name())).ok_or_else(|| {
            io::Error::other(
                "the GameServer has no port, or no valid name; list the game's port in its `ports`",
            )
        })?;

        // A volume that is missing should stop a server now, and not when there is a match to lose.
        let probe = Parcel::new(&config.folder, record.name(), Duration::ZERO);
        probe.remove()?;
        probe.create()?;
        probe.remove()?;

        let courier = Courier::start(rest.clone(), config.clone())?;
        Ok(Self { config, rest, courier, name: record.name().into(), port, is_terminated })
    }

    pub(super) fn is_terminated(&self) -> bool {
        self.is_terminated.load(Ordering::Relaxed)
    }
}

fn first_answer(rest: &Rest, config: &Config, is_terminated: &AtomicBool) -> io::Result<GameServer> {
    let (start, mut complaint) = (Instant::now(), String::new());
    loop {
        match rest.game_server() {
            Ok(record) => return Ok(record),
            Err(error) if start.elapsed() >= START_TIMEOUT || is_terminated.load(Ordering::Relaxed) => {
                return Err(io::Error::other(format!("{error}; see the log of the sidecar's container")));
            }
            Err(error) => config.complain(format_args!("{error}; waiting for it"), &mut complaint),
        }
        sleep(POLL_INTERVAL);
    }
}

impl Drop for Pod {
    fn drop(&mut self) {
        // After a panic the server should show as Unhealthy, and not as one that has finished.
        if std::thread::panicking() {
            return;
        }
        self.courier.request(Call::Shutdown);
        // A process that exits before Agones has acted may be started again, or be taken for one that failed.
        let has_acted = || {
            self.is_terminated() || self.rest.game_server().is_ok_and(|record| record.state() == "Shutdown")
        };
        let start = Instant::now();
        while start.elapsed() < SHUTDOWN_TIMEOUT && !(self.courier.has_delivered() && has_acted()) {
            sleep(POLL_INTERVAL);
        }
    }
}
