//! A list of values of one of the user's types.
//!
//! Table columns, sparse sets, resources, event logs and `Local`s are all columns, so snapshots,
//! checksums and saves have one kind of thing to handle.

use std::ops::Range;

use crate::component::TypeInfo;
use crate::store::values::{BLOCK, Blob, PendingDrops};
use crate::store::writes::{BlockVersions, Changes, RowStamps, Stamp};

/// The rows in a block of a log whose entries must be cloned one by one. A snapshot clones the whole
/// last block of a log that has grown, so a small block keeps that close to what was sent.
const CLONED_LOG_BLOCK: usize = 16;

/// The versions and the changes cover the whole capacity of the values.
///
/// Adding, moving and removing the rows of a table marks nothing here. The table's list of entities
/// is marked once for all its columns.
pub(crate) struct Column {
    values: Blob,
    /// One if the type is tracked, or else none. In a `Box`, it would not allow a pointer to it to be kept.
    changes: Vec<Changes>,
    versions: BlockVersions,
}

impl Column {
    pub(crate) fn new(ty: &'static TypeInfo) -> Self {
        let changes = if ty.tracked { vec![Changes::default()] } else { Vec::new() };
        Self { values: Blob::new(ty), changes, versions: BlockVersions::new() }
    }

    /// A column that is written only at its end. No query may be pointed at it.
    pub(crate) fn log(ty: &'static TypeInfo) -> Self {
        Self {
            versions: BlockVersions::of_log(if ty.copy { BLOCK } else { CLONED_LOG_BLOCK }),
            ..Self::new(ty)
        }
    }

    pub(crate) fn with_default(ty: &'static TypeInfo) -> Self {
        let mut column = Self::new(ty);
        column.grow_to(1);
        column.values.push_default();
        column.versions.mark(0);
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

    /// Whether the column holds any simulation state.
    pub(crate) fn holds_state(&self) -> bool {
        self.len() > 0 && !self.ty().transient
    }

    #[inline]
    pub(crate) fn values(&self) -> &Blob {
        &self.values
    }

    /// The caller keeps the changes in step, marks what it writes, and grows the values only through
    /// [`grow_to`](Self::grow_to).
    #[inline]
    pub(crate) fn values_mut(&mut self) -> &mut Blob {
        &mut self.values
    }

    #[inline]
    pub(crate) fn changes(&self) -> Option<&Changes> {
        self.changes.first()
    }

    /// Null unless the type is tracked. It holds until the column is traded.
    #[inline]
    pub(crate) fn changes_ptr(&self) -> *const Changes {
        if self.changes.is_empty() { std::ptr::null() } else { self.changes.as_ptr() }
    }

    pub(crate) fn changes_mut(&mut self) -> Option<&mut Changes> {
        self.changes.first_mut()
    }

    #[inline]
    pub(crate) fn versions(&self) -> &BlockVersions {
        &self.versions
    }

    /// As [`values_mut`](Self::values_mut), with the means to mark what is written.
    pub(crate) fn values_and_versions(&mut self) -> (&mut Blob, &mut BlockVersions) {
        (&mut self.values, &mut self.versions)
    }

    #[inline]
    pub(crate) fn versions_mut(&mut self) -> &mut BlockVersions {
        &mut self.versions
    }

    #[cold]
    pub(crate) fn grow_to(&mut self, capacity: usize) {
        if capacity > self.values.capacity() {
            self.values.grow_to(capacity);
            self.versions.cover(capacity);
            self.changes.iter_mut().for_each(|changes| changes.cover(capacity));
        }
    }

    /// The versions go on covering the rows that have gone, since readers have yet to hear of that.
    pub(crate) fn shrink_to_fit(&mut self) {
        if self.len() < self.values.capacity() {
            let mut exact = Blob::new(self.ty());
            exact.grow_to(self.len());
            self.values.move_tail(0, &mut exact);
            self.values = exact;
            self.changes.iter_mut().for_each(|changes| changes.shrink_to(self.values.len()));
        }
    }

    /// Takes all the values of `source`, with their row stamps. There must be room for them.
    pub(crate) fn append(&mut self, source: &mut Self) {
        if let (Some(to), Some(from)) = (self.changes.first_mut(), source.changes()) {
            (0..source.values.len()).for_each(|row| to.set(self.values.len() + row, from.get(row)));
        }
        source.values.move_tail(0, &mut self.values);
    }

    /// Exchanges the values and row stamps of two columns of one type. Neither loses capacity.
    pub(crate) fn trade(&mut self, other: &mut Self) {
        assert!(self.ty().id == other.ty().id, "columns of two types");
        self.grow_to(other.values.capacity());
        other.grow_to(self.values.capacity());
        std::mem::swap(&mut self.values, &mut other.values);
        std::mem::swap(&mut self.changes, &mut other.changes);
    }

    /// Appends to a column that stands alone.
    #[inline]
    pub(crate) fn push<T: 'static>(&mut self, value: T) {
        self.make_room_at_end();
        self.values.push(value);
    }

