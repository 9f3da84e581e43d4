//! The client's settings and limits.

use std::fmt;
use std::time::Duration;

use clutch::Error;

use crate::protocol::message::{Role, TOKEN_LIMIT};

/// The settings of a [`Client`](crate::Client) or a [`Replica`](crate::Replica). Chain them from `default()`.
#[derive(Clone)]
#[must_use = "each method returns the changed settings"]
pub struct ClientConfig {
    pub(crate) role: Role,
    pub(crate) token: Vec<u8>,
    pub(crate) window: u32,
    pub(crate) event_slack: u32,
    pub(crate) timeout: Duration,
    pub(crate) join_timeout: Duration,
    pub(crate) queue_limit: usize,
    pub(crate) save_limit: usize,
    pub(crate) backlog_limit: usize,
    pub(crate) drawing_delay: Duration,
    pub(crate) replica_limit: usize,
}

impl Default for ClientConfig {
    fn default() -> Self {
        Self {
            role: Role::Player,
            token: Vec::new(),
            window: 60,
            event_slack: 8,
            timeout: Duration::from_secs(10),
            join_timeout: Duration::from_secs(180),
            queue_limit: 4096,
            save_limit: 256 << 20,
            backlog_limit: 64 << 20,
            drawing_delay: Duration::from_millis(100),
            replica_limit: 1 << 30,
        }
    }
}

impl ClientConfig {
    /// Watches without a session. A spectator predicts nothing, and its commands are dropped and counted.
    pub fn spectate(self) -> Self {
        Self { role: Role::Spectator, ..self }
    }

    /// Up to 8 KiB for [`Server::admit`](crate::Server::admit) to see, such as a ticket from a matchmaker.
    pub fn token(self, token: impl AsRef<[u8]>) -> Self {
        Self { token: token.as_ref().to_vec(), ..self }
    }

    /// How many ticks it may predict past the last that the server has confirmed. There it stalls. The
    /// default is 60. It keeps a snapshot for each, and a rollback can run them all.
    pub fn window(self, ticks: u32) -> Self {
        Self { window: ticks, ..self }
    }

    /// How many ticks a rollback may move an event that still counts as the same one. The default is 8.
    pub fn event_slack(self, ticks: u32) -> Self {
        Self { event_slack: ticks, ..self }
    }

    /// The server's silence after which the client is closed. The default is 10 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How long it may take to join, or to be repaired. The default is three minutes.
    pub fn join_timeout(self, join_timeout: Duration) -> Self {
        Self { join_timeout, ..self }
    }

    /// How many of its commands may be unconfirmed before `send` refuses more. The default is 4,096.
    pub fn queue_limit(self, commands: usize) -> Self {
        Self { queue_limit: commands, ..self }
    }

    /// The most bytes that the server's save may have, compressed or not. The default is 256 MiB.
    pub fn save_limit(self, bytes: usize) -> Self {
        Self { save_limit: bytes, ..self }
    }

    /// The most bytes of ticks' input that may wait to be run, as they do while a save arrives, or of a
    /// replica's updates. The default is 64 MiB.
    pub fn backlog_limit(self, bytes: usize) -> Self {
        Self { backlog_limit: bytes, ..self }
    }

    /// How far behind the latest update [`Replica::between`](crate::Replica::between) draws. A longer delay hides
    /// longer gaps between updates. The default is 100 ms.
    pub fn drawing_delay(self, drawing_delay: Duration) -> Self {
        Self { drawing_delay, ..self }
    }

    /// About how many bytes a replica's entities, values and edges may take, with those of the update that it is
    /// reading. The server's slots must be below a 64th of this. The default is 1 GiB.
    pub fn replica_limit(self, bytes: usize) -> Self {
        Self { replica_limit: bytes, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.window == 0 {
            return Err(Error::other("`ClientConfig::window` is 0; it must be at least 1"));
        }
        if self.timeout.is_zero() {
            return Err(Error::other("`ClientConfig::timeout` is 0; for no timeout, use `Duration::MAX`"));
        }
        if self.token.len() > TOKEN_LIMIT {
            let len = self.token.len();
            return Err(Error::other(format!(
                "`ClientConfig::token` has {len} bytes, and the limit is {TOKEN_LIMIT}"
            )));
        }
        Ok(())
    }
}

/// The token is left out, since it may be a secret.
impl fmt::Debug for ClientConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientConfig")
            .field("role", &self.role)
            .field("window", &self.window)
            .field("event_slack", &self.event_slack)
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}
