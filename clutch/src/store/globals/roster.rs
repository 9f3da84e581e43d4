//! The sessions that have joined the simulation.

use crate::session_id::SessionId;
use crate::store::lists::VersionedVec;

/// Every list is sorted.
#[derive(Default)]
pub(crate) struct Roster {
    pub(crate) members: VersionedVec<SessionId>,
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
        self.members.items().binary_search(&session).is_ok()
    }

    /// Takes in the `joins` that are new, and notes the `leaves` of members.
    pub(crate) fn begin_tick(&mut self, joins: &[SessionId], leaves: &[SessionId]) {
        fn fill(list: &mut Vec<SessionId>, from: &[SessionId], members: &[SessionId], member: bool) {
            list.clear();
            list.extend(from.iter().filter(|session| members.binary_search(session).is_ok() == member));
            list.sort_unstable();
            list.dedup();
        }

        fill(&mut self.joined, joins, self.members.items(), false);
        if let Some(newest) = self.joined.iter().map(|session| session.generation()).max() {
            self.generations = self.generations.max(u64::from(newest) + 1);
            let from = self.members.items().partition_point(|&member| member < self.joined[0]);
            self.members.extend(&self.joined);
            // This sort sees that there are two sorted runs, and only merges them.
            self.members.edit_from(from)[from..].sort();
        }
        fill(&mut self.left, leaves, self.members.items(), true);
    }

    pub(crate) fn end_tick(&mut self) {
        if let Some(&first) = self.left.first() {
            let from = self.members.items().partition_point(|&member| member < first);
            let left = self
                .members
                .edit_from(from)
                .extract_if(from.., |member| self.left.binary_search(member).is_ok());
            left.for_each(drop);
        }
        self.joined.clear();
        self.left.clear();
    }
}
