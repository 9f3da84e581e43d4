//! The digests of a list's blocks, kept from one checksum to the next.

use std::ops::Range;

use parking_lot::Mutex;
use serde::Serialize;

use crate::error::CodecError;
use crate::hash::{Hash64, Rules, digest_plain};
use crate::pool;
use crate::store::{BLOCK, BlockVersions, Column, Id, Stamp, VersionedVec};

/// Digests of at least this many bytes are shared between threads.
const SHARED_DIGEST: usize = 2 << 20;
const BLOCKS_PER_TASK: usize = 32;

type DigestRows<'a> = dyn Fn(Range<usize>, &mut Vec<u8>) -> Result<u64, CodecError> + Sync + 'a;

/// What computing digests needs.
#[derive(Default)]
pub(crate) struct Digester {
    pub(crate) scratch: Vec<u8>,
    /// The same for the tasks that are shared.
    spare_scratch: Mutex<Vec<Vec<u8>>>,
    pub(crate) parallel: bool,
    /// The rules of this checksum. Every kept digest was made by them.
    pub(crate) rules: Rules,
    /// The stamp of the seal that began this checksum.
    pub(crate) now: Stamp,
}

impl Digester {
    pub(crate) fn is_worth_sharing(&self, bytes: impl FnOnce() -> usize) -> bool {
        self.parallel && bytes() >= SHARED_DIGEST && pool::threads() > 1
    }

    /// Does the tasks on the pool. It gives the first failure in their order, which is the one that a single
    /// thread would meet.
    pub(crate) fn share<T: Send, E: Send>(
        &self,
        tasks: impl Iterator<Item = T>,
        work: impl Fn(&mut T, &mut Self) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let (mut tasks, spare) = (Vec::from_iter(tasks.map(|task| (task, Ok(())))), &self.spare_scratch);
        pool::for_each(&mut tasks, |_, (task, outcome)| {
            let scratch = spare.lock().pop().unwrap_or_default();
            let mut digester = Self { scratch, spare_scratch: Mutex::default(), ..*self };
            *outcome = work(task, &mut digester);
            spare.lock().push(digester.scratch);
        });
        tasks.into_iter().try_for_each(|(_, outcome)| outcome)
    }
}

#[derive(Default)]
pub(crate) struct BlockDigests {
    digests: Vec<u64>,
    /// When they were last brought up to date.
    seen: Stamp,
}

impl BlockDigests {
    pub(crate) fn as_slice(&self) -> &[u64] {
        &self.digests
    }

    /// Digests the written blocks of a list of `len` rows, and says whether the list was written.
    pub(crate) fn refresh(
        &mut self,
        versions: &BlockVersions,
        len: usize,
        row_size: usize,
        digester: &mut Digester,
        digest: &DigestRows<'_>,
    ) -> Result<bool, CodecError> {
        let (log, since) = (versions.log(), self.seen);
        if !log.any_since(since) {
            return Ok(false);
        }
        self.digests.resize(versions.blocks(len), 0);
        let refresh = |first: usize, digests: &mut [u64], scratch: &mut Vec<u8>| {
            let mut block = log.next_since(since, first);
            while let Some(cached) = digests.get_mut(block - first) {
                *cached = digest(versions.rows_of(block, len), scratch)?;
                block = log.next_since(since, block + 1);
            }
            Ok::<_, CodecError>(())
        };
        let written =
            || len.min(log.since(since, versions.blocks(len)).count() * BLOCK).saturating_mul(row_size);
        if self.digests.len() > BLOCKS_PER_TASK && digester.is_worth_sharing(written) {
            let tasks = (0..).step_by(BLOCKS_PER_TASK).zip(self.digests.chunks_mut(BLOCKS_PER_TASK));
            digester
                .share(tasks, |(first, digests), digester| refresh(*first, digests, &mut digester.scratch))?;
        } else {
            refresh(0, &mut self.digests, &mut digester.scratch)?;
        }
        self.seen = digester.now;
        Ok(true)
    }
}

/// The digest of a whole list: its length, and then the digest of each block.
#[derive(Default)]
pub(crate) struct ListDigest {
    blocks: BlockDigests,
    digest: u64,
}

impl ListDigest {
    /// The digest as of the last refresh.
    pub(crate) fn get(&self) -> u64 {
        self.digest
    }

    pub(crate) fn of_column(&mut self, column: &Column, digester: &mut Digester) -> Result<u64, CodecError> {
        let (values, size) = (column.values(), column.ty().layout.size());
        let rules = digester.rules;
        self.refresh(column.versions(), values.len(), size, digester, &|rows, scratch| {
            values.digest(rows, rules, scratch)
        })
    }

    pub(crate) fn of_vec<T: Copy + Serialize + Sync>(
        &mut self,
        list: &VersionedVec<T>,
        digester: &mut Digester,
    ) -> u64 {
        let digest = |rows, scratch: &mut _| digest_plain(&list.items()[rows], scratch);
        self.refresh(list.versions(), list.len(), size_of::<T>(), digester, &digest)
            .expect("plain numbers always serialize")
    }

    fn refresh(
        &mut self,
        versions: &BlockVersions,
        len: usize,
        row_size: usize,
        digester: &mut Digester,
        digest: &DigestRows<'_>,
    ) -> Result<u64, CodecError> {
        if self.blocks.refresh(versions, len, row_size, digester, digest)? {
            let mut hash = Hash64::new();
            hash.usize(len);
            self.blocks.digests.iter().for_each(|&digest| hash.u64(digest));
            self.digest = hash.finish();
        }
        Ok(self.digest)
    }
}

/// The entry for `id` in a list of kept digests, which grows to hold it.
pub(crate) fn digest_at<T: Default>(digests: &mut Vec<T>, id: impl Id) -> &mut T {
    digests.resize_with(digests.len().max(id.index() + 1), T::default);
    &mut digests[id.index()]
}
