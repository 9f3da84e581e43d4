//! What the server has counted.

use crate::protocol::channel::Traffic;

/// Totals since the server was made. Bytes are counted without the transport's own headers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ServerStats {
    /// The clients that are connected now, spectators included.
    pub connections: usize,
    /// Commands that were not accepted, or came from a spectator.
    pub dropped_commands: u64,
    /// Commands that ran in a later tick than their client had predicted.
    pub late_inputs: u64,
    /// Times that a client's checksum differed.
    pub desyncs: u64,
    /// Saves that were made for clients. Those who need one at the same time share it.
    pub saves: u64,
    /// Ticks that were given up after a stall longer than [`catch_up`](crate::ServerConfig::catch_up).
    pub skipped_ticks: u64,
    /// Bytes from all clients.
    pub bytes_received: u64,
    /// Bytes to all clients.
    pub bytes_sent: u64,
}

impl ServerStats {
    pub(super) fn count(&mut self, traffic: Traffic) {
        self.bytes_received += traffic.received;
        self.bytes_sent += traffic.sent;
    }
}
