//! The names and shapes that a tape stores once, each in a record of its own, and then refers to.

use super::format::{kind, put_record};
use crate::codec::{Cursor, Put};
use crate::error::CodecError;
use crate::map::Map;

/// A longer piece is written out wherever it is used. That bounds the work that one reference can cause.
pub(super) const LONGEST_PIECE: usize = 1024;

/// A recorder remembers this many pieces, so that its memory does not grow with the tape.
const REMEMBERED: usize = 4096;

/// Stands in for the number of a piece that follows on the spot. The stored ones count from 1.
const INLINE: u64 = 0;

#[derive(Default)]
pub(super) struct PieceWriter {
    numbers: Map<Box<[u8]>, u64>,
    stored: u64,
}

impl PieceWriter {
    /// Appends a reference to `payload`. If the piece is new, it also appends a record to `tape`.
    pub(super) fn put(&mut self, piece: &[u8], payload: &mut Vec<u8>, tape: &mut Vec<u8>) {
        if piece.len() > LONGEST_PIECE {
            payload.put_number(INLINE);
            return payload.put_sized(piece);
        }
        let number = self.numbers.get(piece).copied().unwrap_or_else(|| {
            if self.numbers.len() == REMEMBERED {
                self.numbers.clear();
            }
            put_record(tape, kind::PIECE, piece);
            self.stored += 1;
            self.numbers.insert(piece.into(), self.stored);
            self.stored
        });
        payload.put_number(number);
    }
}

/// Reads a reference, given the pieces that the tape has stored.
pub(super) fn read_piece<'a>(
    cursor: &mut Cursor<'a>,
    stored: &'a [Box<[u8]>],
) -> Result<&'a [u8], CodecError> {
    match cursor.number()? {
        INLINE => Ok(cursor.sized()?),
        number => match usize::try_from(number - 1).ok().and_then(|at| stored.get(at)) {
            Some(piece) => Ok(piece),
            None => Err(CodecError::new("it refers to a name or a shape that the tape has not stored")),
        },
    }
}
