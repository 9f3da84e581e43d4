//! The settings, and the time limits that follow from them.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// The settings of [`Agones`](super::Agones).
#[derive(Clone)]
#[must_use]
pub struct Config {
    pub(super) folder: PathBuf,
    grace_period: Duration,
    log: Arc<dyn Fn(&str) + Send + Sync>,
}

impl Config {
    /// Matches move through `folder`. It must be on a volume that the whole fleet shares, and that nobody else
    /// can read or write.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            grace_period: Duration::from_secs(30),
            log: Arc::new(|line| eprintln!("{line}")),
        }
    }

    /// The pod's `terminationGracePeriodSeconds`, which the sidecar does not tell. The default is 30 seconds,
    /// as in Kubernetes, and more than an hour counts as an hour.
    ///
    /// A match waits three quarters of it for a successor. Each that claims the match has a sixth of it to
    /// resume, and clients are then redirected for a twelfth.
    pub fn grace_period(self, period: Duration) -> Self {
        Self { grace_period: period.min(Duration::from_secs(3600)), ..self }
    }

    /// Takes a line for each step of a move, and for each failure that is tried again. Any thread may call it.
    /// By default the lines go to standard error.
    pub fn log(self, log: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { log: Arc::new(log), ..self }
    }

    pub(super) fn say(&self, line: impl fmt::Display) {
        (self.log)(&line.to_string());
    }

    /// Logs a failure unless it is the `latest` one over again, since they are retried many times a second.
    pub(super) fn complain(&self, failure: impl fmt::Display, latest: &mut String) {
        let line = failure.to_string();
        if line != *latest {
            self.say(&line);
            *latest = line;
        }
    }

    pub(super) fn offer_time(&self) -> Duration {
        self.grace_period * 3 / 4
    }

    pub(super) fn claim_time(&self) -> Duration {
        self.grace_period / 6
    }

    pub(super) fn redirect_time(&self) -> Duration {
        self.grace_period / 12
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config")
            .field("folder", &self.folder)
            .field("grace_period", &self.grace_period)
            .finish_non_exhaustive()
    }
}
