//! Errors from snapshots, checksums, saves and tapes.

use std::{fmt, io};

/// Why the state of a world could not be copied, summed, saved or restored. The world is unchanged.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StateError {
    /// A type in the world lacks a trait that the operation needs.
    #[non_exhaustive]
    MissingTrait {
        /// The type, and the system if it is a `Local`.
        subject: String,
        /// `Clone`, `Serialize` or `Deserialize`.
        needs: &'static str,
        /// What to do about it.
        fix: &'static str,
    },
    /// Two types have the same stable name.
    #[non_exhaustive]
    SharedName {
        /// The stable name.
        name: &'static str,
        /// The two types.
        types: [&'static str; 2],
    },
    /// A value's `Serialize` or `Deserialize` returned an error.
    #[non_exhaustive]
    Serde {
        /// The type, and the system if it is a `Local`.
        subject: String,
        /// What it said.
        message: String,
    },
    /// Commands are waiting in the queue.
    UnappliedCommands,
    /// The snapshot was never filled, or filling it was cut short.
    EmptySnapshot,
    /// The snapshot comes from a world with other systems; the text says where they part.
    OtherSetUp(String),
}

impl fmt::Display for StateError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingTrait { subject, needs, fix } => write!(f, "{subject} needs `{needs}`; {fix}"),
            Self::SharedName { name, types: [a, b] } => write!(
                f,
                "`{a}` and `{b}` share the stable name {name:?}; give one `name = \"..\"` in its \
                 attribute, or call `world.rename::<T>(\"..\")`"
            ),
            Self::Serde { subject, message } => write!(f, "serde failed on {subject}: {message}"),
            Self::UnappliedCommands => {
                f.write_str("commands are waiting in the queue; call `world.apply()` first")
            }
            Self::EmptySnapshot => f.write_str(
                "the snapshot is empty, or filling it was cut short; fill it with `snapshot_into`",
            ),
            Self::OtherSetUp(difference) => write!(
                f,
                "the snapshot comes from another set-up: {difference}; add the same simulation \
                 systems in the same order, or use `save` and `load`"
            ),
        }
    }
}

impl std::error::Error for StateError {}

/// Why a save or a tape could not be read or written.
#[derive(Debug)]
#[non_exhaustive]
pub enum FileError {
    /// The reader or writer failed.
    Io(io::Error),
    /// The data is not of this kind: `"save"` or `"tape"`.
    Foreign(&'static str),
    /// A later release of clutch wrote it.
    #[non_exhaustive]
    NewerVersion {
        /// The version of the file.
        found: u32,
        /// The latest version that this release reads.
        supported: u32,
    },
    /// It ends too early.
    Truncated,
    /// It fails its checksum, or contradicts itself; the text says how.
    Corrupt(String),
    /// The tape does not hold this tick.
    #[non_exhaustive]
    NoSuchTick {
        /// The tick that was asked for.
        tick: u64,
        /// The ticks that it holds.
        ticks: std::ops::Range<u64>,
    },
    /// The world is not at the tick that the tape needs next.
    #[non_exhaustive]
    OutOfStep {
        /// The tick that the tape is at.
        expected: u64,
        /// The tick that the world is at.
        found: u64,
    },
    /// An earlier failure left a gap in the tape, so nothing more can be recorded.
    Broken,
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io(error) => write!(f, "input or output failed: {error}"),
            Self::Foreign(kind) => write!(f, "this is not a clutch {kind}"),
            Self::NewerVersion { found, supported } => write!(
                f,
                "the file has the newer format version {found}, and this release reads up to \
                 {supported}; upgrade clutch"
            ),
            Self::Truncated => f.write_str("the file is truncated: it ends before its data does"),
            Self::Corrupt(cause) => write!(f, "the file is corrupt: {cause}"),
            Self::NoSuchTick { tick, ticks } => {
                write!(f, "the tape holds the ticks {ticks:?}, which do not reach tick {tick}")
            }
            Self::OutOfStep { expected, found } => write!(
                f,
                "the tape is at tick {expected} but the world is at tick {found}; run every tick \
                 through the recorder, or start a new tape"
            ),
            Self::Broken => f.write_str("an earlier failure broke off this recording; start a new tape"),
        }
    }
}

impl std::error::Error for FileError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Io(error) => Some(error),
            _ => None,
        }
    }
}

/// Running a tick again gave another world.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Desync {
    pub(crate) tick: u64,
    pub(crate) details: String,
}

impl Desync {
    /// The first tick whose outcome differed.
    pub fn tick(&self) -> u64 {
        self.tick
    }
}

impl fmt::Display for Desync {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "desync in tick {}: {}", self.tick, self.details)
    }
}

impl std::error::Error for Desync {}

/// What a `Serialize` or `Deserialize` impl had to say.
#[derive(Debug)]
pub(crate) struct CodecError(Box<Message>);

/// A second box keeps the error one word wide, in loops that are expected never to make one.
#[derive(Debug)]
struct Message(String);

impl CodecError {
    #[cold]
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Message(message.to_string())))
    }
}

impl fmt::Display for CodecError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.0)
    }
}

impl std::error::Error for CodecError {}

impl serde::ser::Error for CodecError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}
