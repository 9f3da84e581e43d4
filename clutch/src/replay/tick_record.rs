//! The payload of the record of one tick.

use super::pieces::{PieceWriter, read_piece};
use crate::codec::{Cursor, Put, cbor};
use crate::error::CodecError;
use crate::session::{OldInput, SavedInput};

pub(super) struct TickRecord {
    pub(super) tick: u64,
    /// The world's checksum after the tick.
    pub(super) checksum: u64,
    /// The low 32 bits of each part of that checksum, or nothing.
    pub(super) parts: Vec<u32>,
    pub(super) input: SavedInput,
}

impl TickRecord {
    /// Gives the payload. The pieces that it is the first to use are appended to `tape`.
    pub(super) fn write(&self, pieces: &mut PieceWriter, tape: &mut Vec<u8>) -> Vec<u8> {
        let mut payload = Vec::new();
        payload.put_number(self.tick);
        payload.put(&self.checksum.to_le_bytes());
        payload.put_number(self.parts.len() as u64);
        self.parts.iter().for_each(|part| payload.put(&part.to_le_bytes()));
        self.input.write(&mut payload, &mut |payload, piece| pieces.put(piece, payload, tape));
        payload
    }

    pub(super) fn read(payload: &[u8], pieces: &[Box<[u8]>]) -> Result<Self, CodecError> {
        let mut cursor = Cursor(payload);
        let (tick, checksum) = (cursor.number()?, u64::from_le_bytes(cursor.array()?));
        let parts = (0..cursor.number()?).map(|_| cursor.array().map(u32::from_le_bytes));
        let parts = parts.collect::<Result<_, _>>()?;
        Ok(Self {
            tick,
            checksum,
            parts,
            input: SavedInput::read(cursor, &|cursor| read_piece(cursor, pieces))?,
        })
    }

    pub(super) fn read_version_1(payload: &[u8]) -> Result<Self, CodecError> {
        let (tick, checksum, parts, input): (_, _, _, OldInput<'_>) = cbor::decode(payload)?;
        let input = input.upgrade().ok_or_else(|| CodecError::new("the commands are out of order"))?;
        Ok(Self { tick, checksum, parts, input })
    }
}
