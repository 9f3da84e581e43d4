//! A copy of one block of a list.

use std::ops::Range;

use crate::component::TypeInfo;
use crate::store::{Blob, Column, NEVER, RowSet, RowStamps};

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
        if written == RowSet::ALL {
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
