//! Which blocks of a list have been written, so that snapshots and checksums can skip the rest.
//!
//! A write only raises its block's flag. Sealing turns raised flags into a new version, and from
//! then on that version names the block's exact contents, its length included.

use std::ops::Range;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use crate::error::CodecError;
use crate::hash::Hash64;
use crate::pool;

/// Rows per block. The checksum format depends on it.
pub(crate) const BLOCK: usize = 256;

/// The version of no contents; sealing starts at 1.
const UNVERSIONED: u64 = 0;

/// Digests of at least this many bytes are shared between threads.
const SHARED_DIGEST: usize = 2 << 20;

type DigestRows<'a> = dyn Fn(Range<usize>, &mut Vec<u8>) -> Result<u64, CodecError> + Sync + 'a;

/// What computing digests needs, and keeps from one call to the next.
#[derive(Default)]
pub(crate) struct Digester {
    pub(crate) scratch: Vec<u8>,
    pub(crate) parallel: bool,
}

/// Raises a write flag. It is nearly always up already, and a load is cheaper than a store.
#[inline(always)]
pub(crate) fn raise(flag: &AtomicU8) {
    if flag.load(Relaxed) == 0 {
        flag.store(1, Relaxed);
    }
}

#[derive(Default)]
pub(super) struct Stamps {
    /// Atomic, because threads that write different rows may share a block.
    written: Vec<AtomicU8>,
    versions: Vec<u64>,
    /// The last digest of each block, after the version that it belongs to.
    digests: Vec<(u64, u64)>,
}

impl Stamps {
    pub(super) fn cover(&mut self, rows: usize) {
        let blocks = rows.div_ceil(BLOCK).max(self.written.len());
        self.written.resize_with(blocks, AtomicU8::default);
        self.versions.resize(blocks, UNVERSIONED);
    }

    /// One flag for each block that is covered.
    #[inline]
    pub(super) fn flags(&self) -> &[AtomicU8] {
        &self.written
    }

    #[inline(always)]
    pub(super) fn mark(&self, row: usize) {
        raise(&self.written[row / BLOCK]);
    }

    pub(super) fn mark_all(&self, rows: Range<usize>) {
        self.written[rows.start / BLOCK..rows.end.div_ceil(BLOCK)].iter().for_each(raise);
    }

    /// Gives `epoch` to each block that is flagged here or in `also`.
    pub(super) fn seal(&mut self, rows: usize, epoch: u64, also: Option<&Self>) {
        let also = also.map_or(&self.written, |also| &also.written);
        let blocks = self.written.iter().zip(also).take(rows.div_ceil(BLOCK));
        for ((ours, theirs), version) in blocks.zip(&mut self.versions) {
            if ours.load(Relaxed) | theirs.load(Relaxed) != 0 {
                ours.store(0, Relaxed);
                *version = epoch;
            }
        }
    }

    pub(super) fn versions(&self, rows: usize) -> &[u64] {
        &self.versions[..rows.div_ceil(BLOCK)]
    }

    /// Records that the first `rows` rows were just restored from an image, with these `versions`
    /// if the image is of this very list.
    pub(super) fn adopt(&mut self, rows: usize, versions: Option<&[u64]>) {
        self.cover(rows);
        let Some(versions) = versions else { return self.mark_all(0..rows) };
        self.versions[..versions.len()].copy_from_slice(versions);
        self.written[..versions.len()].iter().for_each(|flag| flag.store(0, Relaxed));
    }

    /// The digest of each block, computing only those whose version has changed.
    pub(super) fn digests(
        &mut self,
        rows: usize,
        row_size: usize,
        digester: &mut Digester,
        digest: &DigestRows<'_>,
    ) -> Result<impl Iterator<Item = u64> + use<'_>, CodecError> {
        const PIECE: usize = 32;
        let versions = &self.versions[..rows.div_ceil(BLOCK)];
        self.digests.resize(versions.len(), (UNVERSIONED, 0));
        let refresh = |first: usize, digests: &mut [(u64, u64)], scratch: &mut Vec<u8>| {
            for (block, cached) in (first..).zip(digests) {
                if cached.0 != versions[block] {
                    let rows = block * BLOCK..rows.min((block + 1) * BLOCK);
                    *cached = (versions[block], digest(rows, scratch)?);
                }
            }
            Ok(())
        };
        let stale = || self.digests.iter().zip(versions).filter(|(cached, version)| cached.0 != **version);
        let large = |rows: usize| rows > BLOCK && rows.saturating_mul(row_size) >= SHARED_DIGEST;
        if digester.parallel && large(rows) && large(stale().count() * BLOCK) && pool::threads() > 1 {
            // A block that fails stays stale, so the pass below meets the first failure in order.
            let mut pieces: Vec<_> = self.digests.chunks_mut(PIECE).collect();
            pool::for_each(&mut pieces, |piece, digests| {
                let _: Result<(), CodecError> = refresh(piece * PIECE, digests, &mut Vec::new());
            });
        }
        refresh(0, &mut self.digests, &mut digester.scratch)?;
        Ok(self.digests.iter().map(|&(_, digest)| digest))
    }
}

/// Folds the digests of a list's blocks into the digest of the list.
pub(super) fn list_digest(rows: usize, blocks: impl Iterator<Item = u64>) -> u64 {
    let mut hash = Hash64::new();
    hash.usize(rows);
    blocks.for_each(|digest| hash.u64(digest));
    hash.finish()
}

/// The runs of rows in which a list with the versions `held` differs from one of `rows` rows with
/// the versions `wanted`. A block without a version differs.
pub(super) fn stale_runs<'a>(
    held: &'a [u64],
    wanted: &'a [u64],
    rows: usize,
) -> impl Iterator<Item = Range<usize>> + 'a {
    let (blocks, mut next) = (rows.div_ceil(BLOCK), 0);
    let fresh = move |block: usize| held.get(block).is_some_and(|held| wanted.get(block) == Some(held));
    std::iter::from_fn(move || {
        let start = (next..blocks).find(|&block| !fresh(block))?;
        next = (start..blocks).find(|&block| fresh(block)).unwrap_or(blocks);
        Some(start * BLOCK..rows.min(next * BLOCK))
    })
}
