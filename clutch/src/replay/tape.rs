//! Reads a tape, and plays it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{BufReader, Read};
use std::ops::Range;

use serde::Deserialize;

use super::advance::advance;
use super::format::{self, EndsEarly, TickRecord, kind};
use crate::component::cbor;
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
    bytes: Vec<u8>,
    /// Each save, with the number of the tick that follows it. The first is the starting state.
    keyframes: Vec<(u64, Payload)>,
    ticks: Vec<Payload>,
    /// Each list of the checksum's part names, one to a line, with the first tick that it applies to.
    parts: Vec<(u64, String)>,
    finished: bool,
}

fn corrupt(cause: impl fmt::Display) -> FileError {
    FileError::Corrupt(cause.to_string())
}

fn decode<'a, T: Deserialize<'a>>(payload: &'a [u8]) -> Result<T, FileError> {
    cbor::decode(payload).map_err(corrupt)
}

impl Tape {
    /// Reads a whole tape, and checks all that can be checked without a world.
    pub fn read(mut reader: impl Read) -> Result<Self, Error> {
        Ok(Self::read_from(&mut BufReader::new(EndsEarly::new(&mut reader as &mut dyn Read)))?)
    }

    fn read_from(reader: &mut dyn Read) -> Result<Self, FileError> {
        format::read_header(reader)?;
        let mut tape = Self {
            bytes: Vec::new(),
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
                let TickRecord(tick, _, _, input) = decode(bytes)?;
                expect(tick)?;
                if !input.is_ordered() {
                    return Err(corrupt(format_args!("the commands of tick {tick} are out of order")));
                }
                self.ticks.push(payload);
            }
            kind::PARTS => self.parts.push((next, decode(bytes)?)),
            kind::END => {
                expect(decode(bytes)?)?;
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

    fn record(&self, tick: u64) -> Result<TickRecord<'_>, FileError> {
        let ticks = self.ticks();
        if !ticks.contains(&tick) {
            return Err(FileError::NoSuchTick { tick, ticks });
        }
        decode(&self.bytes[self.ticks[(tick - ticks.start) as usize].clone()])
    }

    /// The input of one tick, for a viewer to give to [`World::tick`] at its own pace.
    pub fn input(&self, tick: u64) -> Result<TickInput, Error> {
        Ok(self.record(tick)?.3.into_input())
    }

    /// The checksum that the recorded world had after one tick.
    pub fn checksum(&self, tick: u64) -> Result<u64, Error> {
        Ok(self.record(tick)?.1)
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
        for tick in *start..end {
            let TickRecord(_, checksum, parts, input) = self.record(tick)?;
            // Ticks that failed were recorded too, so a failure here matters only if the checksum differs.
            let outcome = advance(world, &input.into_input())?;
            if world.keeper.checksum_by(&mut world.core, Rules::V1)? != checksum {
                let failure = outcome
                    .err()
                    .map(|error| format!("; the replayed tick failed: {error}"))
                    .unwrap_or_default();
                let details =
                    format!("{}{}{failure}", self.explain(tick, &parts, world), inexactness(&loaded));
                return Err(Desync { tick, details }.into());
            }
        }
        if *start == end && !loaded.exact() {
            return Err(Desync {
                tick: end,
                details: format!("the state before it differs from the recording{}", inexactness(&loaded)),
            }
            .into());
        }
        Ok(())
    }

    fn explain(&self, tick: u64, digests: &[u32], world: &World) -> String {
        let names = self.parts.iter().rfind(|&&(first, _)| first <= tick).map_or("", |(_, names)| names);
        let recorded: BTreeMap<_, _> =
            names.lines().map(str::to_owned).zip(digests.iter().copied()).collect();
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
        _ if loaded.exact() => String::new(),
        [] => {
            "; the tape's state did not load exactly, so its types or systems differ from this world's".into()
        }
        dropped => format!(
            "; this world has no place for the tape's {}, so register or add them",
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
