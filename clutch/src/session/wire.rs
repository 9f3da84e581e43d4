//! A tick's input as bytes for a network. `docs/formats.md` defines them.
//!
//! The reader allocates only for what it has read, and never for what a count claims. It also accepts
//! only the one encoding that the writer gives, so an input that is decoded encodes to the same bytes.

use super::codec::EncodedCommands;
use super::saved::SavedInput;
use crate::component::cbor::Encoded;
use crate::error::{Error, FileError};
use crate::hash::xxh3;
use crate::session_id::SessionId;

const VERSION: u8 = 1;

/// The most bytes that a body may have. It keeps the number of commands well within 32 bits.
const BODY_LIMIT: u64 = 1 << 28;

const CHECK_LEN: usize = 4;

/// The flags in a command's head. The length of its value is in the bits above them.
const NEW_SESSION: u64 = 1;
const HAS_CLIENT_TICK: u64 = 2;
const FLAG_BITS: u32 = 2;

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

fn check(bytes: &[u8]) -> [u8; CHECK_LEN] {
    (xxh3(bytes) as u32).to_le_bytes()
}

/// Appends `input` to `out`, or changes nothing.
pub(super) fn write(input: &SavedInput<'_>, out: &mut Vec<u8>) -> Result<(), Error> {
    let SavedInput(joins, leaves, batches) = input;
    let mut body = Writer(&mut Vec::new());
    body.sessions(joins);
    body.sessions(leaves);
    batches.iter().for_each(|(name, commands)| body.batch(name, commands));
    let len = body.0.len() as u64;
    if len > BODY_LIMIT {
        return Err(Error::other(format!("{}; spread its commands over several ticks", too_large(len))));
    }
    let start = out.len();
    out.push(VERSION);
    Writer(out).number(len);
    out.append(body.0);
    out.extend(check(&out[start..]));
    Ok(())
}

/// Reads the one input that `bytes` holds. Its values stay encoded.
pub(super) fn read(bytes: &[u8]) -> Result<SavedInput<'_>, FileError> {
    let mut body = Reader(open(bytes)?);
    body.input().map_err(|error| match error {
        FileError::Truncated => corrupt("a count or a length in the input reaches past its end"),
        other => other,
    })
}

/// Checks the version, the length and the checksum, and gives the body.
fn open(bytes: &[u8]) -> Result<&[u8], FileError> {
    let mut reader = Reader(bytes);
    match reader.bytes(1)?[0] {
        0 => return Err(FileError::Foreign("input")),
        VERSION => {}
        found => return Err(FileError::NewerVersion { found: found.into(), supported: VERSION.into() }),
    }
    let len = reader.number()?;
    if len > BODY_LIMIT {
        return Err(FileError::Corrupt(too_large(len)));
    }
    let body = reader.bytes(len)?;
    let checked = &bytes[..bytes.len() - reader.0.len()];
    if reader.bytes(CHECK_LEN as u64)? != check(checked) {
        return Err(corrupt("the input does not match its checksum"));
    }
    if reader.0.is_empty() { Ok(body) } else { Err(corrupt("there is data after the end of the input")) }
}

fn too_large(len: u64) -> String {
    format!("the input is too large: it takes {len} bytes, and the limit is {BODY_LIMIT}")
}

fn corrupt(cause: &str) -> FileError {
    FileError::Corrupt(cause.into())
}

struct Writer<'a>(&'a mut Vec<u8>);

