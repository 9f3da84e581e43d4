//! The state from which a client follows the server: a world's save and what the frames so far have built up.

use clutch::{Error, Snapshot, World};
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};
use serde::{Deserialize, Serialize};

use super::bytes::{put, take};
use super::command::Formats;
use super::seats::Seats;
use crate::close_reason::{CloseReason, violation};

/// Deflate's fastest level. A higher one saves less time on the wire than it takes.
const LEVEL: u8 = 1;

/// What the reader of the next frame must remember of the earlier ones.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Context {
    pub(crate) seats: Seats,
    pub(crate) formats: Formats,
}

pub(crate) fn write(context: &Context, snapshot: &Snapshot) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    put(&mut bytes, context);
    snapshot.save(&mut bytes)?;
    Ok(compress_to_vec(&bytes, LEVEL))
}

/// Loads a save into `world`, unless it inflates to more than `limit` bytes.
pub(crate) fn load(compressed: &[u8], limit: usize, world: &mut World) -> Result<Context, CloseReason> {
    let bytes = decompress_to_vec_with_limit(compressed, limit).map_err(|error| match error.status {
        TINFLStatus::HasMoreOutput => too_large(limit),
        _ => violation("the save is not a deflate stream"),
    })?;
    let mut rest = &bytes[..];
    let mut context: Context = take(&mut rest)?;
    world.load_exact(rest).map_err(|error| CloseReason::BadState(error.to_string()))?;
    context.seats.decode(world).map_err(violation)?;
    Ok(context)
}

pub(crate) fn too_large(limit: usize) -> CloseReason {
    CloseReason::BadState(format!("it takes more than {limit} bytes; see `ClientConfig::save_limit`"))
}
