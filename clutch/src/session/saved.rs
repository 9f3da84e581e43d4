//! A tick's input with its values encoded, as a tape holds it and a network carries it.

use super::codec::EncodedCommands;
use super::encoded::{EncodedBatch, input_named};
use super::input::TickInput;
use crate::component::TypeInfo;
use crate::error::StateError;
use crate::session_id::SessionId;
use crate::store::Store;

pub(crate) struct SavedInput {
    pub(super) joins: Vec<SessionId>,
    pub(super) leaves: Vec<SessionId>,
    /// Each after the stable name of its type, sorted by those.
    pub(super) batches: Vec<(String, EncodedCommands)>,
}

impl TickInput {
    /// Refuses recorded commands that the store's type of that name cannot read. Those of a type
    /// that it does not know reach no system, and are left alone.
    pub(crate) fn check_encoded(&self, store: &Store) -> Result<(), StateError> {
        let mut unchecked = self.encoded.iter().filter(|encoded| encoded.ty.is_none());
        unchecked.try_for_each(|encoded| encoded.checked_type(store).map(drop))
    }

    pub(crate) fn to_saved(
        &self,
        name_of: impl Fn(&TypeInfo) -> &'static str,
    ) -> Result<SavedInput, StateError> {
        let mut batches = Vec::new();
        for batch in self.batches.iter().filter(|batch| batch.len() > 0) {
            batches.push((name_of(batch.ty()), Some(batch.ty()), batch.encode()?));
        }
        for encoded in self.encoded.iter().filter(|encoded| !encoded.commands.senders.is_empty()) {
            batches.push((
                encoded.ty.map_or(&*encoded.name, |ty| name_of(ty)),
                encoded.ty,
                encoded.commands.clone(),
            ));
        }
        batches.sort_by_key(|&(name, ..)| name);
        for [(a_name, a, _), (b_name, b, _)] in batches.array_windows() {
            // The batches that have no type came from one list, in which no name is repeated.
            if let Some(ty) = a.or(*b).filter(|_| a_name == b_name) {
                let types = [a, b].map(|ty| ty.map_or("an encoded command", TypeInfo::type_name));
                return Err(StateError::SharedName { name: name_of(ty), types });
            }
        }
        let batches = batches.into_iter().map(|(name, _, commands)| (name.to_owned(), commands));
        Ok(SavedInput { joins: self.joins.clone(), leaves: self.leaves.clone(), batches: batches.collect() })
    }
}

impl SavedInput {
    /// Refuses a batch whose name two of the store's types share.
    pub(super) fn check_names(&self, store: &Store) -> Result<(), StateError> {
        self.batches.iter().try_for_each(|(name, _)| input_named(store, name).map(drop))
    }

    pub(crate) fn into_input(self) -> TickInput {
        let mut input = TickInput { joins: self.joins, leaves: self.leaves, ..TickInput::new() };
        for (name, commands) in self.batches {
            let mut sessions = Vec::new();
            for &(session, seq, _) in &commands.senders {
                let count = input.counts.entry(session).or_default();
                *count = seq.saturating_add(1).max(*count);
                sessions.push(session);
            }
            sessions.dedup();
            input.encoded.push(EncodedBatch::new(name, commands, sessions));
        }
        input
    }
}
