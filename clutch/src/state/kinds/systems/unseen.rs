//! The digest of the rows that one `Added` or `Changed` filter has yet to see.

use crate::hash::Hash64;
use crate::map::Map;
use crate::store::{Column, ComponentId, Rows, Stamp, Store, TableId, Watch};

/// How many entities there are, and the sum of their hashes.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub(super) count: u64,
    pub(super) sum: u64,
}

/// While a system sits out, its unseen rows change only in blocks that are written. So a tally is kept
/// for each block, and the total is corrected block by block.
#[derive(Default)]
pub(super) struct UnseenDigest {
    /// The run that the tallies are for.
    last_run: Stamp,
    /// When they were last brought up to date.
    seen: Stamp,
    /// The blocks that have unseen rows, each by its table (none for a sparse set) and number.
    blocks: Map<(Option<TableId>, usize), Tally>,
    total: Tally,
}

impl UnseenDigest {
    pub(super) fn of(
        &mut self,
        component: ComponentId,
        watch: &Watch,
        last_run: Stamp,
        store: &Store,
        now: Stamp,
    ) -> Tally {
        if last_run != self.last_run {
            // A row that changed after the run is in a block that was written after it.
            (self.last_run, self.seen, self.total) = (last_run, last_run, Tally::default());
            self.blocks.clear();
        }
        if let Some(set) = store.components[component].set {
            self.refresh(watch, None, &store.sets[set].rows, store.sets[set].column());
        } else {
            for (id, table) in store.tables.all.since(self.seen) {
                table
                    .column(component)
                    .into_iter()
                    .for_each(|column| self.refresh(watch, Some(id), &table.rows, column));
            }
        }
        self.seen = now;
        self.total
    }

    fn refresh(&mut self, watch: &Watch, table: Option<TableId>, rows: &Rows, column: &Column) {
        let (changes, versions) =
            (column.changes().expect("only tracked components are watched"), column.versions());
        for block in versions.log().since(self.seen, versions.log().covered()) {
            let mut tally = Tally::default();
            for row in changes.unseen(versions.rows_of(block, rows.len()), watch.role, self.last_run) {
                tally.count += 1;
                tally.sum = tally.sum.wrapping_add(Hash64::of([rows.entities()[row].to_bits()]));
            }
            let old = match tally.count {
                0 => self.blocks.remove(&(table, block)),
                _ => self.blocks.insert((table, block), tally),
            };
            let old = old.unwrap_or_default();
            self.total.count = self.total.count + tally.count - old.count;
            self.total.sum = self.total.sum.wrapping_add(tally.sum).wrapping_sub(old.sum);
        }
    }
}
