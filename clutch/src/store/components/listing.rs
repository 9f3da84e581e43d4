//! The tables that queries visit, in query order, and the news that lets a plan catch up with them.

use crate::sort;
use crate::store::ids::{ComponentId, Id, TableId};

/// The rank of a table that is not listed.
const UNLISTED: u64 = 0;

/// A moment in the life of a [`Listing`].
#[derive(Clone, Copy, Default)]
pub(super) struct Edition {
    changes: u64,
    arrivals: u64,
}

/// The listed tables that have one component.
#[derive(Default)]
struct Holders {
    tables: Vec<TableId>,
    /// The last change that brought, took or moved one.
    changed: u64,
}

#[derive(Default)]
pub(crate) struct Listing {
    /// Every table that has rows, and a few that lately had.
    tables: Vec<TableId>,
    /// For each table, a number that rises along `tables`. Comparing these is much cheaper than comparing names.
    ranks: Vec<u64>,
    /// The tables that were listed last.
    arrivals: Vec<TableId>,
    now: Edition,
    /// Those of each component.
    holders: Vec<Holders>,
    /// The last change that took tables off the list.
    thinned: u64,
    /// The last change of the order.
    reordered: u64,
}

impl Listing {
    #[inline]
    pub(crate) fn tables(&self) -> &[TableId] {
        &self.tables
    }

    /// Those that have a component.
    #[inline]
    pub(crate) fn tables_with(&self, component: ComponentId) -> &[TableId] {
        self.holders.get(component.index()).map_or(&[], |holders| &holders.tables)
    }

    /// Changes whenever the list does.
    #[inline]
    pub(crate) fn version(&self) -> u64 {
        self.now.changes
    }

    pub(super) fn edition(&self) -> Edition {
        self.now
    }

    pub(super) fn insert(&mut self, at: usize, table: TableId, components: &[ComponentId]) {
        let rank = |table: Option<&TableId>| table.map(|table| self.ranks[table.index()]);
        let below = rank(self.tables[..at].last()).unwrap_or(UNLISTED);
        let above = rank(self.tables.get(at)).unwrap_or(u64::MAX);
        self.ranks.resize(self.ranks.len().max(table.index() + 1), UNLISTED);
        self.ranks[table.index()] = below.midpoint(above);
        self.tables.insert(at, table);
        if above - below < 2 {
            self.spread_ranks();
        }
        // A plan that has missed more arrivals than there are tables may as well start afresh.
        if self.arrivals.len() > 2 * self.tables.len() {
            self.arrivals.drain(..self.arrivals.len() - self.tables.len());
        }
        self.arrivals.push(table);
        self.now.arrivals += 1;
        self.now.changes += 1;
        for component in components {
            self.holders.resize_with(self.holders.len().max(component.index() + 1), Holders::default);
            let Holders { tables, changed } = &mut self.holders[component.index()];
            let rank = |table: TableId| self.ranks[table.index()];
            tables.insert(tables.partition_point(|&other| rank(other) < rank(table)), table);
            *changed = self.now.changes;
        }
    }

    pub(super) fn retain(&mut self, stays: impl Fn(TableId) -> bool) {
        self.now.changes += 1;
        self.thinned = self.now.changes;
        self.tables
            .extract_if(.., |&mut table| !stays(table))
            .for_each(|table| self.ranks[table.index()] = UNLISTED);
        for Holders { tables, changed } in &mut self.holders {
            if tables.extract_if(.., |table| self.ranks[table.index()] == UNLISTED).count() > 0 {
                *changed = self.now.changes;
            }
        }
    }

    pub(super) fn reorder(&mut self, sort: impl FnOnce(&mut [TableId])) {
        sort(&mut self.tables);
        self.spread_ranks();
        self.now.changes += 1;
        self.reordered = self.now.changes;
        for Holders { tables, changed } in &mut self.holders {
            sort::by_key(tables, |table| self.ranks[table.index()]);
            *changed = self.now.changes;
        }
    }

    fn spread_ranks(&mut self) {
        let step = u64::MAX / (self.tables.len() as u64 + 1);
        (1..).zip(&self.tables).for_each(|(place, table)| self.ranks[table.index()] = place * step);
    }

    /// Whether a table with this component has come, gone or moved since `seen`.
    #[inline]
    pub(super) fn concerns(&self, component: ComponentId, seen: Edition) -> bool {
        self.holders.get(component.index()).is_some_and(|holders| holders.changed > seen.changes)
    }

    /// Brings up to date a list of the tables that are `wanted`, which was right at `seen`. They are all
    /// among the `candidates`, which are in order.
    pub(super) fn update(
        &self,
        chosen: &mut Vec<TableId>,
        seen: Edition,
        candidates: &[TableId],
        wanted: impl Fn(TableId) -> bool,
    ) {
        let missed = usize::try_from(self.now.arrivals - seen.arrivals).unwrap_or(usize::MAX);
        if missed >= candidates.len().min(self.arrivals.len() + 1) || self.reordered > seen.changes {
            chosen.clear();
            return chosen.extend(candidates.iter().filter(|&&table| wanted(table)));
        }
        let rank = |table: &TableId| self.ranks[table.index()];
        if self.thinned > seen.changes {
            chosen.retain(|table| rank(table) != UNLISTED);
        }
        for table in &self.arrivals[self.arrivals.len() - missed..] {
            if rank(table) != UNLISTED
                && wanted(*table)
                && let Err(at) = chosen.binary_search_by_key(&rank(table), rank)
            {
                chosen.insert(at, *table);
            }
        }
    }
}
