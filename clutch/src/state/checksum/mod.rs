//! The tools of the checksum, which `docs/formats.md` defines.

mod digests;
mod parts;

pub(super) use digests::{BlockDigests, Digester, ListDigest, digest_at};
pub(crate) use parts::Part;
pub(super) use parts::{PartKind, Parts};
