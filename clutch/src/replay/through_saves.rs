//! The part of the sync test that plays late joiners: worlds that start from a save and must keep up.

use std::collections::VecDeque;
use std::fmt;

use parking_lot::Mutex;

use super::advance::advance;
use super::frame::{Frame, Mismatch};
use crate::error::{Desync, Error, StateError};
use crate::session::TickInput;
use crate::state::{Snapshot, reloading};
use crate::world::World;

type NewWorld = Box<dyn FnMut() -> Result<World, Error> + Send + Sync>;
type Advance = fn(&mut World, &TickInput) -> Result<Result<(), Error>, Error>;

pub(super) struct ThroughSaves {
    new_world: NewWorld,
    /// How many ticks each joiner runs.
    lifetime: usize,
    /// Oldest first. The lock is never taken; it keeps the test `Sync`, which a world is not.
    joiners: Mutex<VecDeque<Joiner>>,
}

struct Joiner {
    world: World,
    /// The tested world at the time of the save.
    origin: Snapshot,
    /// The inputs of the ticks since then.
    inputs: Vec<TickInput>,
    /// The joiner as it was last compared with a frame.
    current: Snapshot,
}

impl ThroughSaves {
    pub(super) fn new(new_world: NewWorld, lifetime: usize) -> Self {
        Self { new_world, lifetime, joiners: Mutex::default() }
    }

    /// Starts a joiner from a save of `world`, which is at `frame`. Unless the world is `unchanged`
    /// since its last tick, the earlier joiners cannot follow it any further.
    pub(super) fn join(&mut self, world: &mut World, frame: &Frame, unchanged: bool) -> Result<(), Error> {
        let (joiners, tick) = (self.joiners.get_mut(), world.current_tick());
        // A joiner that has run no tick is left over from a call whose tick was refused.
        joiners.retain(|joiner| {
            let ticks = joiner.inputs.len();
            unchanged && (1..self.lifetime).contains(&ticks) && joiner.world.current_tick() == tick
        });
        let (mut save, mut fresh) = (Vec::new(), fresh_world(&mut self.new_world)?);
        if let Some(difference) =
            world.setup().difference_between(&fresh.setup(), ["the tested world", "the new one"])
        {
            return Err(StateError::Inexact(format!("{difference}; set both up with one function")).into());
        }
        world.save(&mut save)?;
        fresh.register_all();
        let (loaded, mut current) = (fresh.load(&save[..])?, Snapshot::default());
        if !loaded.dropped().is_empty() {
            return Err(StateError::dropping(loaded.dropped()).into());
        }
        if let Some(mismatch) = frame.mismatch(&mut fresh, &mut current)? {
            let details = mismatch.describe("before the tick, the world and a load of its save differ");
            return Err(Desync { tick, details }.into());
        }
        joiners.push_back(Joiner {
            world: fresh,
            origin: frame.snapshot.clone(),
            inputs: Vec::new(),
            current,
        });
        Ok(())
    }

    /// Has each joiner run the tick that led to `frame`. The youngest goes first, as the shortest way to a fault.
    pub(super) fn follow(&mut self, frame: &Frame) -> Result<(), Error> {
        let mut joiners = std::mem::take(self.joiners.get_mut());
        for joiner in joiners.iter_mut().rev() {
            let tick = joiner.world.current_tick();
            joiner.inputs.push(frame.input.clone());
            // If the tick fails here and did not fail in the tested world, the states show that.
            let _outcome = advance_as_sent(&mut joiner.world, &frame.input)?;
            if let Some(mismatch) = frame.mismatch(&mut joiner.world, &mut joiner.current)? {
                return Err(Desync { tick, details: self.explain(joiner, frame, &mismatch)? }.into());
            }
        }
        *self.joiners.get_mut() = joiners;
        Ok(())
    }

    /// Finds the types to blame. It runs the joiner's ticks once for each type, from a copy of the tested
    /// world in which only that type has gone through serde.
    fn explain(&mut self, joiner: &Joiner, frame: &Frame, mismatch: &Mismatch) -> Result<String, Error> {
        let mut trial = fresh_world(&mut self.new_world)?;
        let differs = |world: &mut World, advance: Advance| {
            joiner.inputs.iter().try_for_each(|input| advance(world, input).map(drop))?;
            Ok::<_, Error>(frame.mismatch(world, &mut Snapshot::default())?.is_some())
        };
        let heading =
            format!("the world and one that loaded its save of tick {} differ", joiner.origin.tick());
        trial.restore(&joiner.origin)?;
        let types = reloading::types(&trial.core.store);
        if differs(&mut trial, advance)? {
            let details = mismatch.explain(&heading, &trial);
            return Ok(details
                + "\nso does a new world that restores a snapshot, so the cause lies outside the state");
        }
        let mut details = mismatch.describe(&heading);
        trial.restore(&joiner.origin)?;
        if differs(&mut trial, advance_as_sent)? {
            details += "\na client command behaves differently once it is sent; make its `Serialize` and \
                        `Deserialize` keep all that it holds";
        }
        for (ty, subject) in types {
            trial.restore(&joiner.origin)?;
            reloading::reload(&mut trial.core.store, ty)?;
            if differs(&mut trial, advance)? {
                details += &format!(
                    "\n{subject} behaves differently once it is loaded; make its `Serialize` and `Deserialize` \
                     keep all that its `Clone` does"
                );
            }
        }
        Ok(details)
    }
}

/// The world's state is about to be replaced, so whatever its set-up has queued is dropped.
fn fresh_world(new_world: &mut NewWorld) -> Result<World, Error> {
    let mut world = new_world()?;
    world.core.discard_waiting();
    Ok(world)
}

/// Runs an input as it would arrive over a network. One that cannot be sent is run as it is.
fn advance_as_sent(world: &mut World, input: &TickInput) -> Result<Result<(), Error>, Error> {
    let mut bytes = Vec::new();
    let received = world.encode_input(input, &mut bytes).and_then(|()| world.decode_input(&bytes));
    advance(world, received.as_ref().unwrap_or(input))
}

impl fmt::Debug for ThroughSaves {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ThroughSaves").field("lifetime", &self.lifetime).finish_non_exhaustive()
    }
}
