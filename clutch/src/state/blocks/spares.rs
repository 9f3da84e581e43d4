//! The spare blocks and patches of each type.

use triomphe::{Arc, UniqueArc};

use super::block::Block;
use super::patch::Patch;
use super::shared_vec::{Branch, Spares};
use super::shelf::Shelf;
use crate::component::TypeInfo;
use crate::store::{TypeMap, prefetch};

/// The most rows that a patch holds. Blocks and patches have room for a power of two of rows.
pub(super) const LARGEST_PATCH: usize = 1 << 20;
const SIZES: usize = LARGEST_PATCH.ilog2() as usize + 1;

/// The block in `place`, if no snapshot shares it and it has room for `rows` rows.
#[inline]
pub(super) fn reusable(place: &mut Option<Arc<Block>>, rows: usize) -> Option<&mut Block> {
    place.as_mut().and_then(Arc::get_mut).filter(|block| block.values.capacity() >= rows)
}

/// The spares of one type and size.
#[derive(Default)]
struct Pile {
    /// Blocks whose values are still to be dropped. Until then, `clone_from` can reuse what they own.
    full: Vec<UniqueArc<Block>>,
    empty: Shelf<Block>,
    patches: Shelf<Patch>,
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
        let mut block = pile
            .full
            .pop()
            .or_else(|| pile.empty.take())
            .unwrap_or_else(|| UniqueArc::new(Block::with_room(ty, capacity)));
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

    /// An empty patch with room for `rows` rows, at most `LARGEST_PATCH`.
    pub(super) fn take_patch(&mut self, ty: &'static TypeInfo, rows: usize) -> UniqueArc<Patch> {
        let capacity = rows.next_power_of_two();
        let pile = self.pile(ty, capacity);
        let mut patch =
            self.piles[pile].patches.take().unwrap_or_else(|| UniqueArc::new(Patch::with_room(ty, capacity)));
        patch.rows.values.describe_as(ty);
        patch
    }

    /// Gives up one share of a pile of patches, and shelves those that nothing else holds.
    #[inline]
    pub(super) fn release_patches(&mut self, mut newest: Option<Arc<Patch>>) {
        while let Some(Ok(mut patch)) = newest.map(Arc::try_unique) {
            newest = patch.earlier.take();
            patch.grains.clear();
            patch.rows.stamps.clear();
            patch.rows.values.truncate(0);
            let pile = self.pile(patch.rows.values.ty(), patch.rows.values.capacity());
            self.piles[pile].patches.put(patch);
        }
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
        for pile in &mut self.piles {
            pile.empty.trim();
            pile.patches.trim();
        }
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
