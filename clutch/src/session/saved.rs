//! A tick's input with its values encoded, as a tape holds it and a network carries it.

use serde::{Deserialize, Serialize};

use super::codec::EncodedCommands;
use super::encoded::{EncodedBatch, input_named};
use super::input::TickInput;
use crate::component::TypeInfo;
use crate::error::StateError;
use crate::session_id::SessionId;
use crate::store::Store;

/// `[joins, leaves, batches]`, with each batch after the stable name of its type.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedInput<'a>(
    pub(super) Vec<SessionId>,
    pub(super) Vec<SessionId>,
    #[serde(borrow)] pub(super) Vec<(String, EncodedCommands<'a>)>,
);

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
    ) -> Result<SavedInput<'static>, StateError> {
        let mut batches = Vec::new();
        for batch in self.batches.iter().filter(|batch| batch.len() > 0) {
            batches.push((name_of(batch.ty()), Some(batch.ty()), batch.encode()?));
        }
        for encoded in self.encoded.iter().filter(|encoded| !encoded.commands.is_empty()) {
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
        Ok(SavedInput(self.joins.clone(), self.leaves.clone(), batches.collect()))
    }
}

impl SavedInput<'_> {
    /// Whether its types, and the sessions of each, are in order.
    pub(crate) fn is_ordered(&self) -> bool {
        self.2.is_sorted_by(|a, b| a.0 < b.0)
            && self.2.iter().all(|(_, commands)| commands.is_sorted_by_key(|command| command.0))
    }

    /// Refuses a batch whose name two of the store's types share.
    pub(super) fn check_names(&self, store: &Store) -> Result<(), StateError> {
        self.2.iter().try_for_each(|(name, _)| input_named(store, name).map(drop))
    }

    pub(crate) fn into_input(self) -> TickInput {
        let mut input = TickInput { joins: self.0, leaves: self.1, ..TickInput::new() };
        for (name, saved) in self.2 {
            let (mut commands, mut sessions) = (Vec::new(), Vec::new());
            for (session, seq, client_tick, value) in saved {
                let count = input.counts.entry(session).or_default();
                *count = seq.saturating_add(1).max(*count);
                sessions.push(session);
                commands.push((session, seq, client_tick, value.into_owned()));
            }
            sessions.dedup();
            input.encoded.push(EncodedBatch::new(name, commands, sessions));
        }
        input
    }
}
