//! What the sync test remembers of one tick, and how it reports a world that differs from that.

use std::fmt::Write;

use crate::error::Error;
use crate::session::TickInput;
use crate::state::{Diff, Snapshot};
use crate::world::World;

/// The world between two ticks, and the input that led there.
#[derive(Debug, Default)]
pub(super) struct Frame {
    pub(super) input: TickInput,
    pub(super) snapshot: Snapshot,
    pub(super) checksum: u64,
}

/// How a world differs from a frame.
pub(super) struct Mismatch {
    diff: Diff,
    same_checksum: bool,
}

impl Frame {
    /// Compares the values too, because two that differ can encode alike, and so share a checksum.
    pub(super) fn mismatch(
        &self,
        world: &mut World,
        current: &mut Snapshot,
    ) -> Result<Option<Mismatch>, Error> {
        let same_checksum = world.checksum()? == self.checksum;
        world.snapshot_into(current)?;
        let diff = self.snapshot.diff(current);
        Ok((!same_checksum || !diff.is_empty()).then_some(Mismatch { diff, same_checksum }))
    }
}

impl Mismatch {
    /// The first few differences, under a heading.
    pub(super) fn describe(&self, heading: &str) -> String {
        format!("{heading}:\n{:.10}", self.diff)
    }

    /// The same, with the systems that may have made them.
    pub(super) fn explain(&self, heading: &str, world: &World) -> String {
        let mut details = self.describe(heading);
        let mut suspects = |what: std::fmt::Arguments<'_>, systems: &[&str]| {
            if !systems.is_empty() {
                // Writing to a `String` cannot fail.
                let _ = write!(details, "\n{what}: `{}`", systems.join("`, `"));
            }
        };
        let mut explained = !self.diff.types().is_empty();
        for &(ty, name) in self.diff.types() {
            let mut writers = world.stages.writers(ty);
            writers.extend(world.observers.writers(ty));
            explained &= !writers.is_empty();
            suspects(format_args!("systems that write {name}"), &writers);
        }
        if !explained {
            suspects(
                format_args!("systems that queue commands or have exclusive access"),
                &world.stages.queuers(),
            );
        }
        if self.same_checksum {
            details.push_str(
                "\nboth runs have the same checksum, so peers would not notice this: add the option `by_name` to the \
                 type that holds the value, as in `#[component(by_name)]`; the type of a `Local` can derive \
                 `Resource` to take it",
            );
        }
        details
    }
}
