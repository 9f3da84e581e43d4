//! The few rows of a column that were written between two snapshots.
//!
//! Scattered writes touch nearly every block of a column. Copying those blocks would cost as much as copying
//! everything, so the image keeps them, and lays a patch with just the written rows on top. Once the patches
//! have piled up, the blocks are replaced after all.

use std::ops::Range;

use triomphe::Arc;

use super::block::Block;
use crate::component::TypeInfo;
use crate::store::{BLOCK, Column, GRAIN, RowSet, Stamp};

/// The most patches that lie on one list. More would make a restore slower than they make snapshots faster.
pub(super) const DEEPEST: usize = 15;

/// What lies under a patch.
#[derive(Clone, Copy, Default)]
pub(super) struct Base {
    /// When the column equalled the blocks, and its length then.
    pub(super) stamp: Stamp,
    pub(super) len: usize,
    /// How many patches lie on the blocks, and how many rows they hold.
    pub(super) patches: usize,
    pub(super) rows: usize,
}

pub(super) struct Patch {
    pub(super) earlier: Option<Arc<Patch>>,
    pub(super) base: Base,
    /// The first row of each grain that it holds, in rising order.
    pub(super) grains: Vec<u32>,
    /// Those grains, end to end. Only the last can be short.
    pub(super) rows: Block,
}

impl Patch {
    pub(super) fn with_room(ty: &'static TypeInfo, rows: usize) -> Self {
        let grains = Vec::with_capacity(rows / GRAIN);
        Self { earlier: None, base: Base::default(), grains, rows: Block::with_room(ty, rows) }
    }

    /// Fills an empty patch.
    pub(super) fn copy_grains(&mut self, column: &Column, grains: &[u32]) {
        self.grains.extend_from_slice(grains);
        let spans = grains.iter().map(|&row| row as usize..column.len().min(row as usize + GRAIN));
        self.rows.values.gather(column.values(), spans.clone());
        if let Some(changes) = column.changes() {
            self.rows.stamps.reserve(self.rows.values.capacity());
            self.rows.stamps.extend(spans.flatten().map(|row| changes.get(row)));
        }
    }

    /// The patches from `newest` down.
    pub(super) fn pile(newest: &Option<Arc<Self>>) -> impl Iterator<Item = &Self> {
        std::iter::successors(newest.as_deref(), |patch| patch.earlier.as_deref())
    }

    /// Where it holds `row`, if it does.
    pub(super) fn find(&self, row: usize) -> Option<usize> {
        let grain = self.grains.binary_search(&((row - row % GRAIN) as u32)).ok()?;
        Some(grain * GRAIN + row % GRAIN)
    }

    pub(super) fn touches(&self, block: usize) -> bool {
        let next = self.grains.partition_point(|&row| (row as usize) < block * BLOCK);
        self.grains.get(next).is_some_and(|&row| row as usize / BLOCK == block)
    }
}

/// Reads the blocks of a list through its patches, in rising order.
pub(super) struct PatchReader<'a> {
    /// The newest is first. Each comes with how many of its grains have been passed.
    patches: [Option<(&'a Patch, usize)>; DEEPEST],
}

impl<'a> PatchReader<'a> {
    pub(super) fn new(newest: &'a Option<Arc<Patch>>) -> Self {
        let mut pile = Patch::pile(newest);
        Self { patches: std::array::from_fn(|_| Some((pile.next()?, 0))) }
    }

    /// Shows `visit` the `wanted` ones among the `rows` of one block, in runs, each with the copy that holds it and
    /// its place there. `under` is the block under the patches.
    #[inline]
    pub(super) fn read(
        &mut self,
        under: Option<&'a Block>,
        rows: Range<usize>,
        wanted: RowSet,
        mut visit: impl FnMut(Range<usize>, &'a Block, usize),
    ) {
        let under = || under.expect("a row that no patch holds is in a block");
        if self.patches[0].is_none() {
            return wanted
                .spans(rows.clone())
                .for_each(|span| visit(span.clone(), under(), span.start - rows.start));
        }
        let mut found = [None; BLOCK / GRAIN];
        for (patch, passed) in self.patches.iter_mut().map_while(Option::as_mut) {
            while let Some(row) =
                patch.grains.get(*passed).map(|&row| row as usize).filter(|&row| row < rows.end)
            {
                if row >= rows.start {
                    found[row % BLOCK / GRAIN].get_or_insert((&patch.rows, *passed * GRAIN));
                }
                *passed += 1;
            }
        }
        for first in wanted.grains(rows.clone()) {
            let (copy, at) = found[first % BLOCK / GRAIN].unwrap_or_else(|| (under(), first - rows.start));
            visit(first..rows.end.min(first + GRAIN), copy, at);
        }
    }
}
