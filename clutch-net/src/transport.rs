//! What a network must provide.

use std::io;

/// The most bytes in one datagram. It fits a QUIC packet on any path.
pub const DATAGRAM_LIMIT: usize = 1100;

/// One end of a connection, with two lanes: datagrams, and a reliable ordered stream of bytes.
///
/// No method may block. The protocol trusts that what it receives was sent by the other end, and sends
/// secrets, so a transport for a real network must encrypt and authenticate.
pub trait Transport: Send + 'static {
    /// Sends up to [`DATAGRAM_LIMIT`] bytes, which may be lost, repeated or overtaken.
    fn send_datagram(&mut self, bytes: &[u8]);

    /// The next datagram that has arrived. Only a bounded number may wait here.
    fn receive_datagram(&mut self) -> Option<Vec<u8>>;

    /// Adds bytes to the stream, and says how many it took. It takes none while its buffer is full.
    fn write(&mut self, bytes: &[u8]) -> usize;

    /// Appends up to `limit` bytes that have arrived on the stream to `into`, and says how many.
    /// Once the connection has ended and all that arrived has been read, the error says why. Its kind is
    /// `PermissionDenied` if the other end was not the one that is trusted.
    fn read(&mut self, into: &mut Vec<u8>, limit: usize) -> io::Result<usize>;

    /// Ends the connection with `last`, which it takes even if its buffer is full. All that was written is still
    /// delivered if it can be, even after a drop. Without this call, a drop may lose it.
    fn close(&mut self, last: &[u8]);
}

/// Where a [`Server`](crate::Server) gets its connections.
pub trait Listener: Send + 'static {
    /// The next new connection, without blocking.
    fn accept(&mut self) -> Option<Box<dyn Transport>>;

    /// Bytes that nobody can guess. A client shows them to get its session back.
    fn secret(&mut self) -> [u8; 16];

    /// Whether time is simulated. The server then starts no threads, so that a run can be repeated.
    fn is_simulated(&self) -> bool {
        false
    }
}

impl<T: Transport + ?Sized> Transport for Box<T> {
    fn send_datagram(&mut self, bytes: &[u8]) {
        (**self).send_datagram(bytes);
    }

    fn receive_datagram(&mut self) -> Option<Vec<u8>> {
        (**self).receive_datagram()
    }

    fn write(&mut self, bytes: &[u8]) -> usize {
        (**self).write(bytes)
    }

    fn read(&mut self, into: &mut Vec<u8>, limit: usize) -> io::Result<usize> {
        (**self).read(into, limit)
    }

    fn close(&mut self, last: &[u8]) {
        (**self).close(last);
    }
}
