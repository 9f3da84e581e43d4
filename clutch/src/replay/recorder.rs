//! Writes a tape as the game runs.

use std::fmt;
use std::io::Write;

use super::advance::advance;
use super::format::{self, kind, put_record};
use super::pieces::PieceWriter;
use super::tick_record::TickRecord;
use crate::codec::cbor;
use crate::error::{Error, FileError};
use crate::session::{SavedInput, TickInput};
use crate::store::Names;
use crate::world::World;

pub(super) const DEFAULT_KEYFRAME_INTERVAL: u64 = 1024;

/// Streams a [`Tape`](crate::Tape): the starting state, each tick's input and checksum, and a
/// keyframe now and then. Its memory does not grow with the tape.
///
/// Everything that changes the world must come through the ticks' input, or the tape will not
/// verify. Each record is one call to the writer, so give it a `BufWriter` for a file. After the
/// writer has failed once, every method fails, and the tape plays up to its last whole tick.
///
/// A keyframe is encoded within the call to [`tick`](Self::tick). A server whose ticks cannot wait for
/// that uses a [`BackgroundRecorder`](crate::BackgroundRecorder).
///
/// ```
/// # use clutch::prelude::*;
/// let mut world = World::new();
/// let mut recorder = Recorder::new(Vec::new(), &mut world)?;
/// for _ in 0..10 {
///     recorder.tick(&mut world, &TickInput::new())?;
/// }
/// let bytes = recorder.finish()?;
///
/// let tape = Tape::read(&bytes[..])?;
/// assert_eq!(tape.len(), 10);
/// tape.verify(&mut World::new())?;
/// # Ok::<(), clutch::Error>(())
/// ```
#[must_use = "a tape is whole only after `finish`"]
pub struct Recorder<W> {
    writer: W,
    buffer: Vec<u8>,
    names: Names,
    /// The names of the checksum's parts, as last written.
    parts: Vec<String>,
    pieces: PieceWriter,
    next_tick: u64,
    last_keyframe: u64,
    keyframe_interval: u64,
    /// Set while a tick has run but its record is not yet written. If it stays set, the tape has a gap.
    broken: bool,
}

impl<W: Write> Recorder<W> {
    /// Starts a tape at the world's present state.
    pub fn new(writer: W, world: &mut World) -> Result<Self, Error> {
        let mut recorder = Self {
            writer,
            buffer: Vec::new(),
            names: world.core.store.names.clone(),
            parts: Vec::new(),
            pieces: PieceWriter::default(),
            next_tick: world.current_tick(),
            last_keyframe: 0,
            keyframe_interval: DEFAULT_KEYFRAME_INTERVAL,
            broken: false,
        };
        format::write_header(&mut recorder.buffer);
        recorder.keyframe(world)?;
        Ok(recorder)
    }

    /// Sets after how many ticks [`tick`](Self::tick) writes a keyframe, which makes seeking quick.
    /// The default is 1,024, and 0 means never.
    pub fn set_keyframe_interval(&mut self, ticks: u64) {
        self.keyframe_interval = ticks;
    }

    /// Runs one tick and records it. A tick whose system fails is recorded too, and its error is
    /// returned.
    pub fn tick(&mut self, world: &mut World, input: &TickInput) -> Result<(), Error> {
        self.check(world)?;
        let saved = input.to_saved(|ty| self.names.of(ty))?;
        let outcome = advance(world, input)?;
        self.broken = true;
        let checksum = world.checksum()?;
        let parts = world.keeper.parts();
        let names = parts.clone().map(|part| part.to_string()).collect::<Vec<_>>();
        if self.parts != names {
            let mut payload = Vec::new();
            names.iter().for_each(|name| self.pieces.put(name.as_bytes(), &mut payload, &mut self.buffer));
            put_record(&mut self.buffer, kind::PARTS, &payload);
            self.parts = names;
        }
        self.write_tick(checksum, parts.map(|part| part.digest() as u32).collect(), saved)?;
        if self.keyframe_interval > 0 && self.next_tick - self.last_keyframe >= self.keyframe_interval {
            self.keyframe(world)?;
        }
        outcome
    }

    /// Records the next tick without running it, with the world's checksum after it. A rollback
    /// game calls this for each tick once it is confirmed.
    pub fn append(&mut self, input: &TickInput, checksum: u64) -> Result<(), Error> {
        self.check_whole()?;
        let saved = input.to_saved(|ty| self.names.of(ty))?;
        self.write_tick(checksum, Vec::new(), saved)
    }

    /// Writes a keyframe now. The world must be at the end of the last recorded tick.
    pub fn keyframe(&mut self, world: &mut World) -> Result<(), Error> {
        self.check(world)?;
        let written = format::write_record(&mut self.buffer, kind::KEYFRAME, |out| world.save(out));
        written.inspect_err(|_| self.buffer.clear())?;
        self.last_keyframe = self.next_tick;
        self.send()?;
        // The records of ticks need far less room than a keyframe.
        self.buffer = Vec::new();
        Ok(())
    }

    /// Flushes the writer, so that a crash loses nothing that has been recorded.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.check_whole()?;
        Ok(self.writer.flush().inspect_err(|_| self.broken = true)?)
    }

    /// Marks the tape as whole, flushes it, and gives the writer back.
    pub fn finish(mut self) -> Result<W, Error> {
        // Flush the earlier records first, so that the end marker is never written after a failed one.
        self.flush()?;
        format::write_record(&mut self.buffer, kind::END, |out| cbor::encode(&self.next_tick, out))
            .map_err(Error::other)?;
        self.send()?;
        self.flush()?;
        Ok(self.writer)
    }

    fn check_whole(&self) -> Result<(), FileError> {
        if self.broken { Err(FileError::Broken) } else { Ok(()) }
    }

    pub(super) fn check(&self, world: &World) -> Result<(), FileError> {
        self.check_whole()?;
        let (expected, found) = (self.next_tick, world.current_tick());
        if expected == found { Ok(()) } else { Err(FileError::OutOfStep { expected, found }) }
    }

    fn write_tick(&mut self, checksum: u64, parts: Vec<u32>, input: SavedInput) -> Result<(), Error> {
        let record = TickRecord { tick: self.next_tick, checksum, parts, input };
        let payload = record.write(&mut self.pieces, &mut self.buffer);
        put_record(&mut self.buffer, kind::TICK, &payload);
        self.next_tick += 1;
        self.send()
    }

    fn send(&mut self) -> Result<(), Error> {
        self.broken = true;
        self.writer.write_all(&self.buffer)?;
        self.buffer.clear();
        self.broken = false;
        Ok(())
    }
}

impl Recorder<Vec<u8>> {
    /// Takes what has been written so far, and gives the number of the tick that comes after it.
    pub(super) fn take_written(&mut self) -> (Vec<u8>, u64) {
        (std::mem::take(&mut self.writer), self.next_tick)
    }
}

impl<W> fmt::Debug for Recorder<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder")
            .field("next_tick", &self.next_tick)
            .field("broken", &self.broken)
            .finish_non_exhaustive()
    }
}
