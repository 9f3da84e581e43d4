//! What changes in a replica's world from one update to the next. The server writes it in `replication/writer.rs`,
//! and the replica reads it in `replica/reader.rs`.
//!
//! An update is a [`Header`] and then items. Each item begins with a number, whose low bits are its [`Item`]. The
//! rest of the number is the gap from the previous entity's slot, or else a [`Tag`].

use clutch::dynamic::DataKind;
use serde::{Deserialize, Serialize};

use super::delta::Delta;

/// An update is cut into records of this many bytes, each after a byte that says whether more follow.
pub(crate) const PART: usize = 64 << 10;
/// How many shapes both ends remember. A new one replaces the oldest.
pub(crate) const SHAPE_SLOTS: usize = 1024;
pub(crate) const TYPE_LIMIT: usize = 1 << 16;
/// The kinds of types, by their numbers.
pub(crate) const KINDS: [DataKind; 4] =
    [DataKind::Component, DataKind::Resource, DataKind::Event, DataKind::Relation];

#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    /// The ticks since the previous update, or since 0.
    pub(crate) ticks: u64,
    /// Whether the replica has all of its view once it has this.
    pub(crate) is_whole: bool,
}

/// The numbers are part of the protocol.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Item {
    /// An entity changes by the same ops as the last one.
    ChangedAlike = 0,
    Changed = 1,
    Spawned = 2,
    Tagged = 3,
}

impl Item {
    const BITS: u32 = 2;

    #[inline]
    pub(crate) fn with(self, number: u64) -> u64 {
        number << Self::BITS | self as u64
    }

    /// Undoes [`with`](Self::with).
    pub(crate) fn split(head: u64) -> (Self, u64) {
        let all = [Self::ChangedAlike, Self::Changed, Self::Spawned, Self::Tagged];
        (all[head as usize % all.len()], head >> Self::BITS)
    }
}

/// The items that are not an entity's components. The numbers are part of the protocol.
#[derive(Clone, Copy)]
pub(crate) enum Tag {
    Type = 0,
    Despawns = 1,
    Resources = 2,
    Event = 3,
    Link = 4,
    Unlink = 5,
    Edge = 6,
    /// The first of the replica's commands that has not run, and how many more were dropped.
    Commands = 7,
    /// Ticks whose events will not come.
    PassedOver = 8,
}

impl Tag {
    pub(crate) fn of(number: u64) -> Option<Self> {
        use Tag::*;
        let all = [Type, Despawns, Resources, Event, Link, Unlink, Edge, Commands, PassedOver];
        all.into_iter().find(|&tag| tag as u64 == number)
    }
}

/// What happens to the value of one type. `S` stands for a shape.
#[derive(Clone, PartialEq)]
pub(crate) struct Op<S> {
    /// The type's number, in the order in which the server has named them.
    pub(crate) ty: u32,
    pub(crate) delta: Delta,
    /// It is absent if the value keeps its shape.
    pub(crate) shape: Option<S>,
}

impl<S> Op<S> {
    /// The number that it begins with.
    pub(crate) fn head(&self) -> u64 {
        (u64::from(self.ty) << 1 | u64::from(self.shape.is_some())) << Delta::BITS | self.delta as u64
    }

    /// The type, the delta, and whether a shape follows.
    pub(crate) fn split(head: u64) -> (u64, Delta, bool) {
        (head >> (Delta::BITS + 1), Delta::in_bits(head), head >> Delta::BITS & 1 == 1)
    }
}
