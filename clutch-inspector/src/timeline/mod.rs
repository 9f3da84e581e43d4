//! A tape, with a world that can be at any of its ticks.

mod blame;
mod snapshots;

use std::fmt;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

pub use blame::Blame;
pub(crate) use blame::Change;
use blame::Witness;
use clutch::dynamic::{Contents, trace_next_tick};
use clutch::{Desync, Entity, Error, Loaded, Tape, World};
use parking_lot::Mutex;
use snapshots::{STRIDE, Snapshots};

use crate::value::{Field, Owner, Window};

/// Is told of each tick before it is replayed. Its error stops the work.
pub(crate) type Progress = Box<dyn FnMut(u64) -> Result<(), Error> + Send>;

/// Moves back and forth through a [`Tape`], and finds out who changed what.
///
/// ```
/// use clutch::prelude::*;
/// use clutch_inspector::Timeline;
///
/// #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
/// struct Health(u32);
///
/// #[system]
/// fn poison(tick: Tick, mut units: Query<&mut Health>) {
///     units.for_each(|health| health.0 -= u32::from(tick.get() == 4));
/// }
///
/// fn new_setup() -> Result<World, clutch::Error> {
///     let mut world = World::new();
///     world.add_schedule(Schedule::new(Update, poison))?;
///     Ok(world)
/// }
///
/// let mut world = new_setup()?;
/// let goblin = world.spawn(Health(9));
/// let mut recorder = Recorder::new(Vec::new(), &mut world)?;
/// (0..10).try_for_each(|_| recorder.tick(&mut world, &TickInput::new()))?;
///
/// let mut timeline = Timeline::new(Tape::read(&recorder.finish()?[..])?, new_setup)?;
/// let write = timeline.blame(goblin, "Health.0", 10)?.unwrap();
/// assert_eq!((write.tick, write.system, write.before, write.after), (4, "poison", 9.into(), 8.into()));
/// assert_eq!(timeline.seek(4)?.get::<Health>(goblin)?.0, 9);
/// # Ok::<(), clutch::Error>(())
/// ```
///
/// Each tick is checked against the tape when it is first replayed. Whatever needs a later state than the first one
/// that differs gives that [`Desync`]. It keeps from 8 to 128 snapshots: as many as have 256 MiB of tables.
pub struct Timeline {
    tape: Tape,
    world: World,
    /// Whether the world is the tape's, at its `current_tick()`. It is not after a desync or a panic.
    is_on_tape: bool,
    snapshots: Snapshots,
    /// How the start has loaded.
    pub(crate) loaded: Loaded,
    /// The first tick that has not been checked, and how it differs if it does.
    pub(crate) verified: u64,
    pub(crate) desync: Option<Desync>,
    pub(crate) progress: Option<Progress>,
}

impl Timeline {
    /// `new_setup` makes a world with the game's systems and no game in it. It needs no registered types, unless they
    /// are generic: see [`World::register_all`].
    pub fn new(tape: Tape, new_setup: impl Fn() -> Result<World, Error>) -> Result<Self, Error> {
        let mut world = new_setup()?;
        world.register_all();
        let loaded = tape.rewind(&mut world)?;
        let (snapshots, verified) = (Snapshots::new(world.snapshot()?, tape.ticks()), tape.ticks().start);
        Ok(Self { tape, world, is_on_tape: true, snapshots, loaded, verified, desync: None, progress: None })
    }

    /// The tape that it was made from.
    pub fn tape(&self) -> &Tape {
        &self.tape
    }

    /// Gives the world at which [`current_tick`](World::current_tick) is `tick`, which is before that tick has run.
    /// That is from the start of [the tape's ticks](Tape::ticks) to their end, both included.
    pub fn seek(&mut self, tick: u64) -> Result<&World, Error> {
        self.seek_mut(tick).map(|world| &*world)
    }

    /// The caller must leave the state as it is.
    pub(crate) fn seek_mut(&mut self, tick: u64) -> Result<&mut World, Error> {
        self.check(tick)?;
        // A jump lays the snapshots for the steps back that may follow.
        if std::mem::replace(&mut self.snapshots.focus, tick).abs_diff(tick) > STRIDE
            && let Some(gap) = self.snapshots.first_gap()
        {
            self.go_before(gap)?;
            self.run(self.world.current_tick()..tick)?;
        }
        self.go_to(tick).map(|()| &mut self.world)
    }

    /// The last change to a part of a component, in a tick below `tick`. It goes by the encoded value, so a write of
    /// the same value is none, and neither is the tape's starting state. Gaining or losing the part is one.
    ///
    /// `path` is as a [`Diff`](clutch::Diff) prints it: `Health`, `Health.0` or `Bag.items[3].name`. It is an error if
    /// there is no such type, or if the entity's value has never had such a field.
    pub fn blame(&mut self, entity: Entity, path: &str, tick: u64) -> Result<Option<Blame>, Error> {
        self.blame_of(Owner::Entity(entity), path, tick)
    }

    /// Like [`blame`](Self::blame), for a part of a resource.
    pub fn blame_resource(&mut self, path: &str, tick: u64) -> Result<Option<Blame>, Error> {
        self.blame_of(Owner::World, path, tick)
    }

    /// Like [`blame`](Self::blame), for a part of the value of an edge. `path` starts with the relation's name.
    pub fn blame_relation(
        &mut self,
        source: Entity,
        target: Entity,
        path: &str,
        tick: u64,
    ) -> Result<Option<Blame>, Error> {
        self.blame_of(Owner::Edge(source, target), path, tick)
    }

