//! Copying scattered rows between a column and whole blocks of it.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ptr;

use super::blob::Blob;
use super::raw::move_values;

/// How many neighbouring rows count as written together.
pub(crate) const GRAIN: usize = 4;

/// The rows in a block. Queries and the checksum format depend on it. Only logs use another size.
pub(crate) const BLOCK: usize = GRAIN * u64::BITS as usize;

/// How many copies wait before they are made.
const BATCH: usize = 128;

/// With more grains than this, copying the whole block is quicker.
const DENSE: usize = 20;
const _: () = assert!(DENSE.is_multiple_of(4));

/// Makes the copies in batches, and the last when it is dropped. Nearly every copy misses the caches, and those
/// waits overlap only in a loop whose branches can be predicted.
pub(crate) struct GrainCopies<'a, const INTO_COLUMN: bool> {
    column: &'a Blob,
    /// From where, and to where. There is room for one more block past `BATCH`.
    waiting: [(*mut u8, *mut u8); BATCH + DENSE],
    len: usize,
    /// The blocks stay borrowed until their copies are made.
    blocks: PhantomData<&'a mut Blob>,
}

impl<'a> GrainCopies<'a, true> {
    /// The type must be `Copy`.
    pub(crate) fn into_column(column: &'a mut Blob) -> Self {
        Self::new(column)
    }

    /// Copies the `grains` of a whole block, given by a bit for each, to its place in the column.
    #[inline]
    pub(crate) fn add(&mut self, number: usize, block: &'a Blob, grains: u64) {
        self.push(number, block, grains);
    }
}

impl<'a> GrainCopies<'a, false> {
    /// The type must be `Copy`.
    pub(crate) fn out_of_column(column: &'a Blob) -> Self {
        Self::new(column)
    }

    /// Copies the `grains` of a whole block, given by a bit for each, from its place in the column.
    #[inline]
    pub(crate) fn add(&mut self, number: usize, block: &'a mut Blob, grains: u64) {
        self.push(number, block, grains);
    }
}

impl<'a, const INTO_COLUMN: bool> GrainCopies<'a, INTO_COLUMN> {
    fn new(column: &'a Blob) -> Self {
        assert!(column.ty().copy, "only `Copy` values are copied as bytes");
        Self { column, waiting: [(ptr::null_mut(), ptr::null_mut()); _], len: 0, blocks: PhantomData }
    }

    #[inline]
    fn grain_size(&self) -> usize {
        GRAIN * self.column.ty().layout.size()
    }

    #[inline]
    fn push(&mut self, number: usize, block: &Blob, mut grains: u64) {
        if !ptr::eq(block.ty(), self.column.ty()) {
            block.expect_type(self.column.ty().id);
        }
        assert!(block.len() == BLOCK && number < self.column.len() / BLOCK, "the block is not whole");
        let (size, count) = (self.grain_size(), grains.count_ones() as usize);
        let place = self.column.data().wrapping_add(number * (BLOCK / GRAIN) * size);
        let (from, to) = if INTO_COLUMN { (block.data(), place) } else { (place, block.data()) };
        if count > DENSE {
            // SAFETY: both hold a block of values of one `Copy` type, and the target is borrowed exclusively.
            return unsafe { ptr::copy_nonoverlapping(from, to, BLOCK / GRAIN * size) };
        }
        // Four at a time, so that the loop mostly runs once. Those that are too many are not counted.
        for four in self.waiting[self.len..].as_chunks_mut::<4>().0.iter_mut().take(count.div_ceil(4)) {
            for copy in four {
                let offset = grains.trailing_zeros() as usize * size;
                *copy = (from.wrapping_add(offset), to.wrapping_add(offset));
                grains &= grains.wrapping_sub(1);
            }
        }
        self.len += count;
        if self.len >= BATCH {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let size = self.grain_size();
        for &copy in &self.waiting[..std::mem::take(&mut self.len)] {
            // SAFETY: each is a grain of two blobs of one `Copy` type. Both are still borrowed, the target exclusively.
            unsafe { move_values([copy], size) };
        }
    }
}

impl<const INTO_COLUMN: bool> Drop for GrainCopies<'_, INTO_COLUMN> {
    fn drop(&mut self) {
        self.flush();
    }
}
