//! Copying the written blocks of one list into its image, and back.

use std::collections::VecDeque;
use std::ops::Range;

use triomphe::{Arc, UniqueArc};

use super::block::{Block, SpareBlocks, reusable};
use super::list::{ListImage, Plain};
use super::shared_vec::{Purpose, Spares};
use crate::component::{TypeInfo, plain};
use crate::pool;
use crate::store::{
    BLOCK, Blob, BlockVersions, Column, PendingDrops, RowSet, RowStamps, Stamp, VersionedVec, prefetch,
};

/// Copies of at least this many bytes are shared between threads.
const SHARED_COPY: usize = 4 << 20;
const BLOCKS_PER_TASK: usize = 64;

/// Copies the blocks of lists into images and back.
#[derive(Default)]
pub(crate) struct ListCopier {
    /// When the store last equalled the image. Only blocks that were written later are copied.
    pub(super) since: Stamp,
    pub(super) parallel: bool,
    pub(super) spares: SpareBlocks,
    /// During a restore: the clones that are still to be committed, in order.
    pub(super) staged: VecDeque<UniqueArc<Block>>,
}

impl ListCopier {
    pub(crate) fn capture_column(&mut self, image: &mut ListImage, column: &Column) {
        let (ty, len, versions) = (column.ty(), column.len(), column.versions());
        let room = block_room(column.values().capacity(), versions);
        if !self.is_worth_sharing(column) {
            let since = self.since;
            return self.capture(image, ty, len, versions, |place, rows, spares| {
                match reusable(place, room) {
                    Some(block) => {
                        block.patch_rows(column, rows.clone(), versions.written(rows.start / BLOCK, since))
                    }
                    None => spares.own(place, ty, room).copy_rows(column, rows),
                }
            });
        }
        // The threads fill the blocks that can be reused, and leave rows for those that cannot.
        let mut copies = Vec::with_capacity(versions.blocks(len));
        self.capture(image, ty, len, versions, |place, rows, spares| {
            place.get_or_insert_with(|| spares.take(ty, room).shareable());
            copies.push((place, Some(rows)));
        });
        pool::for_each(&mut Vec::from_iter(copies.chunks_mut(BLOCKS_PER_TASK)), |_, copies| {
            copies.iter().flat_map(|(place, _)| &**place).for_each(|block| prefetch(block.heap_ptr()));
            for (place, rows) in copies.iter_mut() {
                if let Some(block) = reusable(place, room) {
                    block.copy_rows(column, rows.take().expect("each is visited once"));
                }
            }
        });
        for (place, rows) in copies {
            rows.into_iter().for_each(|rows| self.spares.own(place, ty, room).copy_rows(column, rows));
        }
    }

    pub(crate) fn capture_vec<T: Plain>(&mut self, image: &mut ListImage, list: &VersionedVec<T>) {
        let room = block_room(list.capacity(), list.versions());
        self.capture(image, plain::<T>(), list.len(), list.versions(), |place, rows, spares| {
            spares.own(place, plain::<T>(), room).values.assign(&list.items()[rows]);
        });
    }

    /// Has `fill` replace each written block of a list of `len` rows.
    #[inline]
    fn capture<'a>(
        &mut self,
        image: &'a mut ListImage,
        ty: &'static TypeInfo,
        len: usize,
        versions: &BlockVersions,
        mut fill: impl FnMut(&'a mut Option<Arc<Block>>, Range<usize>, &mut SpareBlocks),
    ) {
        if !versions.log().any_since(self.since) {
            return;
        }
        let (since, end) = (self.since, versions.blocks(image.len.max(len)));
        (image.ty, image.len, image.block_rows) = (ty, len, versions.block_rows());
        let next = |from| versions.log().next_since(since, from);
        image.blocks.update(Purpose::Replace, end, next, &mut self.spares, |block, place, spares| {
            match versions.rows_of(block, len) {
                rows if rows.is_empty() => spares.release(place.take()),
                rows => fill(place, rows, spares),
            }
        });
    }

    /// Captures a short list that keeps no record of its writes, by comparing it with the image.
    pub(crate) fn capture_slice<T: Plain>(&mut self, image: &mut ListImage, items: &[T]) {
        image.assign(items, &mut self.spares);
    }

    /// Empties an image, and keeps the memory that no other shares.
    pub(crate) fn recycle(&mut self, image: &mut ListImage) {
        std::mem::take(image).blocks.recycle(&mut self.spares);
    }

    /// The first step of restoring a column, which runs `Clone` but changes nothing. Columns must be
    /// committed in the order that they were staged.
    pub(crate) fn stage(&mut self, image: &ListImage, column: &Column) {
        if column.ty().copy || image.loaded_values.is_some() {
            return;
        }
        for block in column.versions().log().since(self.since, image.blocks()) {
            let (source, rows) = (&image.block(block).values, column.versions().rows_of(block, image.len));
            let mut clone = self.spares.take(column.ty(), source.capacity());
            clone.values.truncate(0);
            // The clones of a block's written rows lie end to end.
            for span in column.versions().written(block, self.since).spans(rows.clone()) {
                let at = clone.values.len();
                clone.values.clone_rows(at, source, span.start - rows.start..span.end - rows.start);
            }
            self.staged.push_back(clone);
        }
    }

