//! All simulation data. The store knows nothing of queries, commands or systems.
//!
//! The unsafe code here and in the queries relies on four invariants, which hold whenever user
//! code can run, a `Drop` included:
//!
//! 1. Each column of a table or sparse set has one value for each of its entities.
//! 2. A live entity's slot names its table and row, and a sparse index names rows that exist.
//! 3. `Tables::version` changes whenever a table's memory moves or the list of tables does.
//! 4. `Resources::version` changes whenever a resource comes, goes or moves.

mod batch;
mod blob;
mod bundle;
mod bytes;
mod changes;
mod channel;
mod column;
mod doomed;
mod edges;
mod entities;
mod hierarchy;
mod memory;
mod plan;
mod registry;
mod resources;
mod roster;
mod rows;
mod sparse;
mod stamped;
mod stamps;
mod structure;
mod tables;
mod type_map;

use std::sync::Arc;

#[cfg(feature = "save")]
pub(crate) use blob::Blob;
pub(crate) use bundle::CheckedBundle;
pub use bundle::{Bundle, Writer};
pub(crate) use changes::Changes;
#[cfg(feature = "save")]
pub(crate) use changes::RowTicks;
pub(crate) use channel::{Channel, ChannelId, Channels, Marks};
pub(crate) use column::{Column, ColumnImage};
pub(crate) use entities::{AllocatorImage, Directory, Entities};
pub(crate) use hierarchy::{Hierarchy, HierarchyImage};
pub(crate) use memory::{Cursor, Memory, SystemKey, Watch};
pub(crate) use plan::{Plan, View, ViewsByTable};
pub(crate) use registry::{ComponentId, Components, Names};
pub(crate) use resources::{ResourceId, Resources};
pub(crate) use roster::Roster;
pub(crate) use rows::{Rows, RowsImage};
pub(crate) use sparse::SparseSet;
pub(crate) use stamped::StampedImage;
pub(crate) use stamps::{BLOCK, Digester, raise};
pub(crate) use tables::{Place, TableId, Tables};

use crate::component::TypeInfo;
use crate::entity::Entity;
use crate::pool;

/// Stands for "no index" in lists of `u32`.
pub(crate) const NONE: u32 = u32::MAX;

/// Tells one world from another without global state: it is the address of an allocation.
#[derive(Clone, Debug, Default)]
pub(crate) struct WorldId(Arc<()>);

impl PartialEq for WorldId {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

pub(crate) struct Store {
    pub(crate) id: WorldId,
    pub(crate) entities: Entities,
    pub(crate) tables: Tables,
    pub(crate) sets: Vec<SparseSet>,
    pub(crate) components: Components,
    pub(crate) hierarchy: Hierarchy,
    pub(crate) resources: Resources,
    pub(crate) channels: Channels,
    pub(crate) memories: memory::Memories,
    pub(crate) roster: Roster,
    pub(crate) inputs: Vec<&'static TypeInfo>,
    pub(crate) names: Names,
    /// The change tick of a write made now, outside any system. It only ever rises. Checksums and
    /// saves hold what each reader has yet to see and never the ticks, so their values are private.
    pub(crate) clock: u64,
    /// How many ticks have finished.
    pub(crate) tick: u64,
    /// How often the state has been replaced by a restore or a load.
    pub(crate) restores: u64,
    pub(crate) parallel: bool,
    /// Whether loops may use vector instructions beyond those that the build assumes.
    pub(crate) vector_dispatch: bool,
    /// The latest block version. It is never rewound, so no two contents of a block share one.
    epoch: u64,
    edges: edges::Edges,
    plans: plan::PlanCache,
    doomed: doomed::Doomed,
}

impl Store {
    pub(crate) fn new() -> Self {
        Self {
            id: WorldId::default(),
            entities: Entities::default(),
            tables: Tables::new(),
            sets: Vec::new(),
            components: Components::default(),
            hierarchy: Hierarchy::default(),
            resources: Resources::default(),
            channels: Channels::default(),
            memories: memory::Memories::default(),
            roster: Roster::default(),
            inputs: Vec::new(),
            names: Names::default(),
            clock: 1,
            tick: 0,
            restores: 0,
            parallel: pool::AVAILABLE,
            vector_dispatch: true,
            epoch: 0,
            edges: edges::Edges::default(),
            plans: plan::PlanCache::default(),
            doomed: doomed::Doomed::default(),
        }
    }

    /// Gives every block that was written since the last call a new version, and makes the
    /// allocator's promises part of its state. Whatever compares versions calls this first.
    pub(crate) fn seal(&mut self) {
        self.epoch += 1;
        let epoch = self.epoch;
        self.entities.seal(epoch);
        self.hierarchy.seal(epoch);
        self.tables.for_each_listed(|rows| rows.seal(epoch));
        self.sets.iter_mut().for_each(|set| set.rows.seal(epoch));
        let logs = self.channels.iter_mut().map(|channel| &mut channel.log);
        let locals = self.memories.iter_mut().flat_map(|memory| &mut memory.locals);
        for column in self.resources.iter_mut().chain(logs).chain(locals) {
            column.seal(epoch, None);
        }
    }

    /// The tables in query order, then the sparse sets. Empty ones are left out.
    pub(crate) fn all_rows(&self) -> impl Iterator<Item = &Rows> {
        let sets = self.sets.iter().map(|set| &set.rows);
        self.tables.listed_rows().chain(sets).filter(|rows| rows.len() > 0)
    }

    /// Each column that holds values of `component`, with their entities.
    pub(crate) fn columns_of(&self, component: ComponentId) -> impl Iterator<Item = (&[Entity], &Column)> {
        let set = self.sets.get(self.components[component].set as usize);
        let set = set.map(|set| (set.rows.entities(), set.column()));
        let tables = self.tables.listed().iter().filter_map(move |&id| {
            let table = &self.tables[id];
            Some((table.rows.entities(), table.column(component)?))
        });
        set.into_iter().chain(tables)
    }
}
