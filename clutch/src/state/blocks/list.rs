//! One list at one moment.

use std::ptr;

use parking_lot::Mutex;
use triomphe::Arc;

use super::block::Block;
use super::patch::Patch;
use super::shared_vec::{Purpose, SharedVec, Spares};
use super::spares::SpareBlocks;
use crate::component::{TypeInfo, plain};
use crate::store::{BLOCK, Blob, RowStamps};

/// A column or a plain list at one moment. Cloning one copies no value.
#[derive(Clone)]
pub(crate) struct ListImage {
    pub(super) ty: &'static TypeInfo,
    pub(super) len: usize,
    pub(super) block_rows: usize,
    pub(super) blocks: SharedVec<Block>,
    /// What overrides rows of the blocks. A list of plain values has none.
    pub(super) patches: Option<Arc<Patch>>,
    /// A load puts all the values of a column here instead. They may not be `Clone`, so the one
    /// restore that follows moves them.
    pub(super) loaded_values: Option<Arc<Mutex<Block>>>,
}

impl ListImage {
    pub(super) const EMPTY: Self = Self {
        ty: plain::<()>(),
        len: 0,
        block_rows: BLOCK,
        blocks: SharedVec::EMPTY,
        patches: None,
        loaded_values: None,
    };

    /// An image of plain values that no store holds yet.
    pub(crate) fn of<T: Plain>(items: &[T]) -> Self {
        let mut image = Self::EMPTY;
        image.assign(items, &mut SpareBlocks::default());
        image
    }

    /// An image of freshly decoded values, which can be restored once and not be read.
    #[cfg(feature = "save")]
    pub(crate) fn loaded(block: Block) -> Self {
        let (ty, len) = (block.values.ty(), block.values.len());
        Self { ty, len, loaded_values: Some(Arc::new(Mutex::new(block))), ..Self::EMPTY }
    }

    /// Becomes a copy of `items`, and keeps the blocks that already match.
    pub(super) fn assign<T: Plain>(&mut self, items: &[T], spares: &mut SpareBlocks) {
        let end = self.blocks().max(items.len().div_ceil(BLOCK));
        (self.ty, self.len) = (plain::<T>(), items.len());
        for block in 0..end {
            let items = items.chunks(BLOCK).nth(block).unwrap_or_default();
            if self.items_in::<T>(block) == items {
                continue;
            }
            self.blocks.update(
                Purpose::Replace,
                block + 1,
                |from| from.max(block),
                spares,
                |_, place, spares| match items {
                    [] => spares.release(place.take()),
                    _ => spares.own(place, plain::<T>(), items.len()).values.assign(items),
                },
            );
        }
    }

    pub(crate) fn ty(&self) -> &'static TypeInfo {
        self.ty
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// How many blocks there are.
    pub(crate) fn blocks(&self) -> usize {
        self.len.div_ceil(self.block_rows)
    }

    /// One of the blocks under the patches.
    #[inline]
    pub(super) fn block(&self, block: usize) -> Option<&Block> {
        self.blocks.get(block).map(|block| &**block)
    }

    /// The newest patch that holds a row of `block`.
    fn patch_on(&self, block: usize) -> Option<&Patch> {
        Patch::pile(&self.patches).find(|patch| patch.touches(block))
    }

    /// The values of a block, unless some lie elsewhere.
    pub(crate) fn values_in(&self, block: usize) -> Option<&Blob> {
        let rows = self.block_rows.min(self.len - block * self.block_rows);
        let values = self.block(block).map(|block| &block.values);
        values.filter(|values| values.len() == rows && self.patch_on(block).is_none())
    }

    /// The copy that holds `row`, and its place there.
    fn find(&self, row: usize) -> (&Block, usize) {
        let patched = Patch::pile(&self.patches).find_map(|patch| Some((&patch.rows, patch.find(row)?)));
        let under = || Some((self.block(row / self.block_rows)?, row % self.block_rows));
        patched.or_else(under).expect("a list holds each of its rows")
    }

    /// The plain values in one block. There are none past the end.
    pub(crate) fn items_in<T: Plain>(&self, block: usize) -> &[T] {
        self.blocks.get(block).map_or(&[], |block| block.values.as_slice())
    }

    pub(crate) fn items<T: Plain>(&self) -> impl Iterator<Item = T> {
        (0..self.blocks()).flat_map(|block| self.items_in(block)).copied()
    }

    pub(crate) fn item<T: Plain>(&self, row: usize) -> Option<T> {
        self.items_in(row / self.block_rows).get(row % self.block_rows).copied()
    }

    /// The values among which that of `row` is, and its place in them.
    pub(crate) fn value(&self, row: usize) -> (&Blob, usize) {
        let (copy, at) = self.find(row);
        (&copy.values, at)
    }

    /// The stamps of a row of a tracked component.
    pub(crate) fn stamps(&self, row: usize) -> RowStamps {
        let (copy, at) = self.find(row);
        copy.stamps[at]
    }

    /// Whether both images hold the very same copy of a block, which shows that it was not written between them.
    pub(crate) fn shares_block(&self, other: &Self, block: usize) -> bool {
        // Rows that have gone from the end of a list are still in the block under its patches.
        let rows = |list: &Self| list.len.saturating_sub(block * list.block_rows).min(list.block_rows);
        rows(self) == rows(other)
            && match [self, other].map(|list| list.patch_on(block)) {
                [None, None] => self.block(block).zip(other.block(block)).is_some_and(|(a, b)| ptr::eq(a, b)),
                [a, b] => a.zip(b).is_some_and(|(a, b)| ptr::eq(a, b)),
            }
    }

    /// The blocks of either image that they do not share.
    pub(crate) fn unshared_blocks(&self, other: &Self) -> impl Iterator<Item = usize> {
        (0..self.blocks().max(other.blocks())).filter(|&block| !self.shares_block(other, block))
    }
}

impl Default for ListImage {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// The types that the store keeps in plain lists.
pub(crate) trait Plain: Copy + PartialEq + Send + Sync + 'static {}

impl<T: Copy + PartialEq + Send + Sync + 'static> Plain for T {}
