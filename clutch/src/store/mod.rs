//! All simulation data. The store knows nothing of queries, commands or systems.
//!
//! | Folder | Holds |
//! |---|---|
//! | `values` | Values whose types are known only at run time |
//! | `writes` | The record of what was written, and when |
//! | `lists` | Columns and plain lists, made of those two |
//! | `entities`, `components`, `relations`, `globals` | The parts of the store, made of lists |
//! | `ops` | The methods of [`Store`] that touch several parts |
//!
//! The unsafe code here and in the queries relies on four invariants, which hold whenever user
//! code can run, a `Drop` included:
//!
//! 1. Each column of a table or sparse set has one value for each of its entities.
//! 2. A live entity's slot names its table and row, and a sparse index names rows that exist.
//! 3. The pages of a listed table point at its columns, and `Tables::version` changes whenever a plan may
//!    have gone out of date.
//! 4. `Resources::version` changes whenever a resource or its write flag comes, goes or moves.

mod components;
mod entities;
mod globals;
mod ids;
mod lists;
mod names;
mod ops;
mod relations;
mod type_map;
mod values;
mod writes;

use std::sync::Arc;

pub(crate) use components::{
    ColumnPtr, Components, Index, NewIndex, PAGE, Place, Plan, PlannedTerm, SlotIndex, SparseSet, Table,
    Tables, required_by,
};
pub(crate) use entities::{Entities, Hierarchy, Links};
pub(crate) use globals::{
    Channel, ChannelKey, Channels, Cursor, Manifest, Marks, Resources, Roster, SetupRecord, SetupSummary,
    SystemKey, SystemLine, SystemShape, SystemState, SystemStates, Watch, Watched,
};
pub(crate) use ids::{
    ChannelId, ComponentId, Id, IndexId, NONE, RelationId, ResourceId, SetId, SystemId, TableId,
};
pub(crate) use lists::{Column, Rows, VersionedVec};
pub(crate) use names::Names;
pub(crate) use ops::{BatchWriter, Boxed, CheckedBundle, Directory, boxed_if_large, unpack};
pub use ops::{Bundle, BundleWriter};
pub(crate) use relations::{Chunk, Edge, Graph, Neighbours, RelationSet, RelationSets, Side};
pub(crate) use type_map::TypeMap;
pub(crate) use values::{BLOCK, Blob, GRAIN, GrainCopies, Maker, PendingDrops, SharedPtr, prefetch};
#[cfg(feature = "save")]
pub(crate) use values::{decode_values, encode_values};
pub(crate) use writes::{BlockVersions, Changes, Logged, NEVER, RowSet, RowStamps, Stamp, WriteLog, raise};

use crate::component::TypeInfo;
use crate::pool;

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
    pub(crate) sets: Logged<SetId, SparseSet>,
    pub(crate) components: Components,
    pub(crate) hierarchy: Hierarchy,
    pub(crate) relations: RelationSets,
    pub(crate) indexes: Vec<components::IndexCell>,
    pub(crate) resources: Resources,
    pub(crate) channels: Channels,
    pub(crate) systems: SystemStates,
    pub(crate) roster: Roster,
    pub(crate) inputs: Vec<&'static TypeInfo>,
    /// Whether files may name any type of the program, and not only those that the store has met.
    pub(crate) knows_all_types: bool,
    pub(crate) names: Names,
    pub(crate) setup: SetupRecord,
    /// The stamp of a write made now, outside any system. It only ever rises. Checksums and saves
    /// hold what each reader has yet to see and never the stamps, so their values are private.
    pub(crate) clock: Stamp,
    /// How many ticks have finished.
    pub(crate) tick: u64,
    /// How often the state has been replaced by a restore or a load.
    pub(crate) restores: u64,
    /// Whether ticks are being run again after a rollback. Transient systems sit those out.
    pub(crate) resimulating: bool,
    pub(crate) parallel: bool,
    /// Whether loops may use vector instructions beyond those that the build assumes.
    pub(crate) vector_dispatch: bool,
    pub(crate) pending_drops: PendingDrops,
    edges: components::Edges,
    plans: components::PlanCache,
    /// Scratch for [`Store::forget_seen_changes`].
    horizons: Vec<(ComponentId, Stamp)>,
}

impl Store {
    pub(crate) fn new() -> Self {
        Self {
            id: WorldId::default(),
            entities: Entities::default(),
            tables: Tables::new(),
            sets: Logged::default(),
            components: Components::default(),
            hierarchy: Hierarchy::default(),
            relations: RelationSets::default(),
            indexes: Vec::new(),
            resources: Resources::default(),
            channels: Channels::default(),
            systems: SystemStates::default(),
            roster: Roster::default(),
            inputs: Vec::new(),
            knows_all_types: false,
            names: Names::default(),
            setup: SetupRecord::default(),
            // The stamp before the first seal must differ from `NEVER` too.
            clock: NEVER + 2,
            tick: 0,
            restores: 0,
            resimulating: false,
            parallel: pool::AVAILABLE,
            vector_dispatch: true,
            pending_drops: PendingDrops::default(),
            edges: components::Edges::default(),
            plans: components::PlanCache::default(),
            horizons: Vec::new(),
        }
    }

    pub(crate) fn setup(&self) -> &Arc<SetupSummary> {
        self.setup.summary(&self.names, self.channels.backlog)
    }

    pub(crate) fn set_event_backlog(&mut self, events: u64) {
        self.channels.backlog = events;
        self.setup.note_changed();
    }

    /// Stamps everything that was written since the last call, and returns the stamp. A reader calls
    /// this before it asks what was written, and keeps the stamp for the next time that it asks.
    pub(crate) fn seal(&mut self) -> Stamp {
        let now = self.seal_components();
        // Every field is named, so that a new one does not compile until it is sealed or ruled out.
        #[rustfmt::skip]
        let Self {
            entities, hierarchy, relations, resources, channels, systems, roster, tables: _, sets: _, clock: _,
            id: _, components: _, inputs: _, names: _, tick: _, restores: _, parallel: _, vector_dispatch: _,
            resimulating: _, knows_all_types: _, setup: _, pending_drops: _, edges: _, plans: _, horizons: _,
            indexes: _,
        } = self;
        entities.seal(now);
        hierarchy.seal(now);
        relations.seal(now);
        resources.seal(now);
        channels.seal(now);
        systems.seal(now);
        roster.members.seal(now);
        now
    }

    /// Like [`seal`](Self::seal), for a reader of the tables and sparse sets alone.
    fn seal_components(&mut self) -> Stamp {
        let now = self.clock;
        self.clock += 1;
        self.tables.all.seal(now, |table| table.rows.seal(now));
        self.sets.seal(now, |set| set.rows.seal(now));
        now
    }
}
