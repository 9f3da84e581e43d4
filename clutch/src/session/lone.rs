//! One client command as bytes, apart from any tick.

use super::any_input::{AnyInput, InputFns};
use super::codec;
use super::encoded::input_named;
use crate::error::StateError;
use crate::store::Store;

/// Far less than a save allows, so that a world which keeps a client's command can still be saved.
const DEPTH_LIMIT: u16 = 64;

/// What [`World::encode_command`](crate::World::encode_command) gives.
///
/// The name and the shape are the same for many commands, so a protocol need send them only once.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EncodedCommand {
    /// The stable name of its type.
    pub name: &'static str,
    /// The names of its fields and the kinds of their values. Each variant of an enum has its own.
    pub shape: Vec<u8>,
    /// The bare value.
    pub value: Vec<u8>,
}

impl AnyInput {
    pub(crate) fn encode(&self, store: &Store) -> Result<EncodedCommand, StateError> {
        let name = store.names.of(self.0.ty());
        codec::encode_blob(&self.0.to_blob()).map(|(shape, value)| EncodedCommand { name, shape, value })
    }

    pub(crate) fn decode(
        store: &Store,
        name: &str,
        shape: &[u8],
        value: &[u8],
    ) -> Result<Option<Self>, StateError> {
        let Some(ty) = input_named(store, name)? else { return Ok(None) };
        codec::decode_blob(ty, shape, value, 1, DEPTH_LIMIT)
            .map(|mut blob| (InputFns::of_type(ty).take_last)(&mut blob))
    }
}
