//! The sessions that have joined the simulation.

use crate::session_id::SessionId;

/// Every list is sorted.
#[derive(Clone, Default)]
pub(crate) struct Roster {
    pub(crate) members: Vec<SessionId>,
    /// Above the generation of every session that has ever joined.
    pub(crate) generations: u64,
    /// Empty outside a tick.
    pub(crate) joined: Vec<SessionId>,
    /// Empty outside a tick.
    pub(crate) left: Vec<SessionId>,
}

impl Roster {
    #[inline]
    pub(crate) fn contains(&self, session: SessionId) -> bool {
        self.members.binary_search(&session).is_ok()
    }

    /// Takes in the `joins` that are new, and notes the `leaves` of members.
    pub(crate) fn begin_tick(&mut self, joins: &[SessionId], leaves: &[SessionId]) {
        fn fill(list: &mut Vec<SessionId>, from: &[SessionId], members: &[SessionId], member: bool) {
            list.clear();
            list.extend(from.iter().filter(|session| members.binary_search(session).is_ok() == member));
            list.sort_unstable();
            list.dedup();
        }

        fill(&mut self.joined, joins, &self.members, false);
        if let Some(newest) = self.joined.iter().map(|session| session.generation()).max() {
            self.generations = self.generations.max(u64::from(newest) + 1);
            self.members.extend(&self.joined);
            self.members.sort_unstable();
        }
        fill(&mut self.left, leaves, &self.members, true);
    }

    pub(crate) fn end_tick(&mut self) {
        if !self.left.is_empty() {
            self.members.retain(|session| self.left.binary_search(session).is_err());
        }
        self.joined.clear();
        self.left.clear();
    }

    /// Becomes a copy of `other` as it is between ticks, reusing memory.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.members.clone_from(&other.members);
        self.generations = other.generations;
        self.joined.clear();
        self.left.clear();
    }
}
