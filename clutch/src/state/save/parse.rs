//! From the envelope of a save of any version to its body.

use super::body::{Body, NAME_LIMIT};
use super::envelope::Envelope;
use super::v1;
use super::validation::{Verdict, require};
use crate::codec::cbor::{self, ByteString};

pub(crate) fn parse(envelope: &Envelope) -> Verdict<Body<'_>> {
    if envelope.version == 1 {
        return v1::parse(envelope.body());
    }
    let (ByteString(value_bytes), body): (_, Body<'_>) =
        cbor::decode(envelope.body()).map_err(|error| error.to_string())?;
    require!(
        body.names.iter().all(|name| name.len() <= NAME_LIMIT),
        "it has a name of over {NAME_LIMIT} bytes"
    );
    require!(body.setup.is_some(), "it has no set-up");
    Ok(Body { value_bytes, ..body })
}
