//! The server's settings and limits.

use std::time::Duration;

use clutch::Error;

use crate::protocol::message::Rules;

/// The settings of a [`Server`](crate::Server). Chain them from `default()`.
#[derive(Clone, Debug)]
#[must_use = "each method returns the changed settings"]
pub struct ServerConfig {
    pub(super) rules: Rules,
    pub(super) grace: Duration,
    pub(super) lapse: Duration,
    pub(super) history: Duration,
    pub(super) catch_up: Duration,
    pub(super) hello_timeout: Duration,
    pub(super) join_timeout: Duration,
    pub(super) client_limit: usize,
    pub(super) command_rate: u32,
    pub(super) total_command_rate: u32,
    pub(super) save_memory: usize,
    pub(super) repair_limit: u32,
    pub(super) replicas_only: bool,
    pub(super) budget: u32,
    pub(super) ack_window: Duration,
    pub(super) ticks_per_update: u32,
}

impl Default for ServerConfig {
    fn default() -> Self {
        Self {
            rules: Rules { tick_rate: 60, command_bytes: 64 << 10, waiting_commands: 1024, lead: 1024 },
            grace: Duration::from_secs(90),
            lapse: Duration::from_millis(500),
            history: Duration::from_secs(10),
            catch_up: Duration::from_secs(1),
            hello_timeout: Duration::from_secs(10),
            join_timeout: Duration::from_secs(120),
            client_limit: 1024,
            command_rate: 256 << 10,
            total_command_rate: 4 << 20,
            save_memory: 256 << 20,
            repair_limit: 5,
            replicas_only: false,
            budget: u32::MAX,
            ack_window: Duration::from_secs(1),
            ticks_per_update: 1,
        }
    }
}

impl ServerConfig {
    /// Ticks a second, from 1 to 1,000. The default is 60. Clients learn it from the server.
    pub fn tick_rate(mut self, ticks: u32) -> Self {
        self.rules.tick_rate = ticks;
        self
    }

    /// How long a session stays after its client was last heard. Until then the client can come back.
    /// The default is 90 seconds, and it is never less than the [`lapse`](Self::lapse).
    pub fn grace(self, grace: Duration) -> Self {
        Self { grace, ..self }
    }

    /// The silence after which a session's held input stops, until its client is heard again. The default
    /// is half a second. Clients speak at least ten times a second, if they are updated that often.
    pub fn lapse(self, lapse: Duration) -> Self {
        Self { lapse, ..self }
    }

    /// How long each tick's input is kept. A client that falls further behind is sent a save. Replicated events
    /// are kept as long. The default is 10 seconds.
    pub fn history(self, history: Duration) -> Self {
        Self { history, ..self }
    }

    /// The most game time that one `update` makes up for. After a longer stall the rest is skipped, and
    /// the game runs that much later. The default is a second.
    pub fn catch_up(self, catch_up: Duration) -> Self {
        Self { catch_up, ..self }
    }

    /// How long a new connection may take to say who it is. The default is 10 seconds.
    pub fn hello_timeout(self, hello_timeout: Duration) -> Self {
        Self { hello_timeout, ..self }
    }

    /// How long a client may take to get and load a save. The default is two minutes.
    pub fn join_timeout(self, join_timeout: Duration) -> Self {
        Self { join_timeout, ..self }
    }

    /// How many clients there may be: players, those within their grace, and spectators. As many again may
    /// be saying hello, and one more pushes out the oldest of those. The default is 1,024.
    pub fn client_limit(self, clients: usize) -> Self {
        Self { client_limit: clients, ..self }
    }

    /// The most bytes in one encoded command, with the names of its type and fields. The default is 64 KiB,
    /// and the most that can be set is 4 MiB.
    pub fn command_size_limit(mut self, bytes: u32) -> Self {
        self.rules.command_bytes = bytes;
        self
    }

