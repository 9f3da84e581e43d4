//! The state of a world at one moment, in memory.

use std::fmt;
use std::panic::UnwindSafe;
use std::sync::Arc;

use super::diff::Diff;
use super::kinds::Image;

/// All the simulation state of a [`World`](crate::World), for rollback.
///
/// Snapshots of one world share what was not written between them, so a ring of them
/// costs one copy of the world plus what changed, and a clone copies nothing. Refill each with
/// [`snapshot_into`](crate::World::snapshot_into), which reuses its memory.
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
    /// None before it is first filled, and after a `Clone` has panicked while filling it.
    pub(super) image: Option<Arc<Image>>,
}

// A shared image is never written. The lock that its type allows for is used only during a load.
impl UnwindSafe for Snapshot {}

impl Snapshot {
    /// The world's [`current_tick`](crate::World::current_tick) when this was taken.
    pub fn tick(&self) -> u64 {
        self.image.as_ref().map_or(0, |image| image.clock.tick)
    }

    /// Lists how `other` differs from this one, down to the field.
    ///
    /// Values are compared through `Serialize`. Those of a type without it are listed as different
    /// unless they are known not to have been written between the two snapshots.
    pub fn diff(&self, other: &Self) -> Diff {
        match (&self.image, &other.image) {
            (Some(a), Some(b)) => a.diff(b),
            (None, None) => Diff::default(),
            _ => Diff::one_is_empty(),
        }
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(image) = &self.image else { return f.write_str("Snapshot(empty)") };
        f.debug_struct("Snapshot")
            .field("tick", &self.tick())
            .field("entities", &image.components.entity_count())
            .finish_non_exhaustive()
    }
}
