//! What a client and a replica have in common: a session, its commands, and a connection that may be replaced.
//!
//! | File | Job |
//! |---|---|
//! | `connection`, `clock` | Talking to the server; which tick to be at |
//! | `account` | What outlasts a connection |
//! | `outbox`, `backlog` | Commands on their way up; records that have come down |
//! | `config`, `stats` | Limits and counts |

mod account;
mod backlog;
mod clock;
mod config;
mod connection;
mod outbox;
mod stats;

use std::time::Duration;

pub(crate) use account::Account;
pub use config::ClientConfig;
pub(crate) use connection::{Connection, Follower, TICK_LIMIT, out_of_turn};
pub use outbox::SendRefusal;
pub use stats::ClientStats;

use crate::close_reason::CloseReason;

/// Where a [`Client`](crate::Client) or a [`Replica`](crate::Replica) stands with its server.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientState {
    /// It is being admitted, or is loading the world, or waits for its session to join.
    Connecting,
    /// It follows the server, as a player or as a spectator. It stays so during a repair.
    Playing,
    /// The connection has ended. The world stays as it was.
    Closed(CloseReason),
}

/// One connection, from its opening to its end.
pub(crate) struct Uplink {
    /// After a goodbye it is kept, so that only a drop waits for that to arrive.
    connection: Option<Connection>,
    pub(crate) state: ClientState,
    /// The time of the last update.
    latest: Option<Duration>,
}

impl Uplink {
    pub(crate) fn new(connection: Connection) -> Self {
        Self { connection: Some(connection), state: ClientState::Connecting, latest: None }
    }

    /// The connection, unless it has ended.
    pub(crate) fn open(&mut self) -> Option<&mut Connection> {
        self.connection.as_mut().filter(|_| !matches!(self.state, ClientState::Closed(_)))
    }

    /// The tick that the world should be at, once the clock knows.
    pub(crate) fn clock(&self) -> Option<f64> {
        self.connection.as_ref()?.clock()
    }

    /// Handles all that has arrived. It gives `now`, or the last update's time if that was later.
    pub(crate) fn receive(&mut self, now: Duration, follower: &mut impl Follower) -> Duration {
        let elapsed = self.latest.map_or(Duration::ZERO, |latest| now.saturating_sub(latest));
        let now = *self.latest.insert(self.latest.map_or(now, |latest| latest.max(now)));
        let received = self.open().map_or(Ok(()), |connection| connection.receive(now, elapsed, follower));
        self.close_on(received, follower.account());
        now
    }

    pub(crate) fn close_on(&mut self, outcome: Result<(), CloseReason>, account: &mut Account) {
        let (Err(reason), Some(connection)) = (outcome, self.open()) else { return };
        // A fault that the client has found will not mend by itself, so the session need not wait for it.
        let is_fault = matches!(reason, CloseReason::BadState(_) | CloseReason::Violation(_));
        let says_goodbye = is_fault || reason == CloseReason::Left;
        if says_goodbye {
            connection.say_goodbye(is_fault.then(|| reason.to_string()).as_deref(), account);
        }
        connection.count_traffic(account);
        self.connection.take_if(|_| !says_goodbye);
        self.state = ClientState::Closed(reason);
    }

    /// Leaves at once, with the commands that wait. Their `client_tick` is `tick`.
    pub(crate) fn leave(&mut self, tick: u64, account: &mut Account) {
        if self.state == ClientState::Playing {
            account.outbox.seal_all(tick, &mut account.errors);
        }
        self.close_on(Err(CloseReason::Left), account);
    }

    /// Refuses a command that could never run.
    pub(crate) fn check_open(&self) -> Result<(), SendRefusal> {
        match &self.state {
            ClientState::Closed(reason) if !reason.keeps_session() => Err(SendRefusal::Closed),
            _ => Ok(()),
        }
    }
}
