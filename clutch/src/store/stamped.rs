//! A list of plain values with write stamps: the entities of a table, the free list, the links.

use std::ops::Range;

use super::stamps::{Digester, Stamps, list_digest, stale_runs};
use crate::error::CodecError;
use crate::hash::digest_rows;

/// Copies `run` of `source` to the same rows of `target`, which reaches at least its start.
fn copy_run<T: Copy>(target: &mut Vec<T>, source: &[T], run: Range<usize>) {
    let held = run.end.min(target.len());
    target[run.start..held].copy_from_slice(&source[run.start..held]);
    target.extend_from_slice(&source[held..run.end]);
}

/// Pushes and pops raise no flags. The end of the list is flagged all at once, before a seal.
pub(super) struct Stamped<T> {
    items: Vec<T>,
    /// They cover at least the `sealed` rows.
    stamps: Stamps,
    /// The length at the last seal or restore.
    sealed: usize,
    /// The least length since then.
    settled: usize,
}

/// A [`Stamped`] list at one moment. Without versions, all of it counts as different.
#[derive(Clone)]
pub(crate) struct StampedImage<T> {
    pub(crate) items: Vec<T>,
    versions: Vec<u64>,
}

impl<T: Copy + Sync> Stamped<T> {
    #[inline(always)]
    pub(super) fn items(&self) -> &[T] {
        &self.items
    }

    pub(super) fn grow_to(&mut self, capacity: usize) {
        self.items.reserve_exact(capacity.saturating_sub(self.items.len()));
    }

    #[inline(always)]
    pub(super) fn push(&mut self, item: T) {
        self.items.push(item);
    }

    pub(super) fn extend(&mut self, items: &[T]) {
        self.items.extend_from_slice(items);
    }

    #[inline(always)]
    pub(super) fn pop(&mut self) -> Option<T> {
        let item = self.items.pop()?;
        self.settled = self.settled.min(self.items.len());
        Some(item)
    }

    #[inline(always)]
    pub(super) fn get_mut(&mut self, row: usize) -> &mut T {
        if row < self.settled {
            self.stamps.mark(row);
        }
        &mut self.items[row]
    }

    /// Removes the item at `row`, and gives the one that took its place.
    #[inline(always)]
    pub(super) fn swap_remove(&mut self, row: usize) -> Option<T> {
        let last = self.pop()?;
        (row < self.items.len()).then(|| {
            *self.get_mut(row) = last;
            last
        })
    }

    /// The stamps, with every block that has changed since the last seal flagged.
    pub(super) fn settle(&mut self) -> &Stamps {
        let len = self.items.len();
        if self.settled != len || self.sealed != len {
            self.stamps.cover(self.items.capacity());
            self.stamps.mark_all(self.settled..len);
            (self.settled, self.sealed) = (len, len);
        }
        &self.stamps
    }

    pub(super) fn seal(&mut self, epoch: u64) {
        self.settle();
        self.stamps.seal(self.items.len(), epoch, None);
    }

    /// The list must be sealed, as for [`stale`](Self::stale), `restore` and the digests.
    pub(super) fn copy_to(&self, image: &mut StampedImage<T>) {
        let versions = self.stamps.versions(self.items.len());
        image.items.truncate(self.items.len());
        for run in stale_runs(&image.versions, versions, self.items.len()) {
            copy_run(&mut image.items, &self.items, run);
        }
        versions.clone_into(&mut image.versions);
    }

    /// The runs of `image` that [`restore`](Self::restore) will copy. `ours` says that the image
    /// is of this very list, so that its versions can be trusted.
    pub(super) fn stale<'a>(
        &'a self,
        image: &'a StampedImage<T>,
        ours: bool,
    ) -> impl Iterator<Item = Range<usize>> + 'a {
        let held = if ours { self.stamps.versions(self.items.len()) } else { &[] };
        stale_runs(held, &image.versions, image.items.len())
    }

    pub(super) fn restore(&mut self, image: &StampedImage<T>, ours: bool) {
        let held = if ours { self.stamps.versions(self.items.len()) } else { &[] };
        self.items.truncate(image.items.len());
        for run in stale_runs(held, &image.versions, image.items.len()) {
            copy_run(&mut self.items, &image.items, run);
        }
        self.stamps.cover(self.items.capacity());
        self.stamps.adopt(self.items.len(), ours.then_some(&image.versions));
        (self.settled, self.sealed) = (self.items.len(), self.items.len());
    }

    /// The digest of each block, as `digest` computes it.
    pub(super) fn digests(
        &mut self,
        digester: &mut Digester,
        digest: fn(&[T], &mut Vec<u8>) -> Result<u64, CodecError>,
    ) -> impl Iterator<Item = u64> + use<'_, T> {
        let items = &self.items;
        let digest = |rows, scratch: &mut _| digest(&items[rows], scratch);
        let digests = self.stamps.digests(items.len(), size_of::<T>(), digester, &digest);
        digests.expect("plain numbers always serialize")
    }

    pub(super) fn digest(&mut self, digester: &mut Digester) -> u64
    where
        T: serde::Serialize,
    {
        list_digest(self.items.len(), self.digests(digester, digest_rows))
    }
}

impl<T> Default for Stamped<T> {
    fn default() -> Self {
        Self { items: Vec::new(), stamps: Stamps::default(), sealed: 0, settled: 0 }
    }
}

impl<T> StampedImage<T> {
    pub(crate) const fn of(items: Vec<T>) -> Self {
        Self { items, versions: Vec::new() }
    }
}

impl<T> Default for StampedImage<T> {
    fn default() -> Self {
        Self::of(Vec::new())
    }
}
