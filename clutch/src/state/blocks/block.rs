//! A copy of one block of a list.

use std::ops::Range;

use crate::component::TypeInfo;
use crate::store::{BLOCK, Blob, Column, GRAIN, NEVER, RowSet, RowStamps};

pub(crate) struct Block {
    pub(crate) values: Blob,
    /// One for each row, if the type is tracked.
    pub(crate) stamps: Vec<RowStamps>,
}

impl Block {
    pub(crate) fn new(ty: &'static TypeInfo) -> Self {
        Self { values: Blob::new(ty), stamps: Vec::new() }
    }

    pub(super) fn with_room(ty: &'static TypeInfo, rows: usize) -> Self {
        let mut block = Self::new(ty);
        block.values.grow_to(rows);
        block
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
    pub(super) fn update_rows(&mut self, column: &Column, rows: Range<usize>, written: RowSet) {
        if written == RowSet::ALL || column.ty().copy && written.is_dense() {
            return self.copy_rows(column, rows);
        }
        if column.changes().is_none()
            && overwrite(&mut self.values, 0, column.values(), rows.clone(), written)
        {
            return;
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

/// Copies the `written` ones among `rows` of `source` to the rows from `at` on, in the commonest and quickest case:
/// they are a whole block of plain bytes, which `target` has values for. It says whether that is the case.
#[inline]
pub(super) fn overwrite(
    target: &mut Blob,
    at: usize,
    source: &Blob,
    rows: Range<usize>,
    written: RowSet,
) -> bool {
    let is_plain = target.ty().copy && rows.len() == BLOCK && at + BLOCK <= target.len();
    if is_plain && written.is_dense() {
        target.clone_rows(at, source, rows);
    } else if is_plain {
        target.overwrite_grains::<GRAIN>(at, source, rows.start, written.grains(0..BLOCK));
    }
    is_plain
}
