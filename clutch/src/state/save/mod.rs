//! Saves: the state as a versioned, checksummed CBOR file. `docs/formats.md` defines it.

mod body;
mod envelope;
mod read;
mod validate;
mod write;

use std::io::{Read, Write};

use super::checksum::Checksummer;
use super::{audit, restore};
use crate::component::cbor;
use crate::error::{Error, FileError};
use crate::scope::Core;

pub(crate) use envelope::{check_version, read_exactly};

/// What [`World::load`](crate::World::load) made of a save.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loaded {
    dropped: Vec<String>,
    exact: bool,
}

impl Loaded {
    /// What the save held that this world has no place for, such as ``component `Armor` `` or
    /// ``system `regenerate` in Update``, sorted. Fields that serde ignored are not listed.
    pub fn dropped(&self) -> &[String] {
        &self.dropped
    }

    /// Whether the world's checksum came out as it was saved, so that it will have the same future.
    pub fn exact(&self) -> bool {
        self.exact
    }
}

/// Nothing is written unless the whole state could be encoded.
pub(crate) fn save(
    core: &mut Core,
    checksummer: &mut Checksummer,
    mut writer: impl Write,
) -> Result<(), Error> {
    let checksum = checksummer.checksum(core)?;
    writer.write_all(&envelope::seal(&write::encode(&core.store, checksum)?))?;
    Ok(writer.flush()?)
}

pub(crate) fn load(
    core: &mut Core,
    checksummer: &mut Checksummer,
    mut reader: impl Read,
) -> Result<Loaded, Error> {
    load_from(core, checksummer, &mut reader)
}

fn load_from(core: &mut Core, checksummer: &mut Checksummer, reader: &mut dyn Read) -> Result<Loaded, Error> {
    let store = audit::settled(core)?;
    let bytes = envelope::open(reader)?;
    let body = parse(&bytes)?;
    let (image, dropped) = read::image(&body, store)?;
    restore::restore(&image, store)?;
    let exact = checksummer.checksum(core).is_ok_and(|checksum| checksum == body.checksum);
    Ok(Loaded { dropped, exact })
}

/// Checks all of a save that can be checked without its types, and gives its tick.
pub(crate) fn inspect(mut save: &[u8]) -> Result<u64, FileError> {
    Ok(parse(&envelope::open(&mut save)?)?.tick)
}

fn parse(bytes: &[u8]) -> Result<body::Body<'_>, FileError> {
    let body = cbor::decode(bytes).map_err(|error| FileError::Corrupt(error.to_string()))?;
    validate::validate(&body).map_err(FileError::Corrupt)?;
    Ok(body)
}
