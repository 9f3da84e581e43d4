//! A tick's input as bytes, inside a tape's record or a network's message. `docs/formats.md` defines them.
//!
//! The reader allocates only for what it has read, and never for what a count claims. It also accepts
//! only the one encoding that the writer gives, so an input that is decoded encodes to the same bytes.

use super::codec::EncodedCommands;
use super::saved::SavedInput;
use crate::codec::{Cursor, Malformed, Put};
use crate::error::CodecError;
use crate::session_id::SessionId;

/// The flags in a command's first byte.
const NEW_SESSION: u8 = 1;
const HAS_CLIENT_TICK: u8 = 2;

type Sender = (SessionId, u64, Option<u64>);

/// What the commands of a batch have given so far. Each number is written as a step from here.
#[derive(Default)]
struct Previous {
    session: Option<SessionId>,
    seq: u64,
    client_tick: u64,
}

impl Previous {
    fn slot(&self) -> u32 {
        self.session.map_or(0, SessionId::slot)
    }
}

impl SavedInput {
    /// Appends the input to `out`. `put_piece` appends a name or a shape, which a tape stores only once.
    pub(crate) fn write(&self, out: &mut Vec<u8>, put_piece: &mut dyn FnMut(&mut Vec<u8>, &[u8])) {
        for sessions in [&self.joins, &self.leaves] {
            out.put_number(sessions.len() as u64);
            sessions.iter().for_each(|&session| put_session(out, session, 0));
        }
        for (name, commands) in &self.batches {
            put_piece(out, name.as_bytes());
            put_piece(out, &commands.shape);
            put_senders(out, &commands.senders);
            out.put_sized(&commands.values);
        }
    }

    /// Reads an input that takes all that is left. Its values stay encoded.
    pub(crate) fn read<'a>(
        mut cursor: Cursor<'a>,
        piece: &dyn Fn(&mut Cursor<'a>) -> Result<&'a [u8], CodecError>,
    ) -> Result<Self, CodecError> {
        let (joins, leaves) = (sessions(&mut cursor)?, sessions(&mut cursor)?);
        let mut batches: Vec<(String, _)> = Vec::new();
        while !cursor.0.is_empty() {
            let name = str::from_utf8(piece(&mut cursor)?).map_err(|_| Malformed::Text)?;
            if batches.last().is_some_and(|(last, _)| last.as_str() >= name) {
                return Err(CodecError::new("the types are out of order"));
            }
            let (shape, senders) = (piece(&mut cursor)?.to_vec(), senders(&mut cursor)?);
            if senders.is_empty() {
                return Err(CodecError::new("a batch is empty"));
            }
            batches.push((
                name.to_owned(),
                EncodedCommands { senders, shape, values: cursor.sized()?.to_vec() },
            ));
        }
        Ok(Self { joins, leaves, batches })
    }
}

/// Writes the difference from `previous` to `next`, and moves `previous` on.
fn put_step(out: &mut Vec<u8>, previous: &mut u64, next: u64) {
    out.put_signed(next.wrapping_sub(std::mem::replace(previous, next)).cast_signed());
}

fn put_session(out: &mut Vec<u8>, session: SessionId, base_slot: u32) {
    out.put_number((session.slot() - base_slot).into());
    out.put_number(session.generation().into());
}

fn put_senders(out: &mut Vec<u8>, senders: &[Sender]) {
    out.put_number(senders.len() as u64);
    let mut previous = Previous::default();
    for &(session, seq, client_tick) in senders {
        let is_new = previous.session != Some(session);
        out.push(u8::from(is_new) * NEW_SESSION + u8::from(client_tick.is_some()) * HAS_CLIENT_TICK);
        if is_new {
            put_session(out, session, previous.slot());
            previous.session = Some(session);
        }
        put_step(out, &mut previous.seq, seq);
        if let Some(client_tick) = client_tick {
            put_step(out, &mut previous.client_tick, client_tick);
        }
    }
}

fn step(cursor: &mut Cursor<'_>, previous: &mut u64) -> Result<u64, Malformed> {
    *previous = previous.wrapping_add_signed(cursor.signed()?);
    Ok(*previous)
}

fn session(cursor: &mut Cursor<'_>, base_slot: u32) -> Result<SessionId, CodecError> {
    let (slot, generation) = (cursor.number()?.saturating_add(base_slot.into()), cursor.number()?);
    match (slot.try_into(), generation.try_into()) {
        (Ok(slot), Ok(generation)) => Ok(SessionId::with_generation(slot, generation)),
        _ => Err(CodecError::new("a session is too large for 32 bits")),
    }
}

fn sessions(cursor: &mut Cursor<'_>) -> Result<Vec<SessionId>, CodecError> {
    let mut sessions = Vec::new();
    for _ in 0..cursor.number()? {
        sessions.push(session(cursor, 0)?);
    }
    Ok(sessions)
}

fn senders(cursor: &mut Cursor<'_>) -> Result<Vec<Sender>, CodecError> {
    let (mut senders, mut previous) = (Vec::new(), Previous::default());
    for _ in 0..cursor.number()? {
        let [flags] = cursor.array()?;
        if flags > NEW_SESSION | HAS_CLIENT_TICK {
            return Err(CodecError::new("a command has unknown flags"));
        }
        if flags & NEW_SESSION != 0 {
            let session = Some(session(cursor, previous.slot())?);
            if session <= previous.session {
                return Err(CodecError::new("the sessions of a batch are out of order"));
            }
            previous.session = session;
        }
        let session = previous.session.ok_or_else(|| CodecError::new("a command has no session"))?;
        let seq = step(cursor, &mut previous.seq)?;
        let client_tick = (flags & HAS_CLIENT_TICK != 0).then(|| step(cursor, &mut previous.client_tick));
        senders.push((session, seq, client_tick.transpose()?));
    }
    Ok(senders)
}
