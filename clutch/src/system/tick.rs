//! The parameters that describe the current tick.

use std::fmt;

use crate::session_id::SessionId;
use crate::store::Roster;

/// A system parameter: the number of the current tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tick(u64);

impl Tick {
    #[inline]
    pub(super) fn new(number: u64) -> Self {
        Self(number)
    }

    /// The number, which is 0 during the first tick. Between ticks it is that of the next.
    #[inline]
    pub fn get(self) -> u64 {
        self.0
    }
}

/// A system parameter: the sessions that are in the simulation. Each list is in the order of ids.
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Component)] struct Pilot(SessionId);
/// #[system]
/// fn welcome(sessions: Sessions, commands: Commands) {
///     for session in sessions.joined() {
///         commands.spawn(Pilot(session));
///     }
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Sessions<'w>(&'w Roster);

impl<'w> Sessions<'w> {
    #[inline]
    pub(super) fn new(roster: &'w Roster) -> Self {
        Self(roster)
    }

    /// Those that joined at the start of this tick.
    pub fn joined(&self) -> impl ExactSizeIterator<Item = SessionId> + Clone + use<'w> {
        self.0.joined.iter().copied()
    }

    /// Those that leave at the end of this tick.
    pub fn left(&self) -> impl ExactSizeIterator<Item = SessionId> + Clone + use<'w> {
        self.0.left.iter().copied()
    }

    /// All of them, those that join or leave in this tick included.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = SessionId> + Clone + use<'w> {
        self.0.members.items().iter().copied()
    }

    /// Whether `session` is one of them.
    pub fn contains(&self, session: SessionId) -> bool {
        self.0.contains(session)
    }
}

impl fmt::Debug for Sessions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
