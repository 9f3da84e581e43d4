//! Finds non-determinism on one machine, before it becomes a desync on two.

use std::collections::VecDeque;

use super::advance::advance;
use super::frame::Frame;
#[cfg(feature = "save")]
use super::through_saves::ThroughSaves;
use crate::error::{Desync, Error};
use crate::session::TickInput;
use crate::state::Snapshot;
use crate::world::World;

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
    #[cfg(feature = "save")]
    through_saves: Option<ThroughSaves>,
}

impl SyncTest {
    /// A test that rolls back `distance` ticks, or as many as have been run.
    pub fn new(distance: usize) -> Self {
        Self {
            distance,
            frames: VecDeque::new(),
            current: Snapshot::default(),
            #[cfg(feature = "save")]
            through_saves: None,
        }
    }

    /// Also tests what a late joiner would see. Before each tick it saves the world, loads that into one
    /// from `new_world`, and runs that one alongside for as many ticks as it rolls back, or for one.
    ///
    /// This finds state that `Clone` keeps and serde drops, such as a skipped field or the free list of a
    /// slab, and the error names its type. `new_world` must give the same [`Setup`](crate::Setup). Only
    /// generic types need to be registered there.
    ///
    /// ```
    /// # use clutch::prelude::*;
    /// # #[system] fn play() {}
    /// fn new_world() -> Result<World, clutch::Error> {
    ///     let mut world = World::new();
    ///     world.add_schedule(Schedule::new(Update, play))?;
    ///     Ok(world)
    /// }
    ///
    /// let (mut world, mut sync_test) = (new_world()?, SyncTest::new(7).through_saves(new_world));
    /// for _ in 0..100 {
    ///     sync_test.tick(&mut world, &TickInput::new())?;
    /// }
    /// # Ok::<(), clutch::Error>(())
    /// ```
    #[cfg(feature = "save")]
    #[must_use]
    pub fn through_saves(
        self,
        new_world: impl FnMut() -> Result<World, Error> + Send + Sync + 'static,
    ) -> Self {
        Self { through_saves: Some(ThroughSaves::new(Box::new(new_world), self.distance.max(1))), ..self }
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
        #[cfg(feature = "save")]
        if let Some((through_saves, frame)) = self.through_saves.as_mut().zip(self.frames.back()) {
            through_saves.join(world, frame, unchanged)?;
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
                return Err(Desync {
                    tick,
                    details: mismatch.explain("the first run and the second differ", world),
                }
                .into());
            }
        }
        #[cfg(feature = "save")]
        if let Some((through_saves, frame)) = self.through_saves.as_mut().zip(self.frames.back()) {
            through_saves.follow(frame)?;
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
