//! The server's records that have arrived and have not been used: a client's frames, or a replica's updates.

use std::collections::VecDeque;

use crate::close_reason::{CloseReason, violation};

/// What a frame counts for besides its bytes, so that empty ones are bounded too.
const OVERHEAD: usize = 32;

/// The frames stay encoded, since reading one needs all those before it, or a save.
pub(crate) struct Backlog {
    start: u64,
    frames: VecDeque<Vec<u8>>,
    bytes: usize,
    limit: usize,
}

impl Backlog {
    pub(crate) fn new(limit: usize) -> Self {
        Self { start: 0, frames: VecDeque::new(), bytes: 0, limit }
    }

    /// The number of the first, which for a frame is its tick.
    pub(crate) fn start(&self) -> u64 {
        self.start
    }

    pub(crate) fn end(&self) -> u64 {
        self.start + self.frames.len() as u64
    }

    /// Empties it. The next frame will be that of `tick`.
    pub(crate) fn restart(&mut self, tick: u64) {
        *self = Self { start: tick, ..Self::new(self.limit) };
    }

    pub(crate) fn push(&mut self, frame: &[u8]) -> Result<(), CloseReason> {
        if self.bytes + frame.len() + OVERHEAD > self.limit {
            let limit = self.limit;
            return Err(violation(format!(
                "over {limit} bytes of ticks wait to be run; see `ClientConfig::backlog_limit`"
            )));
        }
        self.bytes += frame.len() + OVERHEAD;
        self.frames.push_back(frame.to_vec());
        Ok(())
    }

    pub(crate) fn pop(&mut self) -> Option<Vec<u8>> {
        let frame = self.frames.pop_front()?;
        (self.start, self.bytes) = (self.start + 1, self.bytes - frame.len() - OVERHEAD);
        Some(frame)
    }
}
