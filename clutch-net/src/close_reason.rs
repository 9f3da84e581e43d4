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
    /// [`Server::admit`](crate::Server::admit) said no.
    #[error("the server refused admission")]
    Refused,
    /// The server has as many clients as it takes.
    #[error("the server is full")]
    Full,
    /// The session that the client wanted back has left, or never was.
    #[error("the session has ended; join as a new client")]
    SessionEnded,
    /// Another connection has shown this session's secret.
    #[error("a newer connection has taken over the session")]
    Displaced,
    /// [`Server::kick`](crate::Server::kick) was called.
    #[error("the server removed this player")]
    Kicked,
    /// [`Client::close`](crate::Client::close) was called.
    #[error("the client left")]
    Left,
    /// The server was closed or dropped.
    #[error("the server has shut down")]
    ShutDown,
    /// The other end fell silent, stopped reading, or took too long to join.
    #[error("the connection timed out")]
    TimedOut,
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
    /// The world could not be saved, or the save could not be loaded. The text is the error.
    #[error("the server's world could not be copied to the client: {0}")]
    BadState(String),
    /// One end sent what the protocol or its limits do not allow. The text says what.
    #[error("the protocol was broken: {0}")]
    Violation(String),
}

impl CloseReason {
    /// Whether it was the network that failed, so that [`reconnect`](crate::Client::reconnect) is worth a try.
    pub fn is_network_failure(&self) -> bool {
        matches!(self, Self::TimedOut | Self::Lost(_))
    }
}

/// A [`CloseReason::Violation`]. Its text may quote the other end, so it is kept short.
pub(crate) fn violation(what: impl ToString) -> CloseReason {
    CloseReason::Violation(what.to_string().chars().take(400).collect())
}
