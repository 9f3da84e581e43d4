//! The order of a query, as a sequence of spans: runs of rows that lie together in memory.
//!
//! Iterators, `for_each`, chunks and the parallel methods all follow one [`Walk`], so they cannot
//! disagree about order. A walk meets each entity at most once.
#![allow(unsafe_code)]

use std::ops::Range;

use super::fetch::{RowRef, RunStamps, Source, Term};
use crate::access::NodeSummary;
use crate::entity::Entity;
use crate::store::{BLOCK, Column, NONE, Plan, SparseSet, Store, TableId, View};

/// What is fixed for the life of a query. The plan is up to date for the store.
#[derive(Clone, Copy)]
pub(super) struct QueryContext<'w> {
    pub(super) store: &'w Store,
    pub(super) plan: &'w Plan,
    pub(super) stamps: RunStamps,
    /// The slot whose subtree the query is confined to, or `NONE`.
    pub(super) root: u32,
}

impl<'w> QueryContext<'w> {
    #[inline(always)]
    pub(super) fn source(&self, table: TableId, views: *const View) -> Source<'w> {
        Source { store: self.store, table, views, stamps: self.stamps }
    }

    #[inline(always)]
    fn driver(&self) -> Option<&'w SparseSet> {
        self.store.sets.get(self.plan.views[self.plan.driver?].index as usize)
    }

    #[inline(always)]
    fn one_row(&self, slot: u32) -> Option<Span<'w>> {
        let place = self.store.place_of(slot);
        // SAFETY: the table has this row, and the plan is up to date.
        let views = unsafe { self.plan.views_by_table().get(place.table) }?;
        let (source, row) = (self.source(place.table, views), place.row as usize);
        Some(Span {
            source,
            entities: self.store.tables[place.table].rows.entities().as_ptr(),
            rows: row..row + 1,
        })
    }
}

/// RowRef least one row of a table that may match.
pub(super) struct Span<'w> {
    source: Source<'w>,
    pub(super) entities: *const Entity,
    pub(super) rows: Range<usize>,
}

impl Span<'_> {
    /// # Safety
    /// The walk's plan must be that of `Q`.
    #[inline(always)]
    pub(super) unsafe fn open<Q: Term>(&self) -> Q::Fetch {
        // SAFETY: the source is at the table's first view.
        unsafe { Q::open(&mut { self.source }) }
    }

    #[inline(always)]
    pub(super) fn first(&self) -> RowRef {
        // SAFETY: a span is not empty.
        unsafe { at(self.entities, self.rows.start) }
    }
}

/// # Safety
/// `row` must be one of a span with these `entities`.
#[inline(always)]
pub(super) unsafe fn at(entities: *const Entity, row: usize) -> RowRef {
    // SAFETY: a span's rows are within its entities.
    RowRef { row, entity: unsafe { *entities.add(row) } }
}

/// The part of a query that is still to be visited.
#[derive(Clone, Copy)]
pub(super) struct Walk<'w> {
    pub(super) context: QueryContext<'w>,
    /// The tables that are left, as positions in the plan.
    table: usize,
    tables_end: usize,
    /// The next row of the first table or of the driving sparse set; or the next slot of a scope.
    next: usize,
    /// Where the last table or the sparse set is cut off; or how many slots of a scope are left.
    limit: usize,
}

impl<'w> Walk<'w> {
    #[inline(always)]
    pub(super) fn new(context: QueryContext<'w>) -> Self {
        let next = if context.root == NONE { 0 } else { context.root as usize };
        Self { context, table: 0, tables_end: context.plan.tables.len(), next, limit: usize::MAX }
    }

