//! Copying the written blocks of one list into its image, and back.

use std::collections::VecDeque;
use std::ops::Range;

use triomphe::{Arc, UniqueArc};

use super::block::Block;
use super::list::{ListImage, Plain};
use super::patch::{Base, DEEPEST, PatchReader};
use super::shared_vec::{Purpose, Spares};
use super::spares::{LARGEST_PATCH, SpareBlocks, reusable};
use crate::component::{TypeInfo, plain};
use crate::pool;
use crate::store::{
    BLOCK, Blob, BlockVersions, Column, GRAIN, GrainCopies, NEVER, PendingDrops, RowSet, RowStamps, Stamp,
    VersionedVec, prefetch,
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
    /// Whether the image that is being captured is the latest one, which is brought up to date where it is.
    /// Its blocks are then seldom shared, so they can take the written rows with no patch.
    pub(crate) in_place: bool,
    /// Scratch: the first row of each written grain of a column.
    grains: Vec<u32>,
    pub(super) spares: SpareBlocks,
    /// During a restore: the clones that are still to be committed, in order.
    pub(super) staged: VecDeque<UniqueArc<Block>>,
}

impl ListCopier {
    #[inline]
    pub(crate) fn capture_column(&mut self, image: &mut ListImage, column: &Column) {
        if column.versions().log().any_since(self.since) && !self.patch(image, column) {
            self.replace_blocks(image, column);
        }
    }

    /// Lays a patch on the image, unless too much was written or it has too many. It says whether it did.
    fn patch(&mut self, image: &mut ListImage, column: &Column) -> bool {
        let (len, versions, since) = (column.len(), column.versions(), self.since);
        let unpatched = Base { stamp: since, len: image.len, ..Base::default() };
        let base = image.patches.as_ref().map_or(unpatched, |patch| patch.base);
        if since == NEVER || !versions.knows_rows() || base.patches == DEEPEST || self.in_place {
            return false;
        }
        // A patch must be much smaller than the blocks that it spares, and the whole pile than the list.
        let (most, mut spared) = (len.saturating_sub(base.rows).min(len / 4).min(LARGEST_PATCH), 0);
        self.grains.clear();
        for block in versions.log().since(since, versions.blocks(len)) {
            let rows = versions.rows_of(block, len);
            spared += rows.len();
            versions.written(block, since).grains(rows).for_each(|row| self.grains.push(row as u32));
            if self.grains.len() * GRAIN > most {
                return false;
            }
        }
        let rows = self.grains.len() * GRAIN;
        // A few blocks of a long list are cheap to replace, and that takes the same memory each time.
        if rows == 0 || rows > spared / 4 || base.patches == 0 && spared < len / 16 {
            return false;
        }
        let mut patch = self.spares.take_patch(column.ty(), rows);
        patch.copy_grains(column, &self.grains);
        patch.base = Base { patches: base.patches + 1, rows: base.rows + rows, ..base };
        patch.earlier = image.patches.take();
        (image.ty, image.len, image.patches) = (column.ty(), len, Some(patch.shareable()));
        true
    }

