//! Encoding and decoding the values of client commands, for tapes and for encoded inputs.
//!
//! Only this file knows how a value becomes bytes. The rest of the folder passes those bytes along.

use super::batch::CommandBatch;
use crate::codec::{Reader, Shape};
use crate::component::{Input, TypeInfo};
use crate::error::{CodecError, StateError};
use crate::session_id::SessionId;
use crate::store::{Blob, decode_values, encode_values};

/// The commands of one type, in the order of their batch.
#[derive(Clone)]
pub(super) struct EncodedCommands {
    /// The session, the `seq` and the client tick of each.
    pub(super) senders: Vec<(SessionId, u64, Option<u64>)>,
    /// The names that the shape of their values uses, and then that shape.
    pub(super) shape: Vec<u8>,
    pub(super) values: Vec<u8>,
}

/// Encodes a batch. If its type can be deserialized, a value that would fail to be is refused.
pub(super) fn encode<T: Input>(batch: CommandBatch<'_, T>) -> Result<EncodedCommands, StateError> {
    let (mut values, mut senders) = (Blob::new(T::INFO.erased()), Vec::new());
    for command in batch.iter() {
        values.push(command.value.clone());
        senders.push((command.session, command.seq, command.client_tick));
    }
    encode_blob(&values).map(|(shape, values)| EncodedCommands { senders, shape, values })
}

/// Gives the shape of the values, and their bytes.
pub(super) fn encode_blob(blob: &Blob) -> Result<(Vec<u8>, Vec<u8>), StateError> {
    let ty = blob.ty();
    if ty.serialize.is_none() {
        return Err(lacks(ty, "Serialize"));
    }
    let mut values = Vec::new();
    let shape = encode_values(ty, &[(blob, 0..blob.len())], &mut values).map_err(failure(ty))?;
    Ok((shape.to_bytes(), values))
}

/// Decodes the values of `commands` as the type `ty`.
pub(super) fn decode(commands: &EncodedCommands, ty: &'static TypeInfo) -> Result<Blob, StateError> {
    decode_blob(ty, &commands.shape, &commands.values, commands.senders.len(), u16::MAX)
}

/// Undoes [`encode_blob`], for `count` values. `depth_limit` may lower the format's own limit.
pub(super) fn decode_blob(
    ty: &'static TypeInfo,
    shape: &[u8],
    values: &[u8],
    count: usize,
    depth_limit: u16,
) -> Result<Blob, StateError> {
    if ty.deserialize.is_none() {
        return Err(lacks(ty, "Deserialize"));
    }
    read_blob(ty, shape, values, count, depth_limit).map_err(failure(ty))
}

fn read_blob(
    ty: &'static TypeInfo,
    shape: &[u8],
    values: &[u8],
    count: usize,
    depth_limit: u16,
) -> Result<Blob, CodecError> {
    let shape = Shape::from_bytes(shape)?;
    if shape.deepest() > depth_limit {
        return Err(CodecError::new(format_args!(
            "it is nested too deeply: the limit is {depth_limit} levels"
        )));
    }
    let (mut reader, mut blob) = (Reader::new(&shape, values, count as u64)?, Blob::new(ty));
    decode_values(&mut blob, &mut reader, count)?;
    reader.finish().map(|_| blob)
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