    fn blame_of(&mut self, owner: Owner, path: &str, tick: u64) -> Result<Option<Blame>, Error> {
        let field = Field::new(owner, path, &self.world)?;
        Ok(self.last_change(&field, tick)?.map(Blame::from))
    }

    /// Replays the stretches between snapshots, latest first, until one has a change.
    pub(crate) fn last_change(&mut self, field: &Field, tick: u64) -> Result<Option<Change>, Error> {
        if field.path.ty.is_transient() {
            return Err(Error::other(format!(
                "`{}` is transient, so a tape has no history of it",
                field.path.text
            )));
        }
        field.read(Contents::of(self.seek(tick)?), Window::piece(0))?;
        let mut end = tick;
        while end > self.tape.ticks().start {
            self.restore_before(end)?;
            let start = self.world.current_tick();
            let witness = Arc::new(Mutex::new(Witness::new(field.clone(), Contents::of(&self.world))?));
            for tick in start..end {
                let witness = Arc::clone(&witness);
                self.step(|world| {
                    trace_next_tick(world, move |step, contents| witness.lock().look(tick, step, contents))
                })?;
            }
            if let Some(change) = witness.lock().last_change()? {
                return Ok(Some(change));
            }
            end = start;
        }
        field.path.verdict().map(|()| None)
    }

    /// The least `current_tick()` at which `test` holds. It tries every tick in turn, from the tape's starting state.
    pub fn first_tick(&mut self, mut test: impl FnMut(&World) -> bool) -> Result<Option<u64>, Error> {
        self.scan(|world| {
            Ok(if test(world) { ControlFlow::Break(world.current_tick()) } else { ControlFlow::Continue(()) })
        })
    }

    /// Shows `visit` every state in turn, until it has found something.
    pub(crate) fn scan<T>(
        &mut self,
        mut visit: impl FnMut(&World) -> Result<ControlFlow<T>, Error>,
    ) -> Result<Option<T>, Error> {
        for tick in self.tape.ticks().start..=self.tape.ticks().end {
            self.check(tick).and_then(|()| self.go_to(tick))?;
            if let ControlFlow::Break(found) = visit(&self.world)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The world, at whichever tick it is. It is for looking up types.
    pub(crate) fn world(&self) -> &World {
        &self.world
    }

    pub(crate) fn is_checked(&self) -> bool {
        self.desync.is_some() || self.verified == self.tape.ticks().end
    }

    /// Replays one tick on the way to the first that has not been checked.
    pub(crate) fn check_on(&mut self) -> Result<(), Error> {
        self.go_before(self.verified + 1).and_then(|()| self.step(|_| {}))
    }

    /// Replays one tick, after `prepare` has had the world.
    pub(crate) fn replay(&mut self, tick: u64, prepare: impl FnOnce(&mut World)) -> Result<(), Error> {
        self.check(tick.saturating_add(1))?;
        self.seek(tick)?;
        self.step(prepare)
    }

    fn check(&self, tick: u64) -> Result<(), Error> {
        let Range { start, end } = self.tape.ticks();
        match &self.desync {
            _ if !(start..=end).contains(&tick) => {
                Err(Error::other(format!("the tape has no tick {tick}; it goes from {start} to {end}")))
            }
            Some(desync) if tick > self.verified => Err(desync.clone().into()),
            _ => Ok(()),
        }
    }

    /// It arrives by running the tick before, so that what is transient is of that tick too.
    fn go_to(&mut self, tick: u64) -> Result<(), Error> {
        if !self.is_on_tape || self.world.current_tick() != tick {
            self.go_before(tick)?;
        }
        self.run(self.world.current_tick()..tick)
    }

    /// Brings the world to the latest state before `tick` that needs no replay.
    fn go_before(&mut self, tick: u64) -> Result<(), Error> {
        match self.is_on_tape
            && (self.snapshots.before(tick).tick()..tick).contains(&self.world.current_tick())
        {
            true => Ok(()),
            false => self.restore_before(tick),
        }
    }

    fn restore_before(&mut self, tick: u64) -> Result<(), Error> {
        self.world.restore(self.snapshots.before(tick)).map(|()| self.is_on_tape = true)
    }

    fn run(&mut self, mut ticks: Range<u64>) -> Result<(), Error> {
        ticks.try_for_each(|_| self.step(|_| {}))
    }

    fn step(&mut self, prepare: impl FnOnce(&mut World)) -> Result<(), Error> {
        let tick = self.world.current_tick();
        self.progress.iter_mut().try_for_each(|progress| progress(tick))?;
        prepare(&mut self.world);
        self.is_on_tape = false;
        if tick < self.verified {
            // If it fails, it did so when it was recorded too.
            let outcome = self.world.tick(&self.tape.input(tick)?);
            outcome.or_else(|error| if self.world.current_tick() > tick { Ok(()) } else { Err(error) })?;
        } else {
            self.tape.step(&mut self.world, &self.loaded).inspect_err(|error| {
                if let Error::Desync(desync) = error {
                    self.desync = Some(desync.clone());
                }
            })?;
            self.verified = tick + 1;
        }
        self.is_on_tape = true;
        self.snapshots.offer(&mut self.world)
    }
}

impl fmt::Debug for Timeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Timeline")
            .field("ticks", &self.tape.ticks())
            .field("verified", &self.verified)
            .field("snapshots", &self.snapshots.len())
            .finish_non_exhaustive()
    }
}
