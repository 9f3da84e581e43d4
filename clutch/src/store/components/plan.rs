//! Which tables a query matches, and where their columns are.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;

use parking_lot::Mutex;

use super::registry::{Components, Registered};
use super::tables::{Table, Tables};
use crate::access::{Access, Node, Role, by_type_id};
use crate::map::Map;
use crate::store::ids::{Id, SetId, TableId};
use crate::store::values::SharedPtr;

/// Where one term's column is in one table.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ColumnPtr {
    /// Null if the table lacks the component, or if it is sparse.
    pub(crate) values: SharedPtr<u8>,
    /// The write flag of the first block. It is null when `values` is.
    pub(crate) flags: SharedPtr<AtomicU8>,
    /// The index of the column, if `values` is not null.
    pub(crate) column: u32,
    pub(crate) set: Option<SetId>,
}

/// A plan is valid for the store that it was refreshed against, until that store's tables change
/// their version.
pub(crate) struct Plan {
    node: &'static Node,
    version: u64,
    /// The matching tables, in query order.
    pub(crate) tables: Vec<TableId>,
    /// A pointer for each term: first those that need no table, then those of each of `tables`.
    pub(crate) columns: Vec<ColumnPtr>,
    /// For each table of the store, its first entry of `columns`, or null if it is not in `tables`.
    pub(crate) by_table: Vec<SharedPtr<ColumnPtr>>,
    /// Whether each table matches, once it has been looked at.
    matches: Vec<Option<bool>>,
    /// The first required sparse term, whose order the query takes.
    pub(crate) driver: Option<usize>,
    /// A required change filter on the rows that are walked, by which the others can be skipped.
    pub(crate) watch: Option<usize>,
    /// Scratch: the component of each term.
    components: Vec<Option<Registered>>,
}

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
            columns: Vec::new(),
            by_table: Vec::new(),
            matches: Vec::new(),
            driver: driver.map(|&(term, ..)| term),
            watch: watch.map(|&(term, ..)| term),
            components: Vec::new(),
        }
    }

    /// It must always be given the tables and components of the same store.
    pub(crate) fn refresh(&mut self, tables: &Tables, components: &Components) {
        self.version = tables.version;
        self.components.clear();
        self.node.for_each_term(&mut |ty, _, _| self.components.push(components.get(ty.id)));
        self.matches.resize(tables.all.len(), None);
        self.tables.clear();
        self.columns.clear();
        self.push_columns(None);
        for &id in tables.listed() {
            let table = &tables[id];
            if *self.matches[id.index()].get_or_insert_with(|| may_match(self.node, table, components)) {
                self.tables.push(id);
                self.push_columns(Some(table));
            }
        }
        self.by_table.clear();
        self.by_table.resize(tables.all.len(), SharedPtr(ptr::null()));
        for (position, id) in (1..).zip(&self.tables) {
            let first = self.columns.as_ptr().wrapping_add(position * self.components.len());
            self.by_table[id.index()] = SharedPtr(first);
        }
    }

    fn push_columns(&mut self, table: Option<&Table>) {
        self.columns.extend(self.components.iter().map(|&component| {
            let index = table.zip(component).and_then(|(table, component)| table.column_index(component.id));
            let column = table.zip(index).map(|(table, index)| &table.rows.columns[index]);
            ColumnPtr {
                values: SharedPtr(column.map_or(ptr::null(), |column| column.values().data())),
                flags: SharedPtr(column.map_or(ptr::null(), |column| column.versions().log().flags_ptr())),
                column: index.unwrap_or(0) as u32,
                set: component.and_then(|component| component.set),
            }
        }));
    }
}

/// Whether some row of the table could match. For a query with no sparse term and no change
/// filter, that is whether every row does.
fn may_match(node: &Node, table: &Table, components: &Components) -> bool {
    match *node {
        Node::Term(ty, role) if !ty.sparse && role != Role::Has => {
            let column = components.get(ty.id).and_then(|component| table.column_index(component.id));
            column.is_some() == role.requires()
        }
        Node::Term(..) | Node::Optional(_) => true,
        Node::All(branches) => branches.iter().all(|branch| may_match(branch, table, components)),
        Node::Any(branches) => branches.iter().any(|branch| may_match(branch, table, components)),
    }
}

/// The plans of queries made outside systems, by the address of their node. Two copies of one
/// node only cost a second plan.
#[derive(Default)]
pub(crate) struct PlanCache(Mutex<Map<usize, Arc<Plan>>>);

impl PlanCache {
    /// The address of an up-to-date plan for `node`. The plan neither moves nor changes for as long as
    /// the tables stay borrowed, because it is written only when their version has changed.
    ///
    /// # Panics
    /// If its items alias in a way that no const can see.
    #[track_caller]
    pub(crate) fn get(&self, node: &'static Node, tables: &Tables, components: &Components) -> *const Plan {
        let mut plans = self.0.lock();
        let plan = match plans.entry(ptr::from_ref(node).addr()) {
            std::collections::hash_map::Entry::Occupied(entry) => entry.into_mut(),
            std::collections::hash_map::Entry::Vacant(entry) => {
                match by_type_id::within(&Access::Query(node)) {
                    Some(clash) => panic!("{clash}"),
                    None => entry.insert(Arc::new(Plan::new(node))),
                }
            }
        };
        if plan.version != tables.version {
            Arc::get_mut(plan).expect("the cache is its only owner").refresh(tables, components);
        }
        Arc::as_ptr(plan)
    }
}