    /// Replaces the blocks that were written since the image last had no patch.
    fn replace_blocks(&mut self, image: &mut ListImage, column: &Column) {
        let mut since = self.since;
        if let Some(patch) = &image.patches {
            (since, image.len) = (patch.base.stamp, patch.base.len);
        }
        self.spares.release_patches(image.patches.take());
        let (ty, len, versions) = (column.ty(), column.len(), column.versions());
        let room = block_room(column.values().capacity(), versions);
        if !self.is_worth_sharing(column, since) {
            let mut copies = is_scattered_bytes(column).then(|| GrainCopies::out_of_column(column.values()));
            return self.capture(
                image,
                ty,
                len,
                versions,
                since,
                #[inline(always)]
                |place, rows, spares| {
                    let is_whole = |block: &mut Block| rows.len() == BLOCK && block.values.len() == BLOCK;
                    match &mut copies {
                        Some(copies) if reusable(place, room).is_some_and(is_whole) => {
                            let (block, number) =
                                (reusable(place, room).expect("as just seen"), rows.start / BLOCK);
                            copies.add(number, &mut block.values, versions.written(number, since).0);
                        }
                        _ => update_block(place, column, rows, since, spares),
                    }
                },
            );
        }
        // The threads fill the blocks that can be reused, and leave rows for those that cannot.
        let mut copies = Vec::with_capacity(versions.blocks(len));
        self.capture(image, ty, len, versions, since, |place, rows, spares| {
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
        self.capture(image, plain::<T>(), list.len(), list.versions(), self.since, |place, rows, spares| {
            spares.own(place, plain::<T>(), room).values.assign(&list.items()[rows]);
        });
    }

    /// Has `fill` replace each block of a list of `len` rows that was written after `since`.
    #[inline]
    fn capture<'a>(
        &mut self,
        image: &'a mut ListImage,
        ty: &'static TypeInfo,
        len: usize,
        versions: &BlockVersions,
        since: Stamp,
        mut fill: impl FnMut(&'a mut Option<Arc<Block>>, Range<usize>, &mut SpareBlocks),
    ) {
        if !versions.log().any_since(since) {
            return;
        }
        let end = versions.blocks(image.len.max(len));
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
        let mut image = std::mem::take(image);
        self.spares.release_patches(image.patches.take());
        image.blocks.recycle(&mut self.spares);
    }

    /// The first step of restoring a column, which runs `Clone` but changes nothing. Columns must be
    /// committed in the order that they were staged.
    pub(crate) fn stage(&mut self, image: &ListImage, column: &Column) {
        if column.ty().copy || image.loaded_values.is_some() {
            return;
        }
        let (versions, mut reader) = (column.versions(), PatchReader::new(&image.patches));
        for block in versions.log().since(self.since, image.blocks()) {
            let rows = versions.rows_of(block, image.len);
            let (mut clone, mut end) = (self.spares.take(column.ty(), rows.len()), 0);
            // The clones of a block's written rows lie end to end.
            reader.read(image.block(block), rows, versions.written(block, self.since), |span, copy, at| {
                clone.values.clone_rows(end, &copy.values, at..at + span.len());
                end += span.len();
            });
            clone.values.truncate(end);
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
        let (mut reader, is_copy) = (PatchReader::new(&image.patches), column.ty().copy);
        let copied = if image.patches.is_none() { self.commit_whole_blocks(image, column) } else { 0 };
        let mut block = column.versions().log().next_since(self.since, copied);
        while block < image.blocks() {
            let rows = column.versions().rows_of(block, image.len);
            let written = column.versions().written(block, self.since);
            column.versions_mut().mark_set(block, written);
            if !is_copy {
                self.commit_staged(column.values_mut(), written.spans(rows.clone()), drops);
            }
            if is_copy || column.changes().is_some() {
                reader.read(image.block(block), rows, written, |span, copy, at| {
                    if is_copy {
                        column.values_mut().clone_rows(span.start, &copy.values, at..at + span.len());
                    }
                    restore_stamps(column, span, copy.stamps.get(at..).unwrap_or_default());
                });
            }
            block = column.versions().log().next_since(self.since, block + 1);
        }
    }

    /// Restores the whole blocks that the column has rows for, if there is a quick way, and says how many those are.
    fn commit_whole_blocks(&self, image: &ListImage, column: &mut Column) -> usize {
        let (since, whole) = (self.since, column.len() / BLOCK);
        let mut blocks = image.blocks.cursor();
        let mut values_in = |block| &blocks(block).expect("an image with no patch has every block").values;
        let is_shared = self.is_worth_sharing(column, since);
        if is_scattered_bytes(column) && !is_shared {
            let (values, versions) = column.values_and_versions();
            let (mut copies, mut block) =
                (GrainCopies::into_column(values), versions.log().next_since(since, 0));
            while block < whole {
                let written = versions.written(block, since);
                copies.add(block, values_in(block), written.0);
                versions.mark_set(block, written);
                block = versions.log().next_since(since, block + 1);
            }
        } else if is_shared {
            let written = Vec::from_iter(column.versions().log().since(since, whole));
            column
                .values_mut()
                .overwrite_in_parallel(written.iter().map(|&block| (block * BLOCK, values_in(block))));
            for block in written {
                column.versions_mut().mark_set(block, RowSet::ALL);
                restore_stamps(
                    column,
                    block * BLOCK..(block + 1) * BLOCK,
                    image.block(block).map_or(&[], |block| &block.stamps),
                );
            }
        } else {
            return 0;
        }
        whole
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
    fn is_worth_sharing(&self, column: &Column, since: Stamp) -> bool {
        let len = column.len();
        let large = |rows: usize| rows.saturating_mul(column.ty().layout.size()) >= SHARED_COPY;
        let is_whole = |&block: &usize| column.versions().written(block, since) == RowSet::ALL;
        let written = || column.versions().log().since(since, len / BLOCK).filter(is_whole).count() * BLOCK;
        self.parallel && column.ty().copy && large(len) && large(written()) && pool::threads() > 1
    }
}

/// Makes the block in `place`, which is a copy of `rows` as they were at `since`, a copy of them as they are.
#[inline(never)]
fn update_block(
    place: &mut Option<Arc<Block>>,
    column: &Column,
    rows: Range<usize>,
    since: Stamp,
    spares: &mut SpareBlocks,
) {
    let (versions, room) = (column.versions(), block_room(column.values().capacity(), column.versions()));
    match reusable(place, room) {
        Some(block) => block.update_rows(column, rows.clone(), versions.written(rows.start / BLOCK, since)),
        None => spares.own(place, column.ty(), room).copy_rows(column, rows),
    }
}

/// Whether a column has been written here and there, and its whole blocks can be copied as mere bytes.
fn is_scattered_bytes(column: &Column) -> bool {
    column.versions().knows_rows() && column.ty().copy && column.changes().is_none() && column.len() >= BLOCK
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
