//! What a client has counted.

use std::time::Duration;

/// Totals since the client was made. A replica never guesses, so it has no rollbacks, desyncs or late inputs.
/// Bytes are counted without the transport's own headers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClientStats {
    /// The median of the latest round trips, with the waits for each side's next update. It is zero at first.
    pub round_trip: Duration,
    /// Times that a guess was wrong.
    pub rollbacks: u64,
    /// Ticks that those rollbacks ran again.
    pub resimulated_ticks: u64,
    /// Times that its checksum differed from the server's.
    pub desyncs: u64,
    /// Ticks that a repair, a reconnect or a long absence passed over. They gave no events.
    pub ticks_passed_over: u64,
    /// Its commands that ran in a later tick than it had predicted.
    pub late_inputs: u64,
    /// Its commands that were dropped: by the server, for their size, or because it is a spectator.
    pub dropped_commands: u64,
    /// Bytes from the server.
    pub bytes_received: u64,
    /// Bytes to the server.
    pub bytes_sent: u64,
}