    /// The same, with the last value of `source`.
    pub(crate) fn push_last_of(&mut self, source: &mut Blob) {
        self.make_room_at_end();
        source.move_tail(source.len() - 1, &mut self.values);
    }

    #[inline]
    fn make_room_at_end(&mut self) {
        let row = self.len();
        if row == self.values.capacity() {
            self.grow_to((2 * row).max(1));
        }
        self.versions.mark(row);
    }

    /// Takes the last value of a column that stands alone.
    pub(crate) fn pop<T: 'static>(&mut self) -> Option<T> {
        let value = self.values.pop()?;
        self.versions.mark(self.len());
        Some(value)
    }

    /// Drops the first `count` values of an untracked column that stands alone.
    pub(crate) fn drop_front(&mut self, count: usize) {
        self.versions.mark_all(0..self.len());
        self.values.drop_front(count);
    }

    /// Borrows a value, which counts as a write at `now`.
    #[inline]
    pub(crate) fn get_mut<T: 'static>(&mut self, row: usize, now: Stamp) -> Option<&mut T> {
        let value = self.values.as_mut_slice().get_mut(row)?;
        self.versions.mark(row);
        if let Some(changes) = self.changes.first_mut() {
            changes.set(row, RowStamps { changed: now, ..changes.get(row) });
        }
        Some(value)
    }

    /// Exchanges a value with the only one of `other`, which counts as a write at `now`.
    #[cfg(feature = "save")]
    pub(crate) fn exchange(&mut self, row: usize, other: &mut Blob, now: Stamp) {
        self.values.swap_rows(row..row + 1, other, 0);
        self.versions.mark(row);
        if let Some(changes) = self.changes.first_mut() {
            changes.set(row, RowStamps { changed: now, ..changes.get(row) });
        }
    }

    /// Counts `rows` as added at `now`, if the type is tracked.
    #[inline]
    pub(crate) fn note_added(&mut self, rows: Range<usize>, now: Stamp) {
        if let Some(changes) = self.changes.first_mut() {
            rows.for_each(|row| changes.set(row, RowStamps::at(now)));
        }
    }

    /// Does to the row stamps what removing `row` is about to do to the values.
    #[inline]
    pub(crate) fn swap_remove_stamps(&mut self, row: usize) {
        if let Some(changes) = self.changes.first_mut() {
            changes.set(row, changes.get(self.values.len() - 1));
        }
    }

    /// Does to the row stamps what moving `row` to the end of `target` is about to do to the values.
    pub(crate) fn swap_move_stamps(&mut self, row: usize, target: &mut Self) {
        if let (Some(from), Some(to)) = (self.changes(), target.changes.first_mut()) {
            to.set(target.values.len(), from.get(row));
            self.swap_remove_stamps(row);
        }
    }

    /// Removes the value at `row`, moves the last one there, and leaves the drop to `drops`.
    #[inline]
    pub(crate) fn swap_remove(&mut self, row: usize, drops: &mut PendingDrops) {
        self.swap_remove_stamps(row);
        match self.ty().drop {
            Some(_) => self.values.swap_remove_into(row, drops.bin(self.ty())),
            None => self.values.swap_forget(row),
        }
    }

    /// Stamps the written blocks, and says whether there were any.
    pub(crate) fn seal(&mut self, now: Stamp) -> bool {
        self.versions.seal(now)
    }
}
