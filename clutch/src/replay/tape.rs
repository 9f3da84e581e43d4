//! Reads a tape, and plays it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{BufReader, Read};
use std::ops::Range;

use super::advance::advance;
use super::format::{self, EndsEarly, kind};
use super::pieces::{LONGEST_PIECE, read_piece};
use super::tick_record::TickRecord;
use crate::codec::{Cursor, cbor};
use crate::error::{Desync, Error, FileError};
use crate::hash::Rules;
use crate::session::TickInput;
use crate::state::Keeper;
use crate::state::save::Loaded;
use crate::world::World;

/// Where a record's payload lies in [`Tape::bytes`].
type Payload = Range<usize>;

/// A recorded game, as a [`Recorder`](crate::Recorder) wrote it, held in memory.
///
/// A tape that a crash cut short plays up to its last whole tick. That includes one whose tail is zeros,
/// and one whose reader fails with `UnexpectedEof`. One that is damaged is refused.
#[derive(Clone)]
pub struct Tape {
    version: u32,
    bytes: Vec<u8>,
    /// The names and shapes that other records refer to.
    pieces: Vec<Box<[u8]>>,
    /// Each save, with the number of the tick that follows it. The first is the starting state.
    keyframes: Vec<(u64, Payload)>,
    ticks: Vec<Payload>,
    /// Each list of the checksum's part names, with the first tick that it applies to.
    parts: Vec<(u64, Payload)>,
    finished: bool,
}

fn corrupt(cause: impl fmt::Display) -> FileError {
    FileError::Corrupt(cause.to_string())
}

impl Tape {
    /// Reads a whole tape, and checks all that can be checked without a world.
    pub fn read(mut reader: impl Read) -> Result<Self, Error> {
        Ok(Self::read_from(&mut BufReader::new(EndsEarly::new(&mut reader as &mut dyn Read)))?)
    }

    fn read_from(reader: &mut dyn Read) -> Result<Self, FileError> {
        let mut tape = Self {
            version: format::read_header(reader)?,
            bytes: Vec::new(),
            pieces: Vec::new(),
            keyframes: Vec::new(),
            ticks: Vec::new(),
            parts: Vec::new(),
            finished: false,
        };
        while !tape.finished {
            let start = tape.bytes.len();
            let Some(kind) = format::read_record(reader, &mut tape.bytes)? else { break };
            tape.index(kind, start..tape.bytes.len())?;
        }
        if tape.finished && !format::only_zeros_remain(reader)? {
            return Err(corrupt("there is data after the end of the tape"));
        }
        if tape.keyframes.is_empty() { Err(FileError::Truncated) } else { Ok(tape) }
    }

    fn index(&mut self, kind: u8, payload: Payload) -> Result<(), FileError> {
        let (bytes, next) = (&self.bytes[payload.clone()], self.ticks().end);
        let started = !self.keyframes.is_empty();
        let expect = |tick: u64| match started {
            true if tick == next => Ok(()),
            true => Err(corrupt(format_args!("it has tick {tick} where tick {next} belongs"))),
            false => Err(corrupt("it does not begin with a starting state")),
        };
        match kind {
            kind::KEYFRAME => {
                let tick = Keeper::inspect(bytes)?;
                if started {
                    expect(tick)?;
                }
                self.keyframes.push((tick, payload));
            }
            kind::TICK => {
                expect(self.read_tick(bytes)?.tick)?;
                self.ticks.push(payload);
            }
            kind::PARTS => {
                self.part_names(bytes)?;
                self.parts.push((next, payload));
            }
            kind::PIECE if self.version > 1 => {
                if bytes.len() > LONGEST_PIECE {
                    return Err(corrupt(format_args!(
                        "it stores a name or a shape of over {LONGEST_PIECE} bytes"
                    )));
                }
                self.pieces.push(self.bytes.drain(payload).collect());
            }
            kind::END => {
                expect(cbor::decode(bytes).map_err(corrupt)?)?;
                self.finished = true;
            }
            _ => self.bytes.truncate(payload.start),
        }
        Ok(())
    }

    /// The number of ticks.
    pub fn len(&self) -> usize {
        self.ticks.len()
    }

    /// Whether it holds only a starting state.
    pub fn is_empty(&self) -> bool {
        self.ticks.is_empty()
    }

    /// The numbers of its ticks. They start where the recorded world was.
    pub fn ticks(&self) -> Range<u64> {
        let first = self.keyframes.first().map_or(0, |&(tick, _)| tick);
        first..first + self.ticks.len() as u64
    }

    /// Whether the recording was finished, and not cut short.
    pub fn is_finished(&self) -> bool {
        self.finished
    }

    fn record(&self, tick: u64) -> Result<TickRecord, FileError> {
        let ticks = self.ticks();
        if !ticks.contains(&tick) {
            return Err(FileError::NoSuchTick { tick, ticks });
        }
        self.read_tick(&self.bytes[self.ticks[(tick - ticks.start) as usize].clone()])
    }

    fn read_tick(&self, payload: &[u8]) -> Result<TickRecord, FileError> {
        let record = match self.version {
            1 => TickRecord::read_version_1(payload),
            _ => TickRecord::read(payload, &self.pieces),
        };
        record.map_err(|error| corrupt(format_args!("in the record of a tick, {error}")))
    }

    fn part_names<'a>(&'a self, payload: &'a [u8]) -> Result<Vec<&'a [u8]>, FileError> {
        if self.version == 1 {
            return Ok(cbor::decode::<&str>(payload).map_err(corrupt)?.lines().map(str::as_bytes).collect());
        }
        let (mut cursor, mut names) = (Cursor(payload), Vec::new());
        while !cursor.0.is_empty() {
            names.push(read_piece(&mut cursor, &self.pieces).map_err(corrupt)?);
        }
        Ok(names)
    }

