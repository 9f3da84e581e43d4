//! Encoding and decoding the values of client commands, for tapes and for encoded inputs.
//!
//! Only this file knows how a value becomes bytes. The rest of the folder passes those bytes along.

use serde::de::IgnoredAny;

use super::batch::CommandBatch;
use crate::component::cbor::{self, Encoded};
use crate::component::{Input, TypeInfo};
use crate::error::{CodecError, StateError};
use crate::session_id::SessionId;
use crate::store::Blob;

/// Each command as `[session, seq, client_tick, value]`, in the order of its batch.
pub(super) type EncodedCommands<'a> = Vec<(SessionId, u64, Option<u64>, Encoded<'a>)>;

/// Encodes a batch. If its type can be deserialized, a value that would fail to be is refused.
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
        Ok::<_, StateError>((command.session, command.seq, command.client_tick, Encoded(bytes.into())))
    });
    let commands = commands.collect::<Result<_, _>>()?;
    if ty.deserialize.is_some() {
        decode_values(&commands, ty).map_err(|error| {
            failure(ty)(CodecError::new(format_args!("it could not be read back: {error}")))
        })?;
    }
    Ok(commands)
}

/// Decodes the values of `commands` as the type `ty`.
pub(super) fn decode(commands: &EncodedCommands<'_>, ty: &'static TypeInfo) -> Result<Blob, StateError> {
    if ty.deserialize.is_none() {
        return Err(lacks(ty, "Deserialize"));
    }
    decode_values(commands, ty).map_err(failure(ty))
}

fn decode_values(commands: &EncodedCommands<'_>, ty: &'static TypeInfo) -> Result<Blob, CodecError> {
    let mut values = Blob::new(ty);
    for (.., Encoded(value)) in commands {
        // serde reserves up to a megabyte for each list on the strength of the length that it claims.
        // Skipping over the value first allocates nothing, and proves that every claim is true.
        cbor::decode::<IgnoredAny>(value)?;
        values.push_decoded(value)?;
    }
    Ok(values)
}

fn failure(ty: &TypeInfo) -> impl Fn(CodecError) -> StateError {
    |error| StateError::Serde { subject: subject(ty), message: error.to_string() }
}

fn lacks(ty: &TypeInfo, needs: &'static str) -> StateError {
    let fix = "derive it so that it can be recorded and sent; a generic type also declares `serde` in its attribute";
    StateError::MissingTrait { subject: subject(ty), needs, fix }
}

fn subject(ty: &TypeInfo) -> String {
    format!("the client command `{ty:?}`")
}
