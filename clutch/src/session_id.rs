//! The handle of a client session.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Names one connection of one client.
///
/// It has a generation, so a slot that is reused never sees its predecessor's commands. Ids order
/// by slot, then generation, and print as `3s0`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SessionId(u64);

impl SessionId {
    /// The first id of `slot`, for lockstep and rollback code that numbers its players itself.
    #[inline]
    pub const fn new(slot: u32) -> Self {
        Self::with_generation(slot, 0)
    }

    /// The id that has this [`slot`](Self::slot) and [`generation`](Self::generation).
    #[inline]
    pub const fn with_generation(slot: u32, generation: u32) -> Self {
        Self((slot as u64) << 32 | generation as u64)
    }

    /// A small number that no two sessions connected to one [`Inbox`](crate::Inbox) share.
    #[inline]
    pub const fn slot(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// Tells apart the sessions that have had one slot.
    #[inline]
    pub const fn generation(self) -> u32 {
        self.0 as u32
    }

    pub(crate) const fn to_bits(self) -> u64 {
        self.0
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}s{}", self.slot(), self.generation())
    }
}

impl fmt::Debug for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for SessionId {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(self.0)
    }
}

impl<'de> Deserialize<'de> for SessionId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        u64::deserialize(deserializer).map(Self)
    }
}
