//! Errors from snapshots, checksums, saves and tapes.

use std::{fmt, io};

/// Why the state of a world could not be copied, summed, saved or restored. The world is unchanged.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StateError {
    /// A type in the world lacks a trait that the operation needs.
    #[error("{subject} needs `{needs}`; {fix}")]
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
    #[error(
        "`{}` and `{}` share the stable name {name:?}; give one `name = \"..\"` in its attribute, \
         or call `world.rename::<T>(\"..\")`",
        .types[0], .types[1]
    )]
    #[non_exhaustive]
    SharedName {
        /// The stable name.
        name: &'static str,
        /// The two types.
        types: [&'static str; 2],
    },
    /// A value's `Serialize` or `Deserialize` returned an error.
    #[error("serde failed on {subject}: {message}")]
    #[non_exhaustive]
    Serde {
        /// The type, and the system if it is a `Local`.
        subject: String,
        /// What it said.
        message: String,
    },
    /// The edges in a save break the options that their relation has in this build.
    #[error(
        "the save's edges do not fit the relation `{relation}`: {reason}; load it with the options that it was saved with"
    )]
    #[non_exhaustive]
    BrokenRelation {
        /// The type of the relation.
        relation: &'static str,
        /// Which edges break which option.
        reason: String,
    },
    /// Commands are waiting in the queue.
    #[error("commands are waiting in the queue; call `world.apply()` first")]
    UnappliedCommands,
    /// The snapshot was never filled, or filling it was cut short.
    #[error("the snapshot is empty, or filling it was cut short; fill it with `snapshot_into`")]
    EmptySnapshot,
    /// The snapshot comes from a world with other systems; the text says where they part.
    #[error(
        "the snapshot comes from another set-up: {0}; add the same simulation systems in the same \
         order, or use `save` and `load`"
    )]
    OtherSetUp(String),
    /// The world would not have the future of the one that was saved; the text says why, and what to do.
    #[error("the save cannot be loaded exactly: {0}")]
    Inexact(String),
    /// The world is a mirror, and was asked for what only a simulation can do.
    #[error(
        "this world only mirrors another, so it cannot tick, and has no snapshots, checksums or saves; use the \
         world that it mirrors"
    )]
    Mirror,
}

#[cfg(feature = "save")]
impl StateError {
    /// Refuses a load that would drop these parts of a save.
    pub(crate) fn dropping(dropped: &[String]) -> Self {
        Self::Inexact(format!(
            "this world has no place for its {}; register a generic type by hand, or use `load` for a save from \
             another build",
            Self::first_few(dropped)
        ))
    }

    /// Keeps a message short, however much a file makes it list.
    pub(crate) fn first_few(items: &[String]) -> String {
        const MOST: usize = 8;
        match items.split_at_checked(MOST) {
            Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
            _ => items.join(", "),
        }
    }
}

/// Why a save or a tape could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The reader or writer failed.
    #[error("input or output failed: {0}")]
    Io(#[source] io::Error),
    /// The data is not of this kind: `"save"`, `"tape"` or `"input"`.
    #[error("this is not a clutch {0}")]
    Foreign(&'static str),
    /// A later release of clutch wrote it.
    #[error(
        "the file has the newer format version {found}, and this release reads up to {supported}; \
         upgrade clutch"
    )]
    #[non_exhaustive]
    NewerVersion {
        /// The version of the file.
        found: u32,
        /// The latest version that this release reads.
        supported: u32,
    },
    /// It ends too early.
    #[error("the file is truncated: it ends before its data does")]
    Truncated,
    /// It fails its checksum, or contradicts itself; the text says how.
    #[error("the file is corrupt: {0}")]
    Corrupt(String),
    /// The tape does not hold this tick.
    #[error("the tape holds the ticks {ticks:?}, which do not reach tick {tick}")]
    #[non_exhaustive]
    NoSuchTick {
        /// The tick that was asked for.
        tick: u64,
        /// The ticks that it holds.
        ticks: std::ops::Range<u64>,
    },
    /// The world is not at the tick that the tape needs next.
    #[error(
        "the tape is at tick {expected} but the world is at tick {found}; run every tick through \
         the recorder, or start a new tape"
    )]
    #[non_exhaustive]
    OutOfStep {
        /// The tick that the tape is at.
        expected: u64,
        /// The tick that the world is at.
        found: u64,
    },
    /// An earlier failure left a gap in the tape, so nothing more can be recorded.
    #[error("an earlier failure broke off this recording; start a new tape")]
    Broken,
}

/// Running a tick again gave another world.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("desync in tick {tick}: {details}")]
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

/// The message of a `Serialize` or `Deserialize` impl that failed.
#[derive(Debug, thiserror::Error)]
#[error("{}", _0.0)]
pub(crate) struct CodecError(Box<Message>);

/// The string is boxed so that the error is one word wide. That keeps `Result`s small in the hashing
/// loops, which almost never fail.
#[derive(Debug)]
struct Message(String);

impl CodecError {
    #[cold]
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Message(message.to_string())))
    }
}

impl serde::ser::Error for CodecError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}

impl serde::de::Error for CodecError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}
