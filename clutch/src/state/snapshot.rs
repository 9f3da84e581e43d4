//! The state of a world at one moment, in memory.

use std::fmt;

use super::diff::Diff;
use super::image::Image;
use super::{audit, restore};
use crate::error::StateError;
use crate::scope::Core;

/// All the simulation state of a [`World`](crate::World), for rollback.
///
/// Keep a ring of them and refill each with [`snapshot_into`](crate::World::snapshot_into), which
/// reuses its memory. That and [`restore`](crate::World::restore) copy only the blocks of 256 rows
/// that differ.
///
/// ```
/// # use clutch::prelude::*;
/// let mut world = World::new();
/// let before = world.snapshot()?;
/// let first = world.spawn("bullet");
///
/// world.restore(&before)?;
/// assert!(!world.contains(first));
/// assert_eq!(world.spawn("bullet"), first);
/// # Ok::<(), clutch::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Snapshot {
    image: Image,
    /// False before it is first filled, and after a `Clone` has panicked while filling it.
    whole: bool,
}

impl Snapshot {
    /// The world's [`current_tick`](crate::World::current_tick) when this was taken.
    pub fn tick(&self) -> u64 {
        self.image.tick
    }

    /// Lists how `other` differs from this one, down to the field.
    ///
    /// Values are compared through `Serialize`. Those of a type without it are listed as different
    /// unless they are known not to have been written between the two snapshots.
    pub fn diff(&self, other: &Self) -> Diff {
        Diff::between(self.whole.then_some(&self.image), other.whole.then_some(&other.image))
    }

    pub(crate) fn capture(&mut self, core: &mut Core) -> Result<(), StateError> {
        let store = audit::settled(core)?;
        audit::require(store, "Clone", |ty| ty.clone.is_some())?;
        if !std::mem::take(&mut self.whole) {
            // What a panic left half-written cannot be brought up to date.
            self.image = Image::default();
        }
        self.image.capture(store);
        self.whole = true;
        Ok(())
    }

    pub(crate) fn restore(&self, core: &mut Core) -> Result<(), StateError> {
        if !self.whole {
            return Err(StateError::EmptySnapshot);
        }
        restore::restore(&self.image, audit::settled(core)?)
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.whole {
            return f.write_str("Snapshot(empty)");
        }
        let entities: usize = self.image.listed_tables().map(|(_, rows)| rows.entities.items.len()).sum();
        f.debug_struct("Snapshot")
            .field("tick", &self.tick())
            .field("entities", &entities)
            .finish_non_exhaustive()
    }
}
