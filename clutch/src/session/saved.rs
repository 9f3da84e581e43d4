//! A tick's input as a tape holds it.

use serde::{Deserialize, Serialize};

use super::codec::{self, EncodedCommands};
use super::encoded::EncodedBatch;
use super::input::TickInput;
use crate::component::TypeInfo;
use crate::error::StateError;
use crate::session_id::SessionId;
use crate::store::Store;

/// `[joins, leaves, batches]`, with each batch after the stable name of its type.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedInput<'a>(
    Vec<SessionId>,
    Vec<SessionId>,
    #[serde(borrow)] Vec<(String, EncodedCommands<'a>)>,
);

impl TickInput {
    /// Refuses recorded commands that the store's type of that name cannot read. Those of a type
    /// that it does not know reach no system, and are left alone.
    pub(crate) fn check_encoded(&self, store: &Store) -> Result<(), StateError> {
        for encoded in &self.encoded {
            let mut types = store.inputs.iter().filter(|ty| store.names.of(ty) == encoded.name);
            match (types.next(), types.next()) {
                (Some(a), Some(b)) => {
                    return Err(StateError::SharedName {
                        name: store.names.of(a),
                        types: [a.type_name(), b.type_name()],
                    });
                }
                (Some(ty), None) => drop(codec::decode(&encoded.commands, ty)?),
                (None, _) => {}
            }
        }
        Ok(())
    }

    pub(crate) fn to_saved(
        &self,
        name_of: impl Fn(&TypeInfo) -> &'static str,
    ) -> Result<SavedInput<'static>, StateError> {
        let mut filled: Vec<_> = self
            .batches
            .iter()
            .filter(|batch| batch.len() > 0)
            .map(|batch| (name_of(batch.ty()), batch))
            .collect();
        filled.sort_by_key(|&(name, _)| name);
        if let Some([(name, a), (_, b)]) = filled.array_windows().find(|[a, b]| a.0 == b.0) {
            return Err(StateError::SharedName { name, types: [a.ty().type_name(), b.ty().type_name()] });
        }
        let fresh = filled.into_iter().map(|(name, batch)| Ok((name.to_owned(), batch.encode()?)));
        let recorded =
            self.encoded.iter().map(|encoded| Ok((encoded.name.clone(), encoded.commands.clone())));
        let mut batches = fresh.chain(recorded).collect::<Result<Vec<_>, StateError>>()?;
        batches.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(SavedInput(self.joins.clone(), self.leaves.clone(), batches))
    }
}

impl SavedInput<'_> {
    /// Whether its types, and the sessions of each, are in order.
    pub(crate) fn is_ordered(&self) -> bool {
        self.2.is_sorted_by(|a, b| a.0 < b.0)
            && self.2.iter().all(|(_, commands)| commands.is_sorted_by_key(|command| command.0))
    }

    pub(crate) fn into_input(self) -> TickInput {
        let mut input = TickInput { joins: self.0, leaves: self.1, ..TickInput::new() };
        input.joins.sort_unstable();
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
