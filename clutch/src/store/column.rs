//! Values of one type, with their write stamps and change ticks.
//!
//! Table columns, sparse sets, resources, event logs and `Local`s are all columns, so snapshots,
//! checksums and saves have one kind of thing to handle.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::AtomicU8;

use parking_lot::Mutex;

use super::blob::Blob;
use super::changes::{Changes, RowTicks};
use super::doomed::Doomed;
use super::stamps::{Digester, Stamps, list_digest, stale_runs};
use crate::component::TypeInfo;
use crate::error::CodecError;

/// The stamps and the changes cover the whole capacity of the values.
///
/// The methods that add, move and remove the rows of a table stamp nothing: the table's list of
/// entities is stamped once for all its columns.
pub(crate) struct Column {
    values: Blob,
    changes: Option<Box<Changes>>,
    stamps: Stamps,
    /// During a restore: first the incoming values, then those that they displaced.
    staged: Option<Box<Blob>>,
}

impl Column {
    pub(crate) fn new(ty: &'static TypeInfo) -> Self {
        let changes = ty.tracked.then(Box::default);
        Self { values: Blob::new(ty), changes, stamps: Stamps::default(), staged: None }
    }

    pub(crate) fn with_default(ty: &'static TypeInfo) -> Self {
        let mut column = Self::new(ty);
        column.grow_to(1);
        column.values.push_default();
        column.mark(0);
        column
    }

    #[inline]
    pub(crate) fn ty(&self) -> &'static TypeInfo {
        self.values.ty()
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    #[inline]
    pub(crate) fn values(&self) -> &Blob {
        &self.values
    }

    #[inline]
    pub(crate) fn changes(&self) -> Option<&Changes> {
        self.changes.as_deref()
    }

    /// The write flag of each block.
    #[inline]
    pub(crate) fn flags(&self) -> &[AtomicU8] {
        self.stamps.flags()
    }

    #[inline]
    pub(crate) fn mark(&self, row: usize) {
        self.stamps.mark(row);
    }

    #[cold]
    pub(super) fn grow_to(&mut self, capacity: usize) {
        if capacity > self.values.capacity() {
            self.values.grow_to(capacity);
            self.stamps.cover(capacity);
            self.changes.iter_mut().for_each(|changes| changes.cover(capacity));
        }
    }

