//! A batch from a tape or a network, which stays encoded until somebody asks for it by type.

use std::sync::OnceLock;

use super::any_batch::{AnyBatch, downcast};
use super::batch::{Batch, ClientCommand};
use super::codec::{self, EncodedCommands};
use crate::component::{DataKind, Input, TypeInfo};
use crate::error::StateError;
use crate::session_id::SessionId;
use crate::store::Store;

pub(super) struct EncodedBatch {
    pub(super) name: String,
    /// The type that a world has found the commands to be of. It then counts in place of the name.
    pub(super) ty: Option<&'static TypeInfo>,
    pub(super) commands: EncodedCommands,
    pub(super) sessions: Vec<SessionId>,
    decoded: OnceLock<Box<dyn AnyBatch>>,
}

impl EncodedBatch {
    pub(super) fn new(name: String, commands: EncodedCommands, sessions: Vec<SessionId>) -> Self {
        Self { name, ty: None, commands, sessions, decoded: OnceLock::new() }
    }

    /// The store's type of this name, if it has one. It is an error if that cannot read the commands.
    pub(super) fn checked_type(&self, store: &Store) -> Result<Option<&'static TypeInfo>, StateError> {
        input_named(store, &self.name)?.map(|ty| codec::decode(&self.commands, ty).map(|_| ty)).transpose()
    }

    /// The batch that [`decoded`](Self::decoded) has made, if it has made one.
    pub(super) fn into_decoded(self) -> Option<Box<dyn AnyBatch>> {
        self.decoded.into_inner()
    }

    /// The commands as `T`, if they are of that type or go by its `name`, and decode as that.
    pub(super) fn decoded<T: Input>(&self, name: &str) -> Option<&Batch<T>> {
        if !self.ty.map_or_else(|| self.name == name, |ty| ty.id == T::INFO.erased().id) {
            return None;
        }
        if self.decoded.get().is_none() {
            let (values, mut batch) =
                (codec::decode(&self.commands, T::INFO.erased()).ok()?, Batch::default());
            for (&(session, seq, client_tick), value) in
                self.commands.senders.iter().zip(values.as_slice::<T>())
            {
                batch.push(ClientCommand { session, seq, client_tick, value: value.clone() });
            }
            self.decoded.get_or_init(|| Box::new(batch));
        }
        downcast(&**self.decoded.get()?)
    }
}

impl Clone for EncodedBatch {
    fn clone(&self) -> Self {
        Self { ty: self.ty, ..Self::new(self.name.clone(), self.commands.clone(), self.sessions.clone()) }
    }
}

/// The store's client command type with this stable name, if it has one.
pub(super) fn input_named(store: &Store, name: &str) -> Result<Option<&'static TypeInfo>, StateError> {
    // A name that two types of the program share is no obstacle, since no system here reads either.
    let any =
        || store.knows_all_types.then(|| store.catalog_type(DataKind::Input, name).ok()).flatten().flatten();
    Ok(store.met_type(DataKind::Input, name)?.or_else(any))
}
