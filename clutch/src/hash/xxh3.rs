//! XXH3, 64 bits, with the default secret and seed.

use std::hash::Hasher;

use twox_hash::xxhash3_64::{DEFAULT_SECRET_LENGTH, RawHasher, SecretBuffer};

/// How many bytes a stream gathers before it hashes them.
const BUFFERED: usize = 16 * 1024;

type Xxh3State = RawHasher<&'static [u8; DEFAULT_SECRET_LENGTH]>;

pub(crate) fn xxh3(bytes: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot(bytes)
}

/// The [`xxh3`] of some bytes, which more may follow.
#[derive(Clone)]
pub(crate) struct RunningDigest(Xxh3State);

impl RunningDigest {
    pub(crate) fn new() -> Self {
        Self(RawHasher::new(SecretBuffer::default()))
    }

    pub(crate) fn followed_by(mut self, bytes: &[u8]) -> Self {
        self.0.write(bytes);
        self
    }

    pub(crate) fn finish(&self) -> u64 {
        self.0.finish()
    }
}

/// Gives the same digest as [`xxh3`], for bytes that arrive in pieces, and holds few of them.
///
/// Digests nest: the bytes between `begin` and its `finish` go into that digest alone.
pub(super) struct Xxh3Stream<'a> {
    /// The bytes that are not hashed yet, with those of the innermost digest last.
    buffer: &'a mut Vec<u8>,
    /// Where the bytes of the innermost digest start in the buffer.
    start: usize,
    depth: usize,
    /// The state of each open digest that has outgrown the buffer, after its depth.
    spilled: Vec<(usize, Xxh3State)>,
}

impl<'a> Xxh3Stream<'a> {
    pub(super) fn new(buffer: &'a mut Vec<u8>) -> Self {
        buffer.clear();
        Self { buffer, start: 0, depth: 0, spilled: Vec::new() }
    }

    /// Starts a digest. The result must be handed to the matching `finish`.
    #[inline]
    pub(super) fn begin(&mut self) -> usize {
        self.depth += 1;
        std::mem::replace(&mut self.start, self.buffer.len())
    }

    #[inline]
    pub(super) fn write(&mut self, bytes: &[u8]) {
        if self.buffer.len() - self.start + bytes.len() > BUFFERED {
            self.spill(bytes);
        } else {
            self.buffer.extend_from_slice(bytes);
        }
    }

    #[cold]
    fn spill(&mut self, bytes: &[u8]) {
        let mut state = self.take_state().unwrap_or_else(|| RawHasher::new(SecretBuffer::default()));
        state.write(&self.buffer[self.start..]);
        state.write(bytes);
        self.buffer.truncate(self.start);
        self.spilled.push((self.depth, state));
    }

    fn take_state(&mut self) -> Option<Xxh3State> {
        self.spilled.pop_if(|(depth, _)| *depth == self.depth).map(|(_, state)| state)
    }

    /// Ends the innermost digest, and gives it.
    pub(super) fn finish(&mut self, outer_start: usize) -> u64 {
        let digest = match self.take_state() {
            Some(mut state) => {
                state.write(&self.buffer[self.start..]);
                state.finish()
            }
            None => xxh3(&self.buffer[self.start..]),
        };
        self.buffer.truncate(self.start);
        (self.start, self.depth) = (outer_start, self.depth - 1);
        digest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_streams_give_the_digests_of_their_own_bytes() {
        let bytes = Vec::from_iter((0..5 * BUFFERED).map(|at| (at % 251) as u8));
        let lengths = [0, 1, 240, BUFFERED, BUFFERED + 1, bytes.len()];
        for (outer, inner) in lengths.iter().flat_map(|&outer| lengths.map(|inner| (outer, inner))) {
            for piece in [7, 2 * BUFFERED] {
                let mut buffer = Vec::new();
                let mut stream = Xxh3Stream::new(&mut buffer);
                let outer_start = stream.begin();
                bytes[..outer / 2].chunks(piece).for_each(|piece| stream.write(piece));
                let inner_start = stream.begin();
                bytes[..inner].chunks(piece).for_each(|piece| stream.write(piece));
                assert_eq!(stream.finish(inner_start), xxh3(&bytes[..inner]));
                bytes[outer / 2..outer].chunks(piece).for_each(|piece| stream.write(piece));
                assert_eq!(stream.finish(outer_start), xxh3(&bytes[..outer]));
                assert!(buffer.capacity() <= 4 * BUFFERED);
            }
        }
    }
}