    /// How many bytes of one session's commands run each second. Those past it wait. The default is 256 KiB.
    pub fn command_rate_limit(self, bytes_per_second: u32) -> Self {
        Self { command_rate: bytes_per_second, ..self }
    }

    /// The same for all clients together, each of whom has an equal share. The default is 4 MiB.
    pub fn total_command_rate_limit(self, bytes_per_second: u32) -> Self {
        Self { total_command_rate: bytes_per_second, ..self }
    }

    /// The bytes of saves on their way to clients, beyond which no more are made. Clients that have stopped
    /// reading theirs are then closed. The default is 256 MiB.
    pub fn save_memory_limit(self, bytes: usize) -> Self {
        Self { save_memory: bytes, ..self }
    }

    /// How many of one session's commands may wait on the server. A client keeps any more back until there
    /// is room. The default is 1,024.
    pub fn waiting_limit(mut self, commands: u32) -> Self {
        self.rules.waiting_commands = commands;
        self
    }

    /// How many ticks ahead of the server a client may run. The default is 1,024.
    pub fn lead_limit(mut self, ticks: u32) -> Self {
        self.rules.lead = ticks;
        self
    }

    /// How many repairs a client may have in a row. It earns another every 10 seconds, and is closed when it
    /// has none left. The default is 5.
    pub fn repair_limit(self, repairs: u32) -> Self {
        Self { repair_limit: repairs, ..self }
    }

    /// Refuses every [`Client`](crate::Client), spectators too, since each would see the whole world. Only
    /// [replicas](crate::Replica) come in, and the state then need not be `Clone`.
    pub fn replicas_only(self) -> Self {
        Self { replicas_only: true, ..self }
    }

    /// How many bytes each replica is sent in a second, before the transport's headers. A quarter of a second's
    /// worth can be saved up. Past that, entities wait their turn. By default only the network limits it.
    pub fn budget(self, bytes_per_second: u32) -> Self {
        Self { budget: bytes_per_second, ..self }
    }

    /// Sends the replicas only every so many ticks, which saves bytes and work in about that proportion. The default
    /// is 1. Give them a [`drawing_delay`](crate::ClientConfig::drawing_delay) of at least two such gaps.
    pub fn ticks_per_update(self, ticks: u32) -> Self {
        Self { ticks_per_update: ticks, ..self }
    }

    /// How long an update may go unacknowledged before a replica is sent no more. When it is heard again, one update
    /// brings it up to date. It should be longer than any round trip. The default is a second.
    pub fn ack_window(self, ack_window: Duration) -> Self {
        Self { ack_window, ..self }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let ranges = [
            ("tick_rate", self.rules.tick_rate, Rules::MAX_TICK_RATE),
            ("command_size_limit", self.rules.command_bytes, 4 << 20),
            ("command_rate_limit", self.command_rate, u32::MAX),
            ("total_command_rate_limit", self.total_command_rate, u32::MAX),
            ("waiting_limit", self.rules.waiting_commands, u32::MAX),
            ("lead_limit", self.rules.lead, u32::MAX),
            ("budget", self.budget, u32::MAX),
            ("ticks_per_update", self.ticks_per_update, self.rules.tick_rate),
        ];
        match ranges.into_iter().find(|&(_, value, most)| !(1..=most).contains(&value)) {
            Some((name, value, most)) => {
                Err(Error::other(format!("`ServerConfig::{name}` is {value}; it must be from 1 to {most}")))
            }
            None => Ok(()),
        }
    }

    /// How many whole ticks fit in `duration`.
    pub(super) fn ticks_in(&self, duration: Duration) -> u64 {
        let ticks = duration.as_nanos() * u128::from(self.rules.tick_rate) / 1_000_000_000;
        ticks.try_into().unwrap_or(u64::MAX)
    }

    /// How long a connection may be silent. A short grace does not hurry one that is still loading.
    pub(super) fn patience(&self) -> Duration {
        self.grace.max(Duration::from_secs(10))
    }
}
