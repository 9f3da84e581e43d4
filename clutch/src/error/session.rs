//! Errors from an inbox and its sessions.

use std::fmt;

use crate::session_id::SessionId;

/// The inbox has as many sessions as it allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the inbox is full at {limit} sessions; a slot is free again once its leave has been drained, \
     and `set_session_limit` raises the limit"
)]
#[non_exhaustive]
pub struct ConnectError {
    pub(crate) limit: u32,
}

/// The session has no room left for this command until the next drain.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SendError<T> {
    pub(crate) command: T,
    pub(crate) input: &'static str,
    pub(crate) session: SessionId,
    pub(crate) limit: u32,
}

impl<T> SendError<T> {
    /// Gives the command back.
    pub fn into_inner(self) -> T {
        self.command
    }

    pub(super) fn without_command(self) -> SendError<()> {
        SendError { command: (), input: self.input, session: self.session, limit: self.limit }
    }
}

impl<T> fmt::Debug for SendError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SendError")
            .field("input", &self.input)
            .field("session", &self.session)
            .field("limit", &self.limit)
            .finish_non_exhaustive()
    }
}

impl<T> fmt::Display for SendError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "session {} is full at {} commands, so `{}` was refused; send it after the next drain, \
             or raise the limit",
            self.session, self.limit, self.input
        )
    }
}

// This is not derived, because `thiserror` would add a `where` clause to the public impl.
impl<T> std::error::Error for SendError<T> {}
