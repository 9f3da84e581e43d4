//! A batch from a tape, which stays encoded until somebody asks for it by type.

use std::sync::OnceLock;

use super::any_batch::{AnyBatch, downcast};
use super::batch::{Batch, ClientCommand};
use super::codec::{self, EncodedCommands};
use crate::component::Input;
use crate::session_id::SessionId;

pub(super) struct EncodedBatch {
    pub(super) name: String,
    pub(super) commands: EncodedCommands<'static>,
    pub(super) sessions: Vec<SessionId>,
    decoded: OnceLock<Box<dyn AnyBatch>>,
}

impl EncodedBatch {
    pub(super) fn new(name: String, commands: EncodedCommands<'static>, sessions: Vec<SessionId>) -> Self {
        Self { name, commands, sessions, decoded: OnceLock::new() }
    }

    /// The batch that [`decoded`](Self::decoded) has made, if it has made one.
    pub(super) fn into_decoded(self) -> Option<Box<dyn AnyBatch>> {
        self.decoded.into_inner()
    }

    /// The commands as `T`, if they go by `name` and decode as that.
    pub(super) fn decoded<T: Input>(&self, name: &str) -> Option<&Batch<T>> {
        if self.name != name {
            return None;
        }
        if self.decoded.get().is_none() {
            let (values, mut batch) =
                (codec::decode(&self.commands, T::INFO.erased()).ok()?, Batch::default());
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
        Self::new(self.name.clone(), self.commands.clone(), self.sessions.clone())
    }
}
