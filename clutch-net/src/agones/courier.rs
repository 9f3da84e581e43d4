//! The thread that calls the sidecar, so that the game's loop never waits for it.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::config::Config;
use super::rest::{Call, Rest};

const PING_INTERVAL: Duration = Duration::from_secs(1);
const RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// The thread ends soon after this is dropped.
pub(super) struct Courier {
    errands: Arc<Errands>,
    thread: Thread,
}

#[derive(Default)]
struct Errands {
    /// The call that the sidecar has yet to accept.
    request: Mutex<Option<Call>>,
    /// Whether the game's loop has come round since the last ping.
    has_beaten: AtomicBool,
}

impl Courier {
    pub(super) fn start(rest: Rest, config: Config) -> io::Result<Self> {
        let errands = Arc::<Errands>::default();
        let weak = Arc::downgrade(&errands);
        let thread = thread::Builder::new().name("clutch-net agones".into());
        let thread = thread.spawn(move || run(&weak, &rest, &config))?.thread().clone();
        Ok(Self { errands, thread })
    }

    /// Allows one more health ping. A loop that hangs stops calling this, and Agones then replaces the server.
    pub(super) fn beat(&self) {
        self.errands.has_beaten.store(true, Ordering::Relaxed);
    }

    /// Asks for a state until the sidecar accepts. Only the latest counts, here as in the sidecar.
    pub(super) fn request(&self, call: Call) {
        *self.errands.request.lock() = Some(call);
        self.thread.unpark();
    }

    pub(super) fn has_delivered(&self) -> bool {
        self.errands.request.lock().is_none()
    }
}

fn run(errands: &Weak<Errands>, rest: &Rest, config: &Config) {
    let (mut next_ping, mut complaint) = (Instant::now(), String::new());
    let mut post = |call| {
        match rest.post(call) {
            Ok(()) => complaint.clear(),
            Err(error) => config.complain(error, &mut complaint),
        }
        complaint.is_empty()
    };
    while let Some(errands) = errands.upgrade() {
        // It is copied out, so that the lock is not held during the call.
        let request = *errands.request.lock();
        if request.is_some_and(&mut post) {
            errands.request.lock().take_if(|latest| Some(*latest) == request);
        }
        if Instant::now() >= next_ping && errands.has_beaten.swap(false, Ordering::Relaxed) {
            next_ping = Instant::now() + PING_INTERVAL;
            post(Call::Health);
        }
        thread::park_timeout(RETRY_INTERVAL);
    }
}
