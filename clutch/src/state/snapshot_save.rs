//! Saving a snapshot, which needs no world.

use std::io::Write;

use super::keeper::Keeper;
use super::snapshot::Snapshot;
use crate::error::Error;

impl Snapshot {
    /// Writes the bytes that [`World::save`](crate::World::save) would have written when this was taken.
    ///
    /// So a game can pay for a snapshot, and leave the saving to another thread. That thread makes a copy
    /// of the state while it works.
    ///
    /// ```
    /// # use clutch::prelude::*;
    /// let mut world = World::new();
    /// world.spawn(String::from("chest"));
    ///
    /// let snapshot = world.snapshot()?;
    /// let saving = std::thread::spawn(move || {
    ///     let mut file = Vec::new();
    ///     snapshot.save(&mut file).map(|()| file)
    /// });
    /// world.tick(&TickInput::new())?;
    ///
    /// let file = saving.join().unwrap()?;
    /// assert!(world.load(&file[..])?.exact());
    /// assert_eq!(world.current_tick(), 0);
    /// # Ok::<(), clutch::Error>(())
    /// ```
    pub fn save(&self, writer: impl Write) -> Result<(), Error> {
        Keeper::save_snapshot(self, &mut { writer })
    }
}
