//! The order of a query, as a sequence of spans: ranges of rows that lie together in memory.
//!
//! Iterators, `for_each`, chunks and the parallel methods all follow one [`Walk`], so they cannot
//! disagree about order. A walk meets each entity at most once.
#![allow(unsafe_code)]

use std::ops::Range;

use super::fetch::{RowRef, RunStamps, Source, Term};
use crate::access::{Node, NodeSummary};
use crate::entity::Entity;
use crate::store::{
    BLOCK, Changes, ColumnPtr, Id, NONE, PAGE, Place, Plan, PlannedTerm, SharedPtr, SparseSet, Store, Table,
    TableId, prefetch,
};

/// Small tables lie all over the memory. So a walk of many asks for the values of the one that is a few ahead.
const MANY_TABLES: usize = 32;
const AHEAD: usize = 4;

/// What is fixed for the life of a query. The fields are private because the unchecked look-ups
/// below rely on the plan being up to date for the store.
#[derive(Clone, Copy)]
pub(super) struct QueryContext<'w> {
    store: &'w Store,
    plan: &'w Plan,
    /// The plan's first term. This copy saves a look-up a load.
    terms: SharedPtr<PlannedTerm>,
    stamps: RunStamps,
    /// The slot of the entity whose subtree the query is confined to, or `NONE`.
    root: u32,
}

impl<'w> QueryContext<'w> {
    /// # Safety
    /// The plan must be up to date for the store.
    #[inline]
    pub(super) unsafe fn new(store: &'w Store, plan: &'w Plan, stamps: RunStamps) -> Self {
        Self { store, plan, terms: SharedPtr(plan.terms.as_ptr()), stamps, root: NONE }
    }

    /// Confines the query to `root` and its descendants. Walking it panics if `root` is not alive.
    #[inline]
    pub(super) fn within(self, root: Entity) -> Self {
        Self { root: root.index(), ..self }
    }

    /// The same context, with the store's cached plan for `node`.
    #[inline]
    #[track_caller]
    pub(super) fn replanned(self, node: &'static Node) -> Self {
        // SAFETY: the plan is up to date, and holds for as long as the store is borrowed, which is `'w`.
        Self { root: self.root, ..unsafe { Self::new(self.store, &*self.store.plan(node), self.stamps) } }
    }

    #[inline]
    pub(super) fn store(&self) -> &'w Store {
        self.store
    }

    #[inline]
    pub(super) fn plan(&self) -> &'w Plan {
        self.plan
    }

    #[inline]
    pub(super) fn stamps(&self) -> RunStamps {
        self.stamps
    }

    /// Whether the query is confined to a subtree.
    #[inline]
    pub(super) fn is_scoped(&self) -> bool {
        self.root != NONE
    }

    /// Whether a live entity is within the query's subtree, if the query has one.
    #[inline]
    pub(super) fn reaches(&self, entity: Entity) -> bool {
        !self.is_scoped() || self.store.hierarchy.is_within(entity.index(), self.root)
    }

    #[inline]
    fn source(&self, table: TableId, page: usize) -> Source<'w> {
        Source { store: self.store, table, page, terms: self.terms.0, stamps: self.stamps }
    }

    #[inline]
    pub(super) fn source_at(&self, place: Place) -> Source<'w> {
        self.source(place.table, place.address as usize / PAGE)
    }

    /// # Safety
    /// `at` must be a position among the plan's tables.
    #[inline]
    unsafe fn table(&self, at: usize) -> (TableId, &'w Table) {
        // SAFETY: the plan's tables are all in the store.
        unsafe {
            let id = *self.plan.tables.get_unchecked(at);
            (id, self.store.tables.all.as_slice().get_unchecked(id.index()))
        }
    }

    /// # Safety
    /// Both must be the plan's.
    #[inline]
    unsafe fn column(&self, term: usize, table: &Table) -> ColumnPtr {
        // SAFETY: the plan is up to date, so each term's list covers every page.
        unsafe { *(*self.terms.0.add(term)).columns.0.add(table.first_page as usize) }
    }

    /// The sparse set whose order the query takes, if the query requires a sparse component.
    #[inline]
    fn driver(&self) -> Option<&'w SparseSet> {
        Some(&self.store.sets[self.plan.terms[self.plan.driver?].set?])
    }

    /// The row of the live entity in `slot`, whose table may not match.
    #[inline(always)]
    fn one_row(&self, slot: u32) -> Span<'w> {
        let place = self.store.place_of(slot);
        let row = place.address as usize % PAGE;
        let entities = self.store.tables[place.table].rows.entities()[place.row as usize - row..].as_ptr();
        Span { source: self.source_at(place), entities, rows: row..row + 1 }
    }
}

/// One or more neighbouring rows of a table or a sparse set, which all match the query, unless that
/// tests each row.
pub(super) struct Span<'w> {
    source: Source<'w>,
    entities: *const Entity,
    rows: Range<usize>,
}

impl Span<'_> {
    /// The entities that `rows` indexes.
    #[inline]
    pub(super) fn entities(&self) -> *const Entity {
        self.entities
    }

    #[inline]
    pub(super) fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// # Safety
    /// The walk's plan must be that of `Q`.
    #[inline(always)]
    pub(super) unsafe fn open<Q: Term>(&self) -> Q::Fetch {
        // SAFETY: the source is at the first term, in an up-to-date plan of `Q`.
        unsafe { Q::open(&mut { self.source }) }
    }

    #[inline]
    pub(super) fn first(&self) -> RowRef {
        // SAFETY: a span is never empty, so its first row exists.
        unsafe { row_ref(self.entities, self.rows.start) }
    }
}