    /// Appends to a column that stands alone.
    #[inline]
    pub(crate) fn push<T: 'static>(&mut self, value: T) {
        let row = self.len();
        if row == self.values.capacity() {
            self.grow_to((2 * row).max(1));
        }
        self.values.push(value);
        self.mark(row);
    }

    /// Borrows a value, which counts as a write at `tick`.
    #[inline]
    pub(super) fn get_mut<T: 'static>(&mut self, row: usize, tick: u64) -> Option<&mut T> {
        let value = self.values.as_mut_slice().get_mut(row)?;
        self.stamps.mark(row);
        if let Some(changes) = &mut self.changes {
            changes.set(row, RowTicks { changed: tick, ..changes.get(row) });
        }
        Some(value)
    }

    /// Fills the row that a table has just gained.
    ///
    /// # Safety
    /// `T` must be the column's type, and there must be room.
    #[inline(always)]
    pub(super) unsafe fn add<T: 'static>(&mut self, value: T, tracked: bool, tick: u64) {
        if tracked && let Some(changes) = &mut self.changes {
            changes.set(self.values.len(), RowTicks::at(tick));
        }
        // SAFETY: passed on to the caller.
        unsafe { self.values.push_unchecked(value) };
    }

    #[inline(always)]
    fn swap_remove_ticks(&mut self, row: usize) {
        if let Some(changes) = &mut self.changes {
            changes.set(row, changes.get(self.values.len() - 1));
        }
    }

    /// # Safety
    /// As for [`Blob::swap_take`].
    #[inline(always)]
    pub(super) unsafe fn swap_take<T: 'static>(&mut self, row: usize, tracked: bool) -> T {
        if tracked {
            self.swap_remove_ticks(row);
        }
        // SAFETY: passed on to the caller.
        unsafe { self.values.swap_take(row) }
    }

    pub(super) fn pop<T: 'static>(&mut self) -> Option<T> {
        let last = self.values.as_slice::<T>().len().checked_sub(1)?;
        // SAFETY: the type and the row were just checked.
        Some(unsafe { self.swap_take(last, self.changes.is_some()) })
    }

    /// Counts the rows up to `len` as added at `tick`.
    ///
    /// # Safety
    /// Values must have been written to them.
    pub(super) unsafe fn adopt_rows(&mut self, len: usize, tick: u64) {
        if let Some(changes) = &mut self.changes {
            (self.values.len()..len).for_each(|row| changes.set(row, RowTicks::at(tick)));
        }
        // SAFETY: passed on to the caller.
        unsafe { self.values.set_len(len) };
    }

    /// Does to the ticks what [`swap_move`](Self::swap_move) is about to do to the values.
    pub(super) fn swap_move_ticks(&mut self, row: usize, target: &mut Self) {
        if let (Some(ours), Some(theirs)) = (&self.changes, &mut target.changes) {
            theirs.set(target.values.len(), ours.get(row));
            self.swap_remove_ticks(row);
        }
    }

    /// # Safety
    /// As for [`Blob::swap_move`].
    #[inline(always)]
    pub(super) unsafe fn swap_move(&mut self, row: usize, last: usize, target: &mut Self, end: usize) {
        // SAFETY: passed on to the caller.
        unsafe { self.values.swap_move(row, last, &mut target.values, end) };
    }

    /// For a column that is neither tracked nor needs dropping.
    ///
    /// # Safety
    /// As for [`Blob::swap_forget`].
    #[inline(always)]
    pub(super) unsafe fn swap_forget(&mut self, row: usize, last: usize) {
        // SAFETY: passed on to the caller.
        unsafe { self.values.swap_forget(row, last) };
    }

    /// # Safety
    /// As for [`Blob::swap_remove`].
    #[inline(always)]
    pub(super) unsafe fn swap_remove(&mut self, row: usize, doomed: &mut Doomed) {
        self.swap_remove_ticks(row);
        // SAFETY: passed on to the caller.
        unsafe { self.values.swap_remove(row, doomed) };
    }

    /// Drops the first `count` values of an untracked column that stands alone.
    pub(super) fn drop_front(&mut self, count: usize) {
        self.stamps.mark_all(0..self.len());
        self.values.drop_front(count);
    }

    pub(super) fn forget_changes_until(&mut self, tick: u64) {
        self.changes.iter_mut().for_each(|changes| changes.forget_until(tick));
    }

    pub(super) fn seal(&mut self, epoch: u64, entities: Option<&Stamps>) {
        self.stamps.seal(self.len(), epoch, entities);
    }

    pub(crate) fn digest(&mut self, digester: &mut Digester) -> Result<u64, CodecError> {
        let (values, size) = (&self.values, self.ty().layout.size());
        let digest = |rows, scratch: &mut _| values.digest(rows, scratch);
        Ok(list_digest(values.len(), self.stamps.digests(values.len(), size, digester, &digest)?))
    }

    /// Brings `image` up to date, if it is of this column or empty.
    pub(crate) fn copy_to(&self, image: &mut ColumnImage, parallel: bool) {
        let (len, versions) = (self.len(), self.stamps.versions(self.len()));
        image.len = len;
        image.values.truncate(len);
        image.ticks.resize(self.changes().map_or(0, |_| len), RowTicks::at(0));
        for run in stale_runs(&image.versions, versions, len) {
            image.values.clone_rows(run.start, &self.values, run.clone(), parallel);
            if let Some(changes) = self.changes() {
                run.for_each(|row| image.ticks[row] = changes.get(row));
            }
        }
        versions.clone_into(&mut image.versions);
    }

    /// The first step of a restore, which runs `Clone` but changes nothing. `ours` says that
    /// `image` is of this very column; no image stands for an empty one.
    pub(crate) fn stage(&mut self, image: Option<&ColumnImage>, ours: bool) {
        let ty = self.ty();
        if ty.copy {
            return;
        }
        let staged = self.staged.get_or_insert_with(|| Box::new(Blob::new(ty)));
        staged.truncate(0);
        let Some(image) = image else { return };
        if let Some(parcel) = image.parcel.lock().take() {
            **staged = parcel;
            return;
        }
        for run in image.stale(&self.stamps, self.values.len(), ours) {
            staged.clone_rows(staged.len(), &image.values, run, false);
        }
    }

    /// The second step, which makes the change but runs no user code.
    pub(crate) fn commit(&mut self, image: Option<&ColumnImage>, ours: bool, parallel: bool) {
        let (held, len) = (self.len(), image.map_or(0, |image| image.len));
        self.grow_to(len);
        let mut staged = self.staged.as_deref_mut().filter(|staged| !staged.ty().copy);
        let mut used = 0;
        for (image, run) in
            image.iter().flat_map(|image| image.stale(&self.stamps, held, ours).map(move |run| (image, run)))
        {
            if let Some(changes) = &mut self.changes {
                run.clone().for_each(|row| changes.set(row, image.ticks[row]));
            }
            let Some(staged) = &mut staged else {
                self.values.clone_rows(run.start, &image.values, run, parallel);
                continue;
            };
            let overlap = run.start..run.end.min(held);
            self.values.swap_rows(overlap.clone(), staged, used);
            used += overlap.len();
        }
        match staged {
            Some(staged) if len < held => self.values.move_tail(len, staged),
            Some(staged) => staged.move_tail(used, &mut self.values),
            None => self.values.truncate(len),
        }
        assert_eq!(self.len(), len, "a column was committed without being staged");
        self.stamps.adopt(len, image.filter(|_| ours).map(|image| &image.versions[..]));
    }

    /// The last step, which drops the displaced values.
    pub(crate) fn drop_displaced(&mut self) {
        self.staged.iter_mut().for_each(|staged| staged.truncate(0));
    }
}