    /// The second step, which runs no user code. The values that it displaces go to `drops`.
    pub(crate) fn commit(&mut self, image: &ListImage, column: &mut Column, drops: &mut PendingDrops) {
        if !column.versions().log().any_since(self.since) {
            return;
        }
        let (ty, held) = (column.ty(), column.len());
        column.grow_to(image.len);
        let kept = if image.loaded_values.is_some() { 0 } else { held.min(image.len) };
        column.versions_mut().mark_all(kept..held);
        match ty.drop {
            Some(_) if kept < held => column.values_mut().move_tail(kept, drops.bin(ty)),
            _ => column.values_mut().truncate(kept),
        }
        if let Some(loaded) = &image.loaded_values {
            let mut loaded = loaded.lock();
            loaded.values.move_tail(0, column.values_mut());
            column.versions_mut().mark_all(0..image.len);
            restore_stamps(column, 0..image.len, &loaded.stamps);
        } else {
            self.commit_blocks(image, column, drops);
        }
        assert_eq!(column.len(), image.len, "a column was committed without being staged");
    }

    fn commit_blocks(&mut self, image: &ListImage, column: &mut Column, drops: &mut PendingDrops) {
        // Threads take the whole blocks that the column has rows for. The loop below does the rest.
        let shared = if self.is_worth_sharing(column) { column.len() / BLOCK } else { 0 };
        if shared > 0 {
            let blocks = Vec::from_iter(column.versions().log().since(self.since, shared));
            let pieces = blocks.into_iter().map(|block| (block * BLOCK, &image.block(block).values));
            column.values_mut().overwrite_in_parallel(pieces);
        }
        let mut block = column.versions().log().next_since(self.since, 0);
        while block < image.blocks() {
            let (source, rows) = (image.block(block), column.versions().rows_of(block, image.len));
            let written = column.versions().written(block, self.since);
            let values = column.values_mut();
            if !values.ty().copy {
                self.commit_staged(values, written.spans(rows.clone()), drops);
            } else if block >= shared {
                for span in (if written.is_ragged() { RowSet::ALL } else { written }).spans(rows.clone()) {
                    values.clone_rows(
                        span.start,
                        &source.values,
                        span.start - rows.start..span.end - rows.start,
                    );
                }
            }
            column.versions_mut().mark_set(block, written);
            if column.changes().is_some() {
                for span in written.spans(rows.clone()) {
                    restore_stamps(column, span.clone(), &source.stamps[span.start - rows.start..]);
                }
            }
            block = column.versions().log().next_since(self.since, block + 1);
        }
    }

    fn commit_staged(
        &mut self,
        values: &mut Blob,
        spans: impl Iterator<Item = Range<usize>>,
        drops: &mut PendingDrops,
    ) {
        let mut staged = self.staged.pop_front().expect("a column is staged before it is committed");
        let mut swapped = 0;
        for span in spans {
            let held = span.start..span.end.min(values.len());
            values.swap_rows(held.clone(), &mut staged.values, swapped);
            swapped += held.len();
        }
        staged.values.move_tail(swapped, values);
        if values.ty().drop.is_some() {
            staged.values.move_tail(0, drops.bin(values.ty()));
        }
        self.spares.shelve(staged);
    }

    /// Restores a plain list, which needs no staging.
    pub(crate) fn commit_vec<T: Plain>(&self, image: &ListImage, list: &mut VersionedVec<T>) {
        list.truncate(image.len);
        list.grow_to(image.len);
        let mut block = list.versions().log().next_since(self.since, 0);
        while block < image.blocks() {
            let (first, items) = (block * BLOCK, image.items_in(block));
            for span in list.versions().written(block, self.since).spans(0..items.len()) {
                list.write(first + span.start, &items[span]);
            }
            block = list.versions().log().next_since(self.since, block + 1);
        }
    }

    /// Whether so much of a column is to be copied that threads should share it.
    #[inline]
    fn is_worth_sharing(&self, column: &Column) -> bool {
        let len = column.len();
        let large = |rows: usize| rows.saturating_mul(column.ty().layout.size()) >= SHARED_COPY;
        let written = || column.versions().since(self.since, len).map(|rows| rows.len()).sum();
        self.parallel && column.ty().copy && large(len) && large(written()) && pool::threads() > 1
    }
}

/// How many rows the blocks of a list have room for. It goes by the list's capacity, so that it stays the
/// same while the length wavers.
fn block_room(capacity: usize, versions: &BlockVersions) -> usize {
    capacity.min(versions.block_rows())
}

/// Gives restored rows their old stamps.
#[inline]
fn restore_stamps(column: &mut Column, rows: Range<usize>, stamps: &[RowStamps]) {
    if let Some(changes) = column.changes_mut() {
        rows.zip(stamps).for_each(|(row, &stamps)| changes.set(row, stamps));
    }
}