/// # Safety
/// `row` must be one of a span with these `entities`.
#[inline]
pub(super) unsafe fn row_ref(entities: *const Entity, row: usize) -> RowRef {
    // SAFETY: a span's rows are within its entities.
    RowRef { row, entity: unsafe { *entities.add(row) } }
}

/// The part of a query that is still to be visited.
#[derive(Clone, Copy)]
pub(super) struct Walk<'w> {
    context: QueryContext<'w>,
    /// The tables that are left, as positions in the plan.
    table: usize,
    tables_end: usize,
    /// The next row of the current table or of the driving sparse set. In a scope, the next slot.
    next: usize,
    /// The row at which the last table or the sparse set ends for this walk. In a scope, how many
    /// entities may still be visited.
    limit: usize,
}

impl<'w> Walk<'w> {
    #[inline]
    pub(super) fn new(context: QueryContext<'w>) -> Self {
        let next = if context.is_scoped() { context.root as usize } else { 0 };
        Self { context, table: 0, tables_end: context.plan.tables.len(), next, limit: usize::MAX }
    }

    #[inline]
    pub(super) fn context(&self) -> &QueryContext<'w> {
        &self.context
    }

    /// The next span for the query `Q`.
    ///
    /// With `gradual`, the spans of a table start at one block and then double. A span is marked as
    /// written all at once, so this keeps a loop that stops early from marking much that it never saw.
    ///
    /// # Safety
    /// The plan must be that of `Q`.
    #[inline(always)]
    pub(super) unsafe fn next<Q: Term>(&mut self, gradual: bool) -> Option<Span<'w>> {
        let summary = const { Q::NODE.summary() };
        if self.context.is_scoped() {
            loop {
                let slot = self.next_slot()?;
                let span = self.context.one_row(slot);
                // SAFETY: the plan is that of `Q`, and the row is in the span's table.
                if summary.per_row() || unsafe { Q::matches(&span.open::<Q>(), span.first()) } {
                    return Some(span);
                }
            }
        }
        if summary.requires_sparse {
            return self.next_in_set(summary);
        }
        let plan = self.context.plan;
        while self.table < self.tables_end {
            // SAFETY: `tables_end` is within the plan's tables.
            let (id, table) = unsafe { self.context.table(self.table) };
            if self.tables_end > MANY_TABLES && self.table + 2 * AHEAD < self.tables_end && !summary.watches {
                // SAFETY: so are these two, and the plan has the terms of `Q`.
                unsafe {
                    prefetch(self.context.table(self.table + 2 * AHEAD).1);
                    let (_, soon) = self.context.table(self.table + AHEAD);
                    (0..const { Q::NODE.terms() })
                        .for_each(|term| prefetch(self.context.column(term, soon).values.0));
                }
            }
            let end = self.cut(table.rows.len());
            let mut rows = self.next..end;
            if summary.watches
                && let Some(term) = plan.watch
            {
                // SAFETY: the term and the table are the plan's. The pointer is null or leads into the store.
                let changes = unsafe { self.context.column(term, table).changes.0.as_ref() };
                rows = self.skip_unchanged(changes, rows);
            } else if gradual {
                rows.end = end.min(rows.start + rows.start.max(BLOCK));
            }
            (self.table, self.next) =
                if rows.end < end { (self.table, rows.end) } else { (self.table + 1, 0) };
            if !rows.is_empty() {
                return Some(Span {
                    source: self.context.source(id, table.first_page as usize),
                    entities: table.rows.entities().as_ptr(),
                    rows,
                });
            }
        }
        None
    }

    /// Where the current table, of `len` rows, ends for this walk.
    #[inline]
    fn cut(&self, len: usize) -> usize {
        if self.table + 1 == self.tables_end { len.min(self.limit) } else { len }
    }

    /// The first range within `rows` that may have changed since the last run. It may be empty.
    #[inline(always)]
    fn skip_unchanged(&self, changes: Option<&Changes>, rows: Range<usize>) -> Range<usize> {
        let Some(changes) = changes else { return rows };
        changes.next_span(rows.clone(), self.context.stamps.last_run).unwrap_or(rows.end..rows.end)
    }

    /// The next span of a query that takes its order from a sparse set.
    #[inline(always)]
    fn next_in_set(&mut self, summary: NodeSummary) -> Option<Span<'w>> {
        let set = self.context.driver()?;
        let entities = set.rows.entities();
        let mut rows = self.next..entities.len().min(self.limit);
        if summary.watches && self.context.plan.watch.is_some() {
            rows = self.skip_unchanged(set.column().changes(), rows);
        }
        if rows.is_empty() {
            return None;
        }
        // Sparse terms find their values by entity, so without other terms no table is needed.
        if !summary.tables {
            self.next = rows.end;
            return Some(Span {
                source: self.context.source(TableId::BARE, 0),
                entities: entities.as_ptr(),
                rows,
            });
        }
        self.next = rows.start + 1;
        Some(self.context.one_row(entities[rows.start].index()))
    }

    /// The slot of the next entity of the scope, depth first.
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
        if self.context.is_scoped() {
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
                let rows = (count - taken).min(end - self.next);
                taken += rows;
                self.next += rows;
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
