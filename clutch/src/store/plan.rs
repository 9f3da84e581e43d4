//! Which tables a query matches, and where their columns are.
#![allow(unsafe_code)]

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;

use parking_lot::Mutex;

use super::registry::Registered;
use super::tables::{Table, TableId};
use super::{NONE, Store};
use crate::access::{Access, Node, Role, by_type_id};
use crate::map::Map;

/// One term's column in one table.
#[derive(Clone, Copy, Debug)]
pub(crate) struct View {
    /// Null if the table lacks the component, or if it is sparse.
    pub(crate) values: *mut u8,
    pub(crate) flags: *const AtomicU8,
    /// The index of the column, or of the sparse set, or `NONE`.
    pub(crate) index: u32,
}

/// The first view of each table that has rows, or null if it does not match.
#[derive(Clone, Copy)]
pub(crate) struct ViewsByTable<'a>(&'a [*const View]);

// SAFETY: it never follows the pointers.
unsafe impl Send for ViewsByTable<'_> {}
// SAFETY: as above.
unsafe impl Sync for ViewsByTable<'_> {}

impl ViewsByTable<'_> {
    /// # Safety
    /// The table must have rows, and the plan must be up to date.
    #[inline(always)]
    pub(crate) unsafe fn get(self, table: TableId) -> Option<*const View> {
        // SAFETY: a table gains rows only once it is listed, which puts older plans out of date.
        let views = *unsafe { self.0.get_unchecked(table as usize) };
        (!views.is_null()).then_some(views)
    }
}

/// A plan is valid for the store that it was refreshed against, until that store's tables change
/// their version.
pub(crate) struct Plan {
    node: &'static Node,
    version: u64,
    /// The matching tables, in query order.
    pub(crate) tables: Vec<TableId>,
    /// A view for each term: first those that need no table, then those of each of `tables`.
    pub(crate) views: Vec<View>,
    by_table: Vec<*const View>,
    /// Whether each table matches, once it has been looked at.
    matches: Vec<Option<bool>>,
    /// The first required sparse term, whose order the query takes.
    pub(crate) driver: Option<usize>,
    /// A required change filter on the rows that are walked, by which the others can be skipped.
    pub(crate) watch: Option<usize>,
    /// Scratch: the component of each term.
    components: Vec<Option<Registered>>,
}

// SAFETY: a plan never follows its pointers, which lead to its own views and to columns.
unsafe impl Send for Plan {}
// SAFETY: as above.
unsafe impl Sync for Plan {}

impl Plan {
    pub(crate) fn new(node: &'static Node) -> Self {
        let mut required = Vec::new();
        let mut term = 0;
        node.for_each_term(&mut |ty, role, always| {
            required.extend((always && role.requires()).then_some((term, ty, role)));
            term += 1;
        });
        let driver = required.iter().find(|(_, ty, _)| ty.sparse);
        let watch = required
            .iter()
            .find(|(_, ty, role)| role.watches() && driver.is_none_or(|driver| driver.1.id == ty.id));
        Self {
            node,
            version: 0,
            tables: Vec::new(),
            views: Vec::new(),
            by_table: Vec::new(),
            matches: Vec::new(),
            driver: driver.map(|&(term, ..)| term),
            watch: watch.map(|&(term, ..)| term),
            components: Vec::new(),
        }
    }

    #[inline(always)]
    pub(crate) fn views_by_table(&self) -> ViewsByTable<'_> {
        ViewsByTable(&self.by_table)
    }

    /// It must always be given the same store.
    pub(crate) fn refresh(&mut self, store: &Store) {
        self.version = store.tables.version;
        self.components.clear();
        self.node.for_each_term(&mut |ty, _, _| self.components.push(store.components.get(ty.id)));
        self.matches.resize(store.tables.count(), None);
        self.tables.clear();
        self.views.clear();
        self.push_views(None);
        for &id in store.tables.listed() {
            let table = &store.tables[id];
            if *self.matches[id as usize].get_or_insert_with(|| may_match(self.node, table, store)) {
                self.tables.push(id);
                self.push_views(Some(table));
            }
        }
        self.by_table.clear();
        self.by_table.resize(store.tables.count(), ptr::null());
        for (position, &id) in (1..).zip(&self.tables) {
            self.by_table[id as usize] = self.views.as_ptr().wrapping_add(position * self.components.len());
        }
    }

    fn push_views(&mut self, table: Option<&Table>) {
        self.views.extend(self.components.iter().map(|&component| {
            let column = table.zip(component).and_then(|(table, component)| {
                let index = table.column_index(component.id)?;
                Some((&table.rows.columns[index], index as u32))
            });
            match column {
                Some((column, index)) => {
                    View { values: column.values().data(), flags: column.flags().as_ptr(), index }
                }
                None => View {
                    values: ptr::null_mut(),
                    flags: ptr::null(),
                    index: component.map_or(NONE, |component| component.set),
                },
            }
        }));
    }
}

/// Whether some row of the table could match. For a query with no sparse term and no change
/// filter, that is whether every row does.
fn may_match(node: &Node, table: &Table, store: &Store) -> bool {
    match *node {
        Node::Term(ty, role) if !ty.sparse && role != Role::Has => {
            let column = store.components.get(ty.id).and_then(|component| table.column_index(component.id));
            column.is_some() == role.requires()
        }
        Node::Term(..) | Node::Optional(_) => true,
        Node::All(branches) => branches.iter().all(|branch| may_match(branch, table, store)),
        Node::Any(branches) => branches.iter().any(|branch| may_match(branch, table, store)),
    }
}

/// The plans of queries made outside systems, by the address of their node. Two copies of one
/// node only cost a second plan.
#[derive(Default)]
pub(super) struct PlanCache(Mutex<Map<usize, Arc<Plan>>>);

impl Store {
    /// An up-to-date plan for `node`.
    ///
    /// # Panics
    /// If its items alias in a way that no const can see.
    #[track_caller]
    pub(crate) fn plan(&self, node: &'static Node) -> &Plan {
        let mut plans = self.plans.0.lock();
        let plan = match plans.entry(ptr::from_ref(node).addr()) {
            std::collections::hash_map::Entry::Occupied(entry) => entry.into_mut(),
            std::collections::hash_map::Entry::Vacant(entry) => {
                match by_type_id::within(&Access::Query(node)) {
                    Some(clash) => panic!("{clash}"),
                    None => entry.insert(Arc::new(Plan::new(node))),
                }
            }
        };
        if plan.version != self.tables.version {
            Arc::get_mut(plan).expect("the cache is its only owner").refresh(self);
        }
        // SAFETY: the plan lives as long as the store, and does not move. It is written only when
        // it is out of date; it goes out of date only under `&mut Store`, which ends this borrow.
        unsafe { &*Arc::as_ptr(plan) }
    }
}
