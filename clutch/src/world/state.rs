//! Checksums, snapshots and saves.

use super::World;
use crate::error::Error;
use crate::state::Snapshot;
#[cfg(feature = "save")]
use crate::state::save::Loaded;

/// # State
///
/// Every type in the world is state unless it is marked `transient`, and nothing is left out
/// silently: a value whose type lacks the trait that one of these needs is an error that names it,
/// and so are commands that have not been applied.
impl World {
    /// Answers "will this world have the same future?", with no registration. It needs `Serialize`.
    ///
    /// It covers every component, resource and `Local`, what simulation systems have yet to read,
    /// the hierarchy, the sessions, the tick, query order and the handle allocator. Hash maps and
    /// sets fold the same in any order, and every NaN alike. It is the same on every platform and in
    /// every release, and it skips the blocks of rows that were not written since the last call.
    pub fn checksum(&mut self) -> Result<u64, Error> {
        Ok(self.keeper.checksum(&mut self.core)?)
    }

    /// Copies all that [`checksum`](Self::checksum) covers. It needs `Clone`.
    ///
    /// It shares with the world's latest snapshot what has not been written since.
    pub fn snapshot(&mut self) -> Result<Snapshot, Error> {
        let mut snapshot = Snapshot::default();
        self.snapshot_into(&mut snapshot)?;
        Ok(snapshot)
    }

    /// Like [`snapshot`](Self::snapshot), reusing the memory of an earlier one.
    pub fn snapshot_into(&mut self, snapshot: &mut Snapshot) -> Result<(), Error> {
        Ok(self.keeper.snapshot(&mut self.core, snapshot)?)
    }

    /// Returns to a snapshot of this world, or of another with the same simulation systems.
    ///
    /// No hook fires, and simulation systems see no change. Transient resources stay, as do the
    /// transient components of entities that are alive on both sides. Transient systems may see
    /// changes and events again, but miss none. If a `Clone` panics, the world is unchanged.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        Ok(self.keeper.restore(&mut self.core, snapshot)?)
    }

    /// Restores a snapshot and calls `run`, which is to run the ticks since then again. Unlike
    /// [`restore`](Self::restore), it lets the entities that those ticks spawn again keep their transient
    /// components, so a bullet does not lose its sprite in each rollback.
    ///
    /// An entity keeps them if its handle is alive when `run` ends and, where it was born after the
    /// snapshot, it has the same simulation component types as before. The others lose them, and
    /// [`Removed`](crate::Removed) tells. A value that is inserted meanwhile wins over the old one.
    /// Transient systems do not run meanwhile. All this holds after an error or a panic too.
    ///
    /// ```
    /// # use clutch::prelude::*;
    /// #[derive(Component)]
    /// #[component(transient)]
    /// struct Sprite(u32);
    ///
    /// #[system]
    /// fn fire(commands: Commands) {
    ///     commands.spawn("bullet");
    /// }
    ///
    /// let (mut world, input) = (World::new(), TickInput::new());
    /// world.add_schedule(Schedule::new(Update, fire))?;
    /// let before = world.snapshot()?;
    /// world.tick(&input)?;
    /// let bullet = world.query::<Entity>().single()?;
    /// world.insert(bullet, Sprite(7))?;
    ///
    /// world.resimulate(&before, |world| world.tick(&input))?;
    /// assert_eq!(world.get::<Sprite>(bullet)?.0, 7);
    /// # Ok::<(), clutch::Error>(())
    /// ```
    pub fn resimulate<T>(
        &mut self,
        snapshot: &Snapshot,
        run: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let resimulation = Resimulation::begin(self);
        resimulation.world.restore(snapshot)?;
        run(resimulation.world)
    }

    /// Writes the state as a versioned, checksummed file. It needs `Serialize`.
    ///
    /// Each value whose type can be deserialized is read back first. If one would fail to load, the
    /// error names its type, and nothing is written.
    ///
    /// ```
    /// # use clutch::prelude::*;
    /// #[derive(Component, serde::Serialize, serde::Deserialize)]
    /// struct Gold(u32);
    ///
    /// let (mut world, mut file) = (World::new(), Vec::new());
    /// let chest = world.spawn(Gold(50));
    /// world.save(&mut file)?;
    ///
    /// let mut later = World::new();
    /// later.register_component::<Gold>();
    /// assert!(later.load(&file[..])?.exact());
    /// assert_eq!(later.get::<Gold>(chest)?.0, 50);
    /// # Ok::<(), clutch::Error>(())
    /// ```
    #[cfg(feature = "save")]
    pub fn save(&mut self, writer: impl std::io::Write) -> Result<(), Error> {
        self.keeper.save(&mut self.core, &mut { writer })
    }

    /// Replaces the state with that of a save, or changes nothing. It needs `DeserializeOwned`, and
    /// is otherwise like [`restore`](Self::restore).
    ///
    /// Types match by stable name, among those that the world has met, that its systems name, or
    /// that were registered. Fields migrate by serde's attributes. Systems match by stage, name and
    /// occurrence, and new ones start fresh. What has no match is dropped and listed in the result.
    #[cfg(feature = "save")]
    pub fn load(&mut self, reader: impl std::io::Read) -> Result<Loaded, Error> {
        self.keeper.load(&mut self.core, &mut { reader })
    }

    /// Loads a save that the same build wrote, as when a player joins late or a match changes servers.
    /// It implies [`register_all`](Self::register_all).
    ///
    /// If something would be dropped, the [`Setup`](crate::Setup) differs or the checksum comes out
    /// otherwise, the error names the type or system, and nothing has changed. To be sure of that, it
    /// first loads the save beside the world, so it takes about twice as long as [`load`](Self::load).
    ///
    /// It cannot see what serde never wrote, such as a skipped field. Test for that with
    /// [`SyncTest::through_saves`](crate::SyncTest::through_saves).
    ///
    /// ```standalone_crate
    /// # use clutch::prelude::*;
    /// #[derive(Component, serde::Serialize, serde::Deserialize)]
    /// struct Gold(u32);
    ///
    /// let (mut server, mut joiner, mut bytes) = (World::new(), World::new(), Vec::new());
    /// server.spawn(Gold(50));
    /// server.save(&mut bytes)?;
    ///
    /// joiner.load_exact(&bytes[..])?;
    /// assert_eq!(joiner.checksum()?, server.checksum()?);
    /// # Ok::<(), clutch::Error>(())
    /// ```
    #[cfg(feature = "save")]
    pub fn load_exact(&mut self, reader: impl std::io::Read) -> Result<(), Error> {
        self.keeper.load_exact(&mut self.core, &mut { reader })
    }
}

/// Settles the transient components when it is dropped, unless it lies within another.
struct Resimulation<'a> {
    world: &'a mut World,
    nested: bool,
}

impl<'a> Resimulation<'a> {
    fn begin(world: &'a mut World) -> Self {
        let nested = std::mem::replace(&mut world.core.store.resimulating, true);
        Self { world, nested }
    }
}

impl Drop for Resimulation<'_> {
    fn drop(&mut self) {
        if !self.nested {
            self.world.keeper.settle(&mut self.world.core.store);
        }
    }
}
