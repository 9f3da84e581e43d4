//! The digest of the entries that one cursor has yet to read.

use crate::error::CodecError;
use crate::state::checksum::Digester;
use crate::store::{Column, Stamp};

#[derive(Default)]
pub(super) struct UnreadDigest {
    seen: Stamp,
    first: usize,
    digest: u64,
}

impl UnreadDigest {
    /// The digest of the rows of `log` from `first` on, or zero if there are none.
    pub(super) fn of(
        &mut self,
        log: &Column,
        first: usize,
        digester: &mut Digester,
    ) -> Result<u64, CodecError> {
        if first == log.len() {
            return Ok(0);
        }
        if first != self.first || log.versions().log().any_since(self.seen) {
            let digest = log.values().digest(first..log.len(), &mut digester.scratch)?;
            *self = Self { seen: digester.now, first, digest };
        }
        Ok(self.digest)
    }
}