    /// The next span for the query `Q`. With `gradual`, no span is longer than what came before it
    /// in its table, so that a loop that stops early has not stamped much that it did not visit.
    #[inline(always)]
    pub(super) fn next<Q: Term>(&mut self, gradual: bool) -> Option<Span<'w>> {
        let summary = const { Q::NODE.summary() };
        if self.context.root != NONE {
            loop {
                let slot = self.next_slot()?;
                if let Some(span) = self.context.one_row(slot) {
                    return Some(span);
                }
            }
        }
        if summary.requires_sparse {
            return self.next_in_set(summary);
        }
        let QueryContext { store, plan, .. } = self.context;
        while self.table < self.tables_end {
            // SAFETY: `tables_end` is within the plan's tables, which are all in the store.
            let (id, table) = unsafe {
                let id = *plan.tables.get_unchecked(self.table);
                (id, store.tables.get_unchecked(id))
            };
            let views = (self.table + 1) * const { Q::NODE.terms() };
            let end = self.cut(table.rows.len());
            let mut rows = self.next..end;
            if summary.watches
                && let Some(term) = plan.watch
            {
                rows =
                    self.skip_unchanged(&table.rows.columns[plan.views[views + term].index as usize], rows);
            } else if gradual {
                rows.end = end.min(rows.start + rows.start.max(BLOCK));
            }
            (self.table, self.next) =
                if rows.end < end { (self.table, rows.end) } else { (self.table + 1, 0) };
            if !rows.is_empty() {
                return Some(Span {
                    source: self.context.source(id, plan.views.as_ptr().wrapping_add(views)),
                    entities: table.rows.entities().as_ptr(),
                    rows,
                });
            }
        }
        None
    }

    /// Where the current table, of `len` rows, ends for this walk.
    #[inline(always)]
    fn cut(&self, len: usize) -> usize {
        if self.table + 1 == self.tables_end { len.min(self.limit) } else { len }
    }

    #[inline(always)]
    fn skip_unchanged(&self, column: &Column, rows: Range<usize>) -> Range<usize> {
        let Some(changes) = column.changes() else { return rows };
        changes.next_run(rows.clone(), self.context.stamps.last_run).unwrap_or(rows.end..rows.end)
    }

    #[inline(always)]
    fn next_in_set(&mut self, summary: NodeSummary) -> Option<Span<'w>> {
        let set = self.context.driver()?;
        let entities = set.rows.entities();
        loop {
            let mut rows = self.next..entities.len().min(self.limit);
            if summary.watches && self.context.plan.watch.is_some() {
                rows = self.skip_unchanged(set.column(), rows);
            }
            if rows.is_empty() {
                return None;
            }
            // Sparse terms find their values by entity, so without other terms no table is needed.
            if !summary.tables {
                self.next = rows.end;
                return Some(Span {
                    source: self.context.source(NONE, self.context.plan.views.as_ptr()),
                    entities: entities.as_ptr(),
                    rows,
                });
            }
            self.next = rows.start + 1;
            if let Some(span) = self.context.one_row(entities[rows.start].index()) {
                return Some(span);
            }
        }
    }

    #[inline(always)]
    fn next_slot(&mut self) -> Option<u32> {
        self.limit = self.limit.checked_sub(1)?;
        let slot = self.next as u32;
        match self.context.store.hierarchy.next_within(self.context.root, slot) {
            Some(next) => self.next = next as usize,
            None => self.limit = 0,
        }
        Some(slot)
    }

    /// Takes up to `count` candidates off the front, and says how many it took. Candidates are the
    /// rows of matching tables, of the driving set or of the scope, before any row is filtered out.
    pub(super) fn split_off(&mut self, count: usize) -> (Self, usize) {
        let (mut front, mut taken) = (*self, 0);
        if self.context.root != NONE {
            taken = (0..count).map_while(|_| self.next_slot()).count();
            front.limit = taken;
        } else if self.context.plan.driver.is_some() {
            let end = self.context.driver().map_or(0, |set| set.rows.len().min(self.limit));
            taken = count.min(end - self.next);
            self.next += taken;
            front.limit = self.next;
        } else {
            front.tables_end = self.table;
            while taken < count && self.table < self.tables_end {
                let end =
                    self.cut(self.context.store.tables[self.context.plan.tables[self.table]].rows.len());
                let step = (count - taken).min(end - self.next);
                taken += step;
                self.next += step;
                (front.tables_end, front.limit) = (self.table + 1, self.next);
                if self.next == end {
                    (self.table, self.next) = (self.table + 1, 0);
                }
            }
        }
        (front, taken)
    }

    /// How many candidates are left.
    pub(super) fn candidates(mut self) -> usize {
        self.split_off(usize::MAX).1
    }
}
