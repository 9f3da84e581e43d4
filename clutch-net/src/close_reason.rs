//! Why a connection ended.

use serde::{Deserialize, Serialize};

/// Why a connection ended. It prints as a sentence that a player can be shown.
// The order of the variants is part of the protocol.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum CloseReason {
    /// The two ends have different versions of the protocol.
    #[error(
        "the server speaks version {server} of the protocol, and the client version {client}; update the older"
    )]
    #[non_exhaustive]
    OtherProtocol {
        /// The server's version.
        server: u32,
        /// The client's version.
        client: u32,
    },
    /// The two worlds are not set up alike. The text names the first difference.
    #[error("the server runs another build of the game: {0}")]
    OtherSetup(String),
    /// [`Server::admit`](crate::Server::admit) said no. The text is what it gave to
    /// [`Request::refuse`](crate::Request::refuse), or else empty.
    #[error("the server refused admission{}", because(.0))]
    Refused(String),
    /// The server has as many clients as it takes.
    #[error("the server is full")]
    Full,
    /// The session that the client wanted back has left, or never was.
    #[error("the session has ended; join as a new client")]
    SessionEnded,
    /// Another connection has shown this session's secret.
    #[error("the client has reconnected, and this was its older connection")]
    Displaced,
    /// [`Server::kick`](crate::Server::kick) was called. The text is that of
    /// [`kick_because`](crate::Server::kick_because), or else empty.
    #[error("the server removed this player{}", because(.0))]
    Kicked(String),
    /// [`Client::close`](crate::Client::close) was called.
    #[error("the client left")]
    Left,
    /// The server was closed or dropped.
    #[error("the server has shut down")]
    ShutDown,
    /// The other end fell silent, stopped reading, or took too long to join.
    #[error("the connection timed out")]
    TimedOut,
    /// Nothing at all came from the server within the client's timeout.
    #[error("the server did not answer; check its address, and that it is running")]
    NoAnswer,
    /// The transport failed. The text is its error.
    #[error("the connection was lost: {0}")]
    Lost(String),
    /// The transport found that the server is not the one that is trusted. The text is its error.
    #[error("the server could not prove who it is: {0}")]
    Untrusted(String),
    /// The client needed more repairs than the server allows.
    #[error(
        "the client's world keeps differing from the server's; test the game with `SyncTest::through_saves`"
    )]
    KeepsDiffering,
    /// The world could not be saved, the save could not be loaded, or a replica cannot hold what it is shown. The
    /// text is the error.
    #[error("the server's world could not be copied to the client: {0}")]
    BadState(String),
    /// On the server: the client has left because of a fault, which the text describes in the client's words.
    #[error("the client gave up: {0}")]
    GaveUp(String),
    /// One end sent what the protocol or its limits do not allow. The text says what.
    #[error("the protocol was broken: {0}")]
    Violation(String),
    /// [`Server::redirect`](crate::Server::redirect) was called with this address. Reconnect there.
    #[error("the game has moved to {0}")]
    Redirected(String),
    /// The server takes [only replicas](crate::ServerConfig::replicas_only).
    #[error("the server does not share its whole world; join as a `Replica`")]
    ReplicasOnly,
}

impl CloseReason {
    /// Whether it was the network that failed, so that [`reconnect`](crate::Client::reconnect) is worth a try.
    pub fn is_network_failure(&self) -> bool {
        matches!(self, Self::TimedOut | Self::NoAnswer | Self::Lost(_))
    }

    /// Whether the session outlasts a connection that ends so.
    pub(crate) fn keeps_session(&self) -> bool {
        self.is_network_failure() || matches!(self, Self::Redirected(_))
    }
}

fn because(why: &str) -> String {
    if why.is_empty() { String::new() } else { format!(": {why}") }
}

/// Makes text that may come from the other end fit for one line of a log.
pub(crate) fn one_line(text: &str) -> String {
    text.chars().take(400).map(|letter| if letter.is_control() { ' ' } else { letter }).collect()
}

pub(crate) fn violation(what: impl ToString) -> CloseReason {
    CloseReason::Violation(one_line(&what.to_string()))
}
