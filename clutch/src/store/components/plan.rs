//! Which tables a query matches, and where its terms find their columns.

use std::ptr;
use std::sync::Arc;

use parking_lot::Mutex;

use super::listing::Edition;
use super::pages::ColumnPtr;
use super::registry::Components;
use super::tables::{Table, Tables};
use crate::access::{Access, Node, Role, by_type_id};
use crate::map::Map;
use crate::store::ids::{ComponentId, SetId, TableId};
use crate::store::values::SharedPtr;

/// Where one term finds its values.
#[derive(Clone, Copy)]
pub(crate) struct PlannedTerm {
    /// Its column on the first page, which those on the other pages follow.
    pub(crate) columns: SharedPtr<ColumnPtr>,
    /// None if the store has not met the type.
    pub(crate) component: Option<ComponentId>,
    pub(crate) set: Option<SetId>,
    /// Whether only tables with the component can match.
    narrows: bool,
}

/// A plan is valid for the store that it was refreshed against, until that store's tables change
/// their version.
pub(crate) struct Plan {
    node: &'static Node,
    version: u64,
    /// The matching tables, in query order.
    pub(crate) tables: Vec<TableId>,
    /// When `tables` was last right.
    seen: Edition,
    pub(crate) terms: Vec<PlannedTerm>,
    /// A component that every match has, and that had no news last time. It likely has none next time either.
    quiet: Option<ComponentId>,
    /// The version of the pages that `terms` is for.
    pages: Option<u64>,
    /// The first required sparse term, whose order the query takes.
    pub(crate) driver: Option<usize>,
    /// A required change filter on the rows that are walked, by which the others can be skipped.
    pub(crate) watch: Option<usize>,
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
            seen: Edition::default(),
            terms: Vec::new(),
            quiet: None,
            pages: None,
            driver: driver.map(|&(term, ..)| term),
            watch: watch.map(|&(term, ..)| term),
        }
    }

    /// It must always be given the tables and components of the same store.
    #[inline]
    pub(crate) fn refresh(&mut self, tables: &Tables, components: &Components) {
        let is_quiet = self.quiet.is_some_and(|id| !tables.listing.concerns(id, self.seen));
        if !is_quiet || self.pages != Some(tables.pages.version()) {
            self.catch_up(tables, components);
        }
        (self.seen, self.version) = (tables.listing.edition(), tables.version());
    }

    #[inline(never)]
    fn catch_up(&mut self, tables: &Tables, components: &Components) {
        if self.pages != Some(tables.pages.version()) {
            self.find_terms(tables, components);
        }
        // A table can match only if it has every one of these.
        let needed = || self.terms.iter().filter(|term| term.narrows).map(|term| term.component);
        self.quiet = needed().flatten().find(|&id| !tables.listing.concerns(id, self.seen));
        if self.quiet.is_none() && needed().all(|id| id.is_some()) {
            let fewest =
                needed().flatten().map(|id| tables.listing.tables_with(id)).min_by_key(|tables| tables.len());
            let wanted = |id| may_match(self.node, &tables[id], components);
            tables.listing.update(&mut self.tables, self.seen, fewest.unwrap_or(tables.listed()), wanted);
        }
    }

    #[cold]
    fn find_terms(&mut self, tables: &Tables, components: &Components) {
        self.terms.clear();
        self.node.for_each_term(&mut |ty, role, always| {
            let registered = components.get(ty.id);
            let component = registered.map(|component| component.id);
            self.terms.push(PlannedTerm {
                columns: SharedPtr(tables.pages.columns(component).as_ptr()),
                component,
                set: registered.and_then(|component| component.set),
                narrows: always && role.requires() && !ty.sparse,
            });
        });
        self.pages = Some(tables.pages.version());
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
        if plan.version != tables.version() {
            Arc::get_mut(plan).expect("the cache is its only owner").refresh(tables, components);
        }
        Arc::as_ptr(plan)
    }
}
