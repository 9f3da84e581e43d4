//! Finds non-determinism on one machine, before it becomes a desync on two.

use std::collections::VecDeque;
use std::fmt::Write;

use super::advance::advance;
use crate::error::{Desync, Error};
use crate::session::TickInput;
use crate::state::{Diff, Snapshot};
use crate::world::World;

/// The world between two ticks, and the input that led there.
#[derive(Debug, Default)]
struct Frame {
    input: TickInput,
    snapshot: Snapshot,
    checksum: u64,
}

/// How a world differs from a frame.
struct Mismatch {
    diff: Diff,
    same_checksum: bool,
}

impl Frame {
    /// Compares the values too, because two that differ can encode alike, and so share a checksum.
    fn mismatch(&self, world: &mut World, current: &mut Snapshot) -> Result<Option<Mismatch>, Error> {
        let same_checksum = world.checksum()? == self.checksum;
        world.snapshot_into(current)?;
        let diff = self.snapshot.diff(current);
        Ok((!same_checksum || !diff.is_empty()).then_some(Mismatch { diff, same_checksum }))
    }
}

/// Ticks a world, and after each tick rolls it back and runs the same ticks again.
///
/// If they come out differently, the error names the first tick, the entity, the type and the
/// field, and the systems that write that type. It compares the values themselves, so it also finds
/// those that the checksum cannot tell apart. It needs all state to be `Clone` and `Serialize`.
///
/// ```
/// # use clutch::prelude::*;
/// # let mut world = World::new();
/// let mut sync_test = SyncTest::new(7);
/// for _ in 0..100 {
///     sync_test.tick(&mut world, &TickInput::new())?;
/// }
/// # Ok::<(), clutch::Error>(())
/// ```
#[derive(Debug)]
pub struct SyncTest {
    distance: usize,
    /// The frames of consecutive ticks, oldest first.
    frames: VecDeque<Frame>,
    /// The world as it was last compared with a frame. It is kept for its memory.
    current: Snapshot,
}

impl SyncTest {
    /// A test that rolls back `distance` ticks, or as many as have been run.
    pub fn new(distance: usize) -> Self {
        Self { distance, frames: VecDeque::new(), current: Snapshot::default() }
    }

    /// Runs one tick as [`World::tick`] does, then the test. If the world was changed from outside
    /// since the last call, it rolls back no further than that change.
    ///
    /// After a desync the world is as the second run left it, at the end of the tick that differed.
    pub fn tick(&mut self, world: &mut World, input: &TickInput) -> Result<(), Error> {
        let mut deferred = None;
        world.core.apply_deferring(None, &mut deferred)?;
        let unchanged = match self.frames.back() {
            Some(frame) => frame.mismatch(world, &mut self.current)?.is_none(),
            None => false,
        };
        if !unchanged {
            self.frames.clear();
            self.record(world, &TickInput::new())?;
        }
        let outcome = advance(world, input)?;
        self.record(world, input)?;

        world.restore(&self.frames[0].snapshot)?;
        for frame in self.frames.iter().skip(1) {
            let tick = world.current_tick();
            // A failure of this tick was reported when it first ran. If it fails differently now, the
            // checksum shows that.
            let _outcome = advance(world, &frame.input)?;
            if let Some(mismatch) = frame.mismatch(world, &mut self.current)? {
                return Err(Desync { tick, details: explain(&mismatch, world) }.into());
            }
        }
        outcome.and(deferred.map_or(Ok(()), Err))
    }

    fn record(&mut self, world: &mut World, input: &TickInput) -> Result<(), Error> {
        let full = self.frames.len() > self.distance;
        let mut frame = self.frames.pop_front_if(|_| full).unwrap_or_default();
        world.snapshot_into(&mut frame.snapshot)?;
        self.frames.push_back(Frame { input: input.clone(), checksum: world.checksum()?, ..frame });
        Ok(())
    }
}

fn explain(Mismatch { diff, same_checksum }: &Mismatch, world: &World) -> String {
    let mut details = format!("the first run and the second differ:\n{diff:.10}");
    let mut suspects = |what: std::fmt::Arguments<'_>, systems: &[&str]| {
        if !systems.is_empty() {
            // Writing to a `String` cannot fail.
            let _ = write!(details, "\n{what}: `{}`", systems.join("`, `"));
        }
    };
    let mut explained = !diff.types().is_empty();
    for &(ty, name) in diff.types() {
        let writers = world.stages.writers(ty);
        explained &= !writers.is_empty();
        suspects(format_args!("systems that write {name}"), &writers);
    }
    if !explained {
        suspects(
            format_args!("systems that queue commands or have exclusive access"),
            &world.stages.queuers(),
        );
    }
    if *same_checksum {
        details.push_str(
            "\nboth runs have the same checksum, so peers would not notice this: add the option `by_name` to the \
             type that holds the value, as in `#[component(by_name)]`; the type of a `Local` can derive \
             `Resource` to take it",
        );
    }
    details
}
