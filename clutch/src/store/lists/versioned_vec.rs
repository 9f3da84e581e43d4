//! A list of the store's own plain values: the entities of a table, the free list, the links.

use crate::store::values::BLOCK;
use crate::store::writes::{BlockVersions, RowSet, Stamp};

/// Pushes and pops raise no flags. The seal flags the whole end of the list at once.
#[repr(C)]
pub(crate) struct VersionedVec<T> {
    items: Vec<T>,
    /// The least length since the last seal. The rows from here on need no flag.
    settled: usize,
    /// The length at the last seal.
    sealed: usize,
    /// They cover at least the `sealed` rows.
    versions: BlockVersions,
}

impl<T: Copy> VersionedVec<T> {
    #[inline]
    pub(crate) fn items(&self) -> &[T] {
        &self.items
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.items.len()
    }

    pub(crate) fn capacity(&self) -> usize {
        self.items.capacity()
    }

    pub(crate) fn versions(&self) -> &BlockVersions {
        &self.versions
    }

    /// At least each row that was written after `since`, with its item.
    pub(crate) fn rows_since(&self, since: Stamp) -> impl Iterator<Item = (usize, T)> {
        let spans = self.versions.since(since, self.len());
        spans.flat_map(|rows| rows.clone().zip(self.items[rows].iter().copied()))
    }

    pub(crate) fn grow_to(&mut self, capacity: usize) {
        self.items.reserve_exact(capacity.saturating_sub(self.items.len()));
    }

    #[inline]
    pub(crate) fn push(&mut self, item: T) {
        self.items.push(item);
    }

    pub(crate) fn extend(&mut self, items: &[T]) {
        self.items.extend_from_slice(items);
    }

    #[inline]
    pub(crate) fn extend_with(&mut self, items: impl Iterator<Item = T>) {
        self.items.extend(items);
    }

    #[inline]
    pub(crate) fn pop(&mut self) -> Option<T> {
        let item = self.items.pop()?;
        self.settled = self.settled.min(self.items.len());
        Some(item)
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.items.truncate(len);
        self.settled = self.settled.min(len);
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, row: usize) -> &mut T {
        if row < self.settled {
            self.versions.mark_set(row / BLOCK, RowSet::of(row));
        }
        &mut self.items[row]
    }

    /// Removes the item at `row`, and gives the one that took its place.
    #[inline]
    pub(crate) fn swap_remove(&mut self, row: usize) -> Option<T> {
        let last = self.pop()?;
        (row < self.items.len()).then(|| {
            *self.get_mut(row) = last;
            last
        })
    }

    /// Writes `items` from row `start` on, over what is there or past the end.
    pub(crate) fn write(&mut self, start: usize, items: &[T]) {
        let (over, past) = items.split_at(items.len().min(self.items.len() - start));
        self.versions.mark_all(start..self.settled.min(start + over.len()));
        self.items[start..][..over.len()].copy_from_slice(over);
        self.extend(past);
    }

    /// Replaces the items. Those before the first that differs do not count as written.
    pub(crate) fn assign(&mut self, items: &[T])
    where
        T: PartialEq,
    {
        let same = self.items.iter().zip(items).take_while(|(old, new)| old == new).count();
        self.truncate(same);
        self.extend(&items[same..]);
    }

    /// Exchanges the items of two lists, which counts as writing each.
    pub(crate) fn trade(&mut self, other: &mut Self) {
        std::mem::swap(self.edit_from(0), other.edit_from(0));
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.items.shrink_to_fit();
    }

    /// Borrows the items, of which those from `row` on may be changed, and count as written.
    pub(crate) fn edit_from(&mut self, row: usize) -> &mut Vec<T> {
        self.settled = self.settled.min(row);
        &mut self.items
    }

    /// Stamps the written blocks, and says whether there were any.
    pub(crate) fn seal(&mut self, now: Stamp) -> bool {
        self.flag_end().seal(now)
    }

    /// Flags what has been pushed and popped, so that the flags show every write since the last seal.
    pub(super) fn flag_end(&mut self) -> &mut BlockVersions {
        let len = self.items.len();
        if len > self.sealed {
            self.versions.cover(self.items.capacity());
        }
        self.versions.mark_all(self.settled..len.max(self.sealed));
        (self.settled, self.sealed) = (len, len);
        &mut self.versions
    }
}

impl<T> Default for VersionedVec<T> {
    fn default() -> Self {
        Self { items: Vec::new(), settled: 0, sealed: 0, versions: BlockVersions::new() }
    }
}
