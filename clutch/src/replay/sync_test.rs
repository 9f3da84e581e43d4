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

/// Ticks a world, and after each tick rolls it back and runs the same ticks again.
///
/// If they come out differently, the error names the first tick, the entity, the type and the
/// field, and the systems that write that type. It needs all state to be `Clone` and `Serialize`.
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
}

impl SyncTest {
    /// A test that rolls back `distance` ticks, or as many as have been run.
    pub fn new(distance: usize) -> Self {
        Self { distance, frames: VecDeque::new() }
    }

    /// Runs one tick as [`World::tick`] does, then the test. If the world was changed from outside
    /// since the last call, it rolls back no further than that change.
    ///
    /// After a desync the world is as the second run left it, at the end of the tick that differed.
    pub fn tick(&mut self, world: &mut World, input: &TickInput) -> Result<(), Error> {
        let mut deferred = None;
        world.core.apply_deferring(None, &mut deferred)?;
        let checksum = world.checksum()?;
        if self.frames.back().is_none_or(|frame| frame.checksum != checksum) {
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
            if world.checksum()? != frame.checksum {
                let diff = frame.snapshot.diff(&world.snapshot()?);
                return Err(Desync { tick, details: explain(&diff, world) }.into());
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

fn explain(diff: &Diff, world: &World) -> String {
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
    details
}