    /// The input of one tick, for a viewer to give to [`World::tick`] at its own pace.
    pub fn input(&self, tick: u64) -> Result<TickInput, Error> {
        Ok(self.record(tick)?.input.into_input())
    }

    /// The checksum that the recorded world had after one tick.
    pub fn checksum(&self, tick: u64) -> Result<u64, Error> {
        Ok(self.record(tick)?.checksum)
    }

    /// Loads the start into `world`, and replays every tick. It stops just after the first one that
    /// differs from the recording, with an error that names the types where the tape can tell.
    pub fn verify(&self, world: &mut World) -> Result<(), Error> {
        self.play(world, &self.keyframes[0], self.ticks().end)
    }

    /// Brings `world` to where [`current_tick`](World::current_tick) is `tick`: it loads the last
    /// keyframe up to there, and replays from that, checking as [`verify`](Self::verify) does.
    pub fn seek(&self, world: &mut World, tick: u64) -> Result<(), Error> {
        let keyframe =
            self.keyframes.iter().rfind(|&&(start, _)| start <= tick).filter(|_| tick <= self.ticks().end);
        self.play(world, keyframe.ok_or(FileError::NoSuchTick { tick, ticks: self.ticks() })?, tick)
    }

    fn play(&self, world: &mut World, (start, keyframe): &(u64, Payload), end: u64) -> Result<(), Error> {
        let loaded = world.load(&self.bytes[keyframe.clone()])?;
        let hints = || {
            let keyframe = match *start > self.ticks().start {
                true => format!(
                    "; it began at the keyframe of tick {start}, and if `verify` passes, then serde drops something \
                     that `SyncTest::through_saves` can name"
                ),
                false => String::new(),
            };
            [inexactness(&loaded), keyframe]
        };
        (*start..end).try_for_each(|_| self.replay_tick(world, &hints))?;
        if *start == end && !loaded.exact() {
            return Err(Desync {
                tick: end,
                details: format!("the state before it differs from the recording{}", inexactness(&loaded)),
            }
            .into());
        }
        Ok(())
    }

    /// Loads the starting state into `world`, for [`step`](Self::step) to go on from.
    pub fn rewind(&self, world: &mut World) -> Result<Loaded, Error> {
        world.load(&self.bytes[self.keyframes[0].1.clone()])
    }

    /// Replays the tick that `world` is at, and checks it as [`verify`](Self::verify) does. A tick that failed when it
    /// was recorded is no error. `start` is what [`rewind`](Self::rewind) gave, and helps to explain a desync.
    pub fn step(&self, world: &mut World, start: &Loaded) -> Result<(), Error> {
        self.replay_tick(world, &|| [inexactness(start), String::new()])
    }

    /// The `hints` go before and after what a desync says of the tick's own failure.
    fn replay_tick(&self, world: &mut World, hints: &dyn Fn() -> [String; 2]) -> Result<(), Error> {
        let (tick, rules) =
            (world.current_tick(), if self.version == 1 { Rules::V1 } else { Rules::Current });
        let TickRecord { checksum, parts, input, .. } = self.record(tick)?;
        // Ticks that failed were recorded too, so a failure here matters only if the checksum differs.
        let outcome = advance(world, &input.into_input())?;
        if world.keeper.checksum_by(&mut world.core, rules)? == checksum {
            return Ok(());
        }
        let failure =
            outcome.err().map(|error| format!("; the replayed tick failed: {error}")).unwrap_or_default();
        let [before, after] = hints();
        Err(Desync { tick, details: self.explain(tick, &parts, world) + &before + &failure + &after }.into())
    }

    fn explain(&self, tick: u64, digests: &[u32], world: &World) -> String {
        let latest = self.parts.iter().rfind(|&&(first, _)| first <= tick);
        let names = latest.and_then(|(_, payload)| self.part_names(&self.bytes[payload.clone()]).ok());
        let mut recorded = BTreeMap::new();
        for (name, &digest) in names.into_iter().flatten().zip(digests) {
            recorded.insert(String::from_utf8_lossy(name).into_owned(), digest);
        }
        let replayed: BTreeMap<_, _> =
            world.keeper.parts().map(|part| (part.to_string(), part.digest() as u32)).collect();
        let differing: BTreeSet<_> = recorded
            .keys()
            .chain(replayed.keys())
            .filter(|&name| recorded.get(name) != replayed.get(name))
            .cloned()
            .collect();
        match recorded.is_empty() || differing.is_empty() {
            true => "the checksum differs from the recording".into(),
            false => {
                format!("the replay differs from the recording in {}", Vec::from_iter(differing).join(", "))
            }
        }
    }
}

fn inexactness(loaded: &Loaded) -> String {
    match loaded.dropped() {
        [] if loaded.same_setup() == Some(false) => {
            "; this world has another set-up than the recorded one, so compare their `setup()`".into()
        }
        _ if loaded.exact() => String::new(),
        [] => {
            "; the tape's state did not load exactly, so its types or systems differ from this world's".into()
        }
        dropped => format!(
            "; this world has no place for the tape's {}, so register or add them; `register_all` covers \
             the types that are not generic",
            dropped.join(", ")
        ),
    }
}

impl fmt::Debug for Tape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tape")
            .field("ticks", &self.ticks())
            .field("keyframes", &self.keyframes.len())
            .field("finished", &self.finished)
            .finish()
    }
}