/// A [`Column`] at one moment.
pub(crate) struct ColumnImage {
    pub(crate) values: Blob,
    /// One for each row, if the type is tracked.
    pub(crate) ticks: Vec<RowTicks>,
    len: usize,
    versions: Vec<u64>,
    /// Freshly loaded values, which a restore moves because they may not be `Clone`.
    parcel: Mutex<Option<Blob>>,
}

impl ColumnImage {
    pub(crate) fn new(ty: &'static TypeInfo) -> Self {
        Self {
            values: Blob::new(ty),
            ticks: Vec::new(),
            len: 0,
            versions: Vec::new(),
            parcel: Mutex::new(None),
        }
    }

    /// Readies values that were pushed by hand to be restored, once.
    #[cfg(feature = "save")]
    pub(crate) fn pack(&mut self) {
        let ty = self.values.ty();
        self.len = self.values.len();
        if !ty.copy {
            *self.parcel.get_mut() = Some(std::mem::replace(&mut self.values, Blob::new(ty)));
        }
    }

    /// Whether `row` is known to be the same here and in another image of the same column.
    pub(crate) fn shares(&self, other: &Self, row: usize) -> bool {
        let block = row / super::BLOCK;
        self.versions.get(block).is_some_and(|version| other.versions.get(block) == Some(version))
    }

    fn stale<'a>(
        &'a self,
        stamps: &'a Stamps,
        held: usize,
        ours: bool,
    ) -> impl Iterator<Item = Range<usize>> + 'a {
        stale_runs(if ours { stamps.versions(held) } else { &[] }, &self.versions, self.len)
    }
}

impl Clone for ColumnImage {
    fn clone(&self) -> Self {
        Self {
            values: self.values.clone(),
            ticks: self.ticks.clone(),
            len: self.len,
            versions: self.versions.clone(),
            parcel: Mutex::new(None),
        }
    }
}
