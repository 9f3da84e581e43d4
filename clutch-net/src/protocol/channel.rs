//! Whole messages on a transport's stream, each after its length.

use std::io::ErrorKind;

use serde::Serialize;

use super::bytes::put;
use crate::close_reason::{CloseReason, violation};
use crate::transport::{DATAGRAM_LIMIT, Transport};

/// While this much waits for the transport, nothing that can wait is added.
const BACKLOG: usize = 32 << 10;

pub(crate) struct Channel {
    transport: Box<dyn Transport>,
    /// Bytes from the stream. Those before `taken` have been handed out.
    incoming: Vec<u8>,
    taken: usize,
    /// Bytes that the transport has not taken yet.
    outgoing: Vec<u8>,
    traffic: Traffic,
}

/// Bytes in both lanes, without the transport's own headers.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traffic {
    pub(crate) sent: u64,
    pub(crate) received: u64,
}

impl Channel {
    pub(crate) fn new(transport: Box<dyn Transport>) -> Self {
        Self { transport, incoming: Vec::new(), taken: 0, outgoing: Vec::new(), traffic: Traffic::default() }
    }

    /// Takes up to `limit` bytes from the stream, and says how many. The messages that came before an
    /// error can still be read.
    pub(crate) fn fill(&mut self, limit: usize) -> Result<usize, CloseReason> {
        self.incoming.drain(..std::mem::take(&mut self.taken));
        let mut total = 0;
        while total < limit {
            match self.transport.read(&mut self.incoming, limit - total) {
                Ok(0) => break,
                Ok(count) => {
                    total += count;
                    self.traffic.received += count as u64;
                }
                Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                    return Err(CloseReason::Untrusted(error.to_string()));
                }
                Err(error) => return Err(CloseReason::Lost(error.to_string())),
            }
        }
        Ok(total)
    }

    /// The next whole message. One of more than `limit` bytes is refused as soon as its length is known.
    pub(crate) fn next_message(&mut self, limit: usize) -> Result<Option<Vec<u8>>, CloseReason> {
        let Some((len, rest)) = self.incoming[self.taken..].split_first_chunk() else { return Ok(None) };
        let len = u32::from_le_bytes(*len) as usize;
        if len > limit {
            return Err(violation(format!("a message has {len} bytes, and the limit is {limit}")));
        }
        let message = rest.get(..len).map(<[u8]>::to_vec);
        self.taken += message.as_ref().map_or(0, |_| size_of::<u32>() + len);
        Ok(message)
    }

    pub(crate) fn next_datagram(&mut self) -> Result<Option<Vec<u8>>, CloseReason> {
        let datagram = self.transport.receive_datagram();
        let len = datagram.as_ref().map_or(0, Vec::len);
        self.traffic.received += len as u64;
        if len > DATAGRAM_LIMIT {
            return Err(violation(format!("a datagram has {len} bytes, and the limit is {DATAGRAM_LIMIT}")));
        }
        Ok(datagram)
    }

    pub(crate) fn send(&mut self, message: &impl Serialize) {
        let start = self.outgoing.len() + size_of::<u32>();
        self.outgoing.resize(start, 0);
        put(&mut self.outgoing, message);
        // No receiver accepts a length that saturates.
        let len = u32::try_from(self.outgoing.len() - start).unwrap_or(u32::MAX);
        self.outgoing[start - size_of::<u32>()..start].copy_from_slice(&len.to_le_bytes());
        self.flush();
    }

    pub(crate) fn send_datagram(&mut self, bytes: &[u8]) {
        self.traffic.sent += bytes.len() as u64;
        self.transport.send_datagram(bytes);
    }

    /// Gives the transport as much as it will take. It says whether the stream moves, or has nothing to carry.
    pub(crate) fn flush(&mut self) -> bool {
        if self.outgoing.is_empty() {
            return true;
        }
        let written = self.transport.write(&self.outgoing);
        self.traffic.sent += written as u64;
        self.outgoing.drain(..written);
        written > 0
    }

    /// Whether the other end keeps up, so that more may be sent.
    pub(crate) fn has_room(&self) -> bool {
        self.outgoing.len() < BACKLOG
    }

    pub(crate) fn close(&mut self) {
        self.traffic.sent += self.outgoing.len() as u64;
        self.transport.close(&std::mem::take(&mut self.outgoing));
    }

    /// The traffic since the last call.
    pub(crate) fn take_traffic(&mut self) -> Traffic {
        std::mem::take(&mut self.traffic)
    }
}