impl Writer<'_> {
    fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    /// Writes the difference from `previous` to `next`, which is short if it is small in either
    /// direction, and moves `previous` on.
    fn step(&mut self, previous: &mut u64, next: u64) {
        let difference = next.wrapping_sub(std::mem::replace(previous, next)).cast_signed();
        self.number((difference << 1 ^ difference >> 63).cast_unsigned());
    }

    fn session(&mut self, session: SessionId, base_slot: u32) {
        self.number((session.slot() - base_slot).into());
        self.number(session.generation().into());
    }

    fn sessions(&mut self, sessions: &[SessionId]) {
        self.number(sessions.len() as u64);
        sessions.iter().for_each(|&session| self.session(session, 0));
    }

    fn batch(&mut self, name: &str, commands: &EncodedCommands<'_>) {
        self.number(name.len() as u64);
        self.0.extend(name.as_bytes());
        self.number(commands.len() as u64);
        let mut previous = Previous::default();
        for &(session, seq, client_tick, Encoded(ref value)) in commands {
            let is_new = previous.session != Some(session);
            let flags = u64::from(is_new) * NEW_SESSION + u64::from(client_tick.is_some()) * HAS_CLIENT_TICK;
            self.number((value.len() as u64) << FLAG_BITS | flags);
            if is_new {
                self.session(session, previous.slot());
                previous.session = Some(session);
            }
            self.step(&mut previous.seq, seq);
            if let Some(client_tick) = client_tick {
                self.step(&mut previous.client_tick, client_tick);
            }
            self.0.extend_from_slice(value);
        }
    }
}

/// The bytes that are left. Reading past their end gives [`FileError::Truncated`].
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn bytes(&mut self, count: u64) -> Result<&'a [u8], FileError> {
        usize::try_from(count).ok().and_then(|count| self.0.split_off(..count)).ok_or(FileError::Truncated)
    }

    fn number(&mut self) -> Result<u64, FileError> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.bytes(1)?[0];
            let bits = u64::from(byte & 0x7f);
            if bits << shift >> shift != bits || byte == 0 && shift > 0 {
                break;
            }
            number |= bits << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(corrupt("a number in the input is padded, or too large for 64 bits"))
    }

    fn step(&mut self, previous: &mut u64) -> Result<u64, FileError> {
        let number = self.number()?;
        *previous = previous.wrapping_add(number >> 1 ^ (number & 1).wrapping_neg());
        Ok(*previous)
    }

    fn session(&mut self, base_slot: u32) -> Result<SessionId, FileError> {
        let (slot, generation) = (self.number()?.saturating_add(base_slot.into()), self.number()?);
        match (slot.try_into(), generation.try_into()) {
            (Ok(slot), Ok(generation)) => Ok(SessionId::with_generation(slot, generation)),
            _ => Err(corrupt("a session in the input is too large for 32 bits")),
        }
    }

    fn sessions(&mut self) -> Result<Vec<SessionId>, FileError> {
        let mut sessions = Vec::new();
        for _ in 0..self.number()? {
            sessions.push(self.session(0)?);
        }
        Ok(sessions)
    }

    fn commands(&mut self) -> Result<EncodedCommands<'a>, FileError> {
        let (mut commands, mut previous) = (Vec::new(), Previous::default());
        for _ in 0..self.number()? {
            let head = self.number()?;
            if head & NEW_SESSION != 0 {
                let session = Some(self.session(previous.slot())?);
                if session <= previous.session {
                    return Err(corrupt("the sessions of a batch in the input are out of order"));
                }
                previous.session = session;
            }
            let session = previous.session.ok_or_else(|| corrupt("a command in the input has no session"))?;
            let seq = self.step(&mut previous.seq)?;
            let client_tick =
                (head & HAS_CLIENT_TICK != 0).then(|| self.step(&mut previous.client_tick)).transpose()?;
            commands.push((session, seq, client_tick, Encoded(self.bytes(head >> FLAG_BITS)?.into())));
        }
        Ok(commands)
    }

    fn input(&mut self) -> Result<SavedInput<'a>, FileError> {
        let (joins, leaves) = (self.sessions()?, self.sessions()?);
        let mut batches: Vec<(String, _)> = Vec::new();
        while !self.0.is_empty() {
            let len = self.number()?;
            let name =
                str::from_utf8(self.bytes(len)?).map_err(|_| corrupt("a name in the input is not UTF-8"))?;
            if batches.last().is_some_and(|(last, _)| last.as_str() >= name) {
                return Err(corrupt("the types in the input are out of order"));
            }
            let commands = self.commands()?;
            if commands.is_empty() {
                return Err(corrupt("a batch in the input is empty"));
            }
            batches.push((name.to_owned(), commands));
        }
        Ok(SavedInput(joins, leaves, batches))
    }
}
