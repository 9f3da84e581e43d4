//! A copy of one block of a list, and the spare blocks of each type.

use std::ops::Range;

use triomphe::{Arc, UniqueArc};

use super::shared_vec::{Branch, Spares};
use super::shelf::Shelf;
use crate::component::TypeInfo;
use crate::store::{BLOCK, Blob, Column, NEVER, RowSet, RowStamps, TypeMap, prefetch};

/// Blocks have room for a power of two of rows, up to `BLOCK`.
const SIZES: usize = BLOCK.ilog2() as usize + 1;

pub(crate) struct Block {
    pub(crate) values: Blob,
    /// One for each row, if the type is tracked.
    pub(crate) stamps: Vec<RowStamps>,
}

impl Block {
    pub(crate) fn new(ty: &'static TypeInfo) -> Self {
        Self { values: Blob::new(ty), stamps: Vec::new() }
    }

    /// Becomes a copy of some rows of a column, reusing what its old values own.
    #[inline]
    pub(super) fn copy_rows(&mut self, column: &Column, rows: Range<usize>) {
        self.values.truncate(rows.len());
        self.values.clone_rows(0, column.values(), rows.clone());
        self.stamps.clear();
        if let Some(changes) = column.changes() {
            self.stamps.reserve(self.values.capacity());
            self.stamps.extend(rows.map(|row| changes.get(row)));
        }
    }

    /// The same for a block that is a copy of those rows already, but for the `written` ones.
    #[inline]
    pub(super) fn patch_rows(&mut self, column: &Column, rows: Range<usize>, written: RowSet) {
        if written == RowSet::ALL || column.ty().copy && written.is_ragged() {
            return self.copy_rows(column, rows);
        }
        self.values.truncate(rows.len());
        self.stamps.truncate(rows.len());
        for span in written.spans(rows.clone()) {
            let at = span.start - rows.start;
            self.values.clone_rows(at, column.values(), span.clone());
            if let Some(changes) = column.changes() {
                self.stamps.resize(self.values.len(), RowStamps::at(NEVER));
                self.stamps[at..].iter_mut().zip(span).for_each(|(stamps, row)| *stamps = changes.get(row));
            }
        }
    }
}

/// The block in `place`, if no snapshot shares it and it has room for `rows` rows.
#[inline]
pub(super) fn reusable(place: &mut Option<Arc<Block>>, rows: usize) -> Option<&mut Block> {
    place.as_mut().and_then(Arc::get_mut).filter(|block| block.values.capacity() >= rows)
}

/// The spare blocks of one type and size.
#[derive(Default)]
struct Pile {
    /// Blocks whose values are still to be dropped. Until then, `clone_from` can reuse what they own.
    full: Vec<UniqueArc<Block>>,
    empty: Shelf<Block>,
}

#[derive(Default)]
pub(super) struct SpareBlocks {
    /// `SIZES` piles for each type.
    piles: Vec<Pile>,
    first_pile: TypeMap<usize>,
    /// The piles that may have full blocks.
    undropped: Vec<usize>,
    branches: Shelf<Branch<Block>>,
}

impl SpareBlocks {
    #[inline]
    fn pile(&mut self, ty: &TypeInfo, capacity: usize) -> usize {
        let first = self.first_pile.get(ty.id).unwrap_or_else(|| {
            let first = self.piles.len();
            self.piles.resize_with(first + SIZES, Pile::default);
            self.first_pile.insert(ty.id, first);
            first
        });
        first + capacity.ilog2() as usize
    }

    /// A block with room for `rows` rows, at most `BLOCK`. It may hold old values.
    #[inline]
    pub(super) fn take(&mut self, ty: &'static TypeInfo, rows: usize) -> UniqueArc<Block> {
        let capacity = rows.next_power_of_two();
        let pile = self.pile(ty, capacity);
        let pile = &mut self.piles[pile];
        let mut block = pile.full.pop().or_else(|| pile.empty.take()).unwrap_or_else(|| {
            let mut block = Block::new(ty);
            block.values.grow_to(capacity);
            UniqueArc::new(block)
        });
        if let Some(next) = pile.empty.peek() {
            (0..4).for_each(|at| prefetch(next.values.data().wrapping_add(128 * at)));
        }
        block.values.describe_as(ty);
        block
    }

    /// Makes the block in `place` one that no snapshot shares, with room for `rows` rows.
    #[inline]
    pub(super) fn own<'a>(
        &mut self,
        place: &'a mut Option<Arc<Block>>,
        ty: &'static TypeInfo,
        rows: usize,
    ) -> &'a mut Block {
        if reusable(place, rows).is_none() {
            let old = place.replace(self.take(ty, rows).shareable());
            self.release(old);
        }
        place.as_mut().and_then(Arc::get_mut).expect("no snapshot shares it")
    }

    /// Drops the values of the spare blocks, so that none outlives the snapshots that held it.
    pub(super) fn drop_values(&mut self) {
        while let Some(&at) = self.undropped.last() {
            let pile = &mut self.piles[at];
            while let Some(mut block) = pile.full.pop() {
                block.values.truncate(0);
                pile.empty.put(block);
            }
            self.undropped.pop();
        }
    }

    pub(super) fn trim(&mut self) {
        self.piles.iter_mut().for_each(|pile| pile.empty.trim());
        self.branches.trim();
    }
}

impl Spares<Block> for SpareBlocks {
    fn branches(&mut self) -> &mut Shelf<Branch<Block>> {
        &mut self.branches
    }

    #[inline]
    fn shelve(&mut self, block: UniqueArc<Block>) {
        let (values, at) = (&block.values, self.pile(block.values.ty(), block.values.capacity()));
        let pile = &mut self.piles[at];
        if values.len() == 0 || values.ty().drop.is_none() {
            return pile.empty.put(block);
        }
        if pile.full.is_empty() {
            self.undropped.push(at);
        }
        pile.full.push(block);
    }
}
