//! Encoding and decoding the values of client commands, for tapes.

use super::batch::CommandBatch;
use crate::component::cbor::Encoded;
use crate::component::{Input, TypeInfo};
use crate::error::{CodecError, StateError};
use crate::session_id::SessionId;
use crate::store::Blob;

/// Each command as `[session, seq, client_tick, value]`, in the order of its batch.
pub(super) type EncodedCommands<'a> = Vec<(SessionId, u64, Option<u64>, Encoded<'a>)>;

pub(super) fn encode<T: Input>(batch: CommandBatch<'_, T>) -> Result<EncodedCommands<'static>, StateError> {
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

/// Decodes the values of `commands` as the type `ty`.
pub(super) fn decode(commands: &EncodedCommands<'_>, ty: &'static TypeInfo) -> Result<Blob, StateError> {
    if ty.deserialize.is_none() {
        return Err(lacks(ty, "Deserialize"));
    }
    let mut values = Blob::new(ty);
    commands.iter().try_for_each(|(.., value)| values.push_decoded(&value.0)).map_err(failure(ty))?;
    Ok(values)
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
