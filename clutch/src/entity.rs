//! The entity handle.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::num::NonZeroU32;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::handle_hook;

/// A handle to one entity of a [`World`](crate::World): a slot index and that slot's generation.
///
/// A slot's generation rises each time its entity is despawned, and a slot whose generation runs
/// out is retired, so within one timeline a stale handle never comes back to life. Handles order
/// by index, then generation, and print as `3v1`.
///
/// ```
/// # use clutch::prelude::*;
/// let mut world = World::new();
/// let entity = world.spawn("door");
/// assert_eq!(Entity::from_bits(entity.to_bits()), Some(entity));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C, align(8))]
pub struct Entity {
    index: u32,
    generation: NonZeroU32,
}

impl Entity {
    /// A handle that is never alive in any world, for a field that is to be filled in later.
    pub const PLACEHOLDER: Self = Self::new(u32::MAX, NonZeroU32::MAX);

    #[inline]
    pub(crate) const fn new(index: u32, generation: NonZeroU32) -> Self {
        Self { index, generation }
    }

    /// The slot. No two live entities share one, and a later entity may reuse it.
    #[inline]
    pub const fn index(self) -> u32 {
        self.index
    }

    /// How many entities the slot has held, this one included.
    #[inline]
    pub const fn generation(self) -> u32 {
        self.generation.get()
    }

    /// The handle as one number: the generation in the high half, the index in the low half.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        (self.generation.get() as u64) << 32 | self.index as u64
    }

    /// Undoes [`to_bits`](Self::to_bits). Gives `None` if the generation is zero.
    #[inline]
    pub const fn from_bits(bits: u64) -> Option<Self> {
        match NonZeroU32::new((bits >> 32) as u32) {
            Some(generation) => Some(Self::new(bits as u32, generation)),
            None => None,
        }
    }

    /// The next handle of the same slot, unless its generations have run out.
    #[inline]
    pub(crate) fn successor(self) -> Option<Self> {
        Some(Self::new(self.index, self.generation.checked_add(1)?))
    }
}

impl Hash for Entity {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.to_bits());
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index, self.generation)
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Entity {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if handle_hook::reports_to::<S>() {
            handle_hook::pass(self.to_bits());
        }
        serializer.serialize_u64(self.to_bits())
    }
}

impl<'de> Deserialize<'de> for Entity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bits = handle_hook::pass(u64::deserialize(deserializer)?);
        Self::from_bits(bits)
            .ok_or_else(|| de::Error::invalid_value(de::Unexpected::Unsigned(bits), &"an entity handle"))
    }
}
