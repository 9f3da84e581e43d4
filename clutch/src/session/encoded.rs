//! A tick's input as a tape holds it.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::batch::{AnyBatch, Batch, ClientCommand, CommandBatch};
use super::input::{TickInput, downcast};
use crate::component::cbor::Encoded;
use crate::component::{Input, TypeInfo};
use crate::error::{CodecError, StateError};
use crate::session_id::SessionId;
use crate::store::{Blob, Store};

/// Each command as `[session, seq, client_tick, value]`, in the order of its batch.
pub(super) type Commands<'a> = Vec<(SessionId, u64, Option<u64>, Encoded<'a>)>;

/// `[joins, leaves, batches]`, with each batch after the stable name of its type.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedInput<'a>(
    Vec<SessionId>,
    Vec<SessionId>,
    #[serde(borrow)] Vec<(String, Commands<'a>)>,
);

pub(super) struct EncodedBatch {
    pub(super) name: String,
    pub(super) commands: Commands<'static>,
    pub(super) sessions: Vec<SessionId>,
    decoded: OnceLock<Box<dyn AnyBatch>>,
}

fn failure(ty: &TypeInfo) -> impl Fn(CodecError) -> StateError {
    |error| StateError::Serde { subject: subject(ty), message: error.to_string() }
}

fn lacks(ty: &TypeInfo, needs: &'static str) -> StateError {
    let fix = "derive it so that tapes can hold it; a generic type also declares `serde` in its attribute";
    StateError::MissingTrait { subject: subject(ty), needs, fix }
}

fn subject(ty: &TypeInfo) -> String {
    format!("the client command `{ty:?}`")
}

pub(super) fn encode<T: Input>(batch: CommandBatch<'_, T>) -> Result<Commands<'static>, StateError> {
    let ty = T::INFO.erased();
    if ty.serialize.is_none() {
        return Err(lacks(ty, "Serialize"));
    }
    let mut values = Blob::new(ty);
    let commands = batch.iter().enumerate().map(|(row, command)| {
        let mut bytes = Vec::new();
        values.push(command.value.clone());
        values.encode(row, &mut bytes).map_err(failure(ty))?;
        Ok((command.session, command.seq, command.client_tick, Encoded(bytes.into())))
    });
    commands.collect()
}

impl EncodedBatch {
    fn values(&self, ty: &'static TypeInfo) -> Result<Blob, StateError> {
        if ty.deserialize.is_none() {
            return Err(lacks(ty, "Deserialize"));
        }
        let mut values = Blob::new(ty);
        self.commands
            .iter()
            .try_for_each(|(.., value)| values.push_decoded(&value.0))
            .map_err(failure(ty))?;
        Ok(values)
    }

    /// The commands as `T`, if they go by `name` and decode as that.
    pub(super) fn decoded<T: Input>(&self, name: &str) -> Option<&Batch<T>> {
        if self.name != name {
            return None;
        }
        if self.decoded.get().is_none() {
            let (values, mut batch) = (self.values(T::INFO.erased()).ok()?, Batch::default());
            for (&(session, seq, client_tick, _), value) in self.commands.iter().zip(values.as_slice::<T>()) {
                batch.push(ClientCommand { session, seq, client_tick, value: value.clone() });
            }
            self.decoded.get_or_init(|| Box::new(batch));
        }
        downcast(&**self.decoded.get()?)
    }
}

impl Clone for EncodedBatch {
    fn clone(&self) -> Self {
        Self {
            name: self.name.clone(),
            commands: self.commands.clone(),
            sessions: self.sessions.clone(),
            decoded: OnceLock::new(),
        }
    }
}

impl TickInput {
    /// Takes the recorded commands of `T` out, so that more can be added to them.
    pub(super) fn take_encoded<T: Input>(&mut self) -> Option<Box<dyn AnyBatch>> {
        let at =
            self.encoded.iter().position(|encoded| encoded.decoded::<T>(T::INFO.erased().name).is_some())?;
        self.encoded.remove(at).decoded.into_inner()
    }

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
                (Some(ty), None) => drop(encoded.values(ty)?),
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
            input.encoded.push(EncodedBatch { name, commands, sessions, decoded: OnceLock::new() });
        }
        input
    }
}
