//! What systems remember from one run to the next.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};

use super::channels::{Channel, ChannelKey};
use crate::access::Role;
use crate::component::TypeInfo;
use crate::entity::Entity;
use crate::map::{Map, Set};
use crate::store::ids::{ChannelId, ComponentId, ResourceId, SystemId};
use crate::store::lists::Column;
use crate::store::type_map::TypeMap;
use crate::store::writes::{Logged, NEVER, Stamp};

/// Names a system across builds and processes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SystemKey {
    pub(crate) stage: Arc<str>,
    pub(crate) name: &'static str,
    /// How many simulation systems with the same stage and name were added before it.
    pub(crate) occurrence: u32,
}

impl SystemKey {
    /// The occurrence is numbered when the system is added.
    pub(crate) fn new(stage: Arc<str>, name: &'static str) -> Self {
        Self { stage, name, occurrence: 0 }
    }
}

impl fmt::Display for SystemKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.name)?;
        if self.occurrence > 0 {
            write!(f, " (number {})", self.occurrence + 1)?;
        }
        write!(f, " in {}", self.stage)
    }
}

/// One reader's place in a channel.
pub(crate) struct Cursor {
    pub(crate) channel: ChannelId,
    pub(crate) key: ChannelKey,
    pub(crate) position: AtomicU64,
    /// For a transient reader of removals: those that a restore made, which no log holds.
    pub(crate) undone: Vec<Entity>,
    pub(crate) undone_read: AtomicUsize,
}

impl Cursor {
    /// A cursor at the first entry that was sent since the last tick began.
    pub(crate) fn new(id: ChannelId, channel: &Channel) -> Self {
        let position = channel.marks.window.into();
        Self { channel: id, key: channel.key, position, undone: Vec::new(), undone_read: 0.into() }
    }

    pub(crate) fn position(&self) -> u64 {
        self.position.load(Relaxed)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Watched {
    Component(ComponentId),
    Resource(ResourceId),
}

/// An `Added` or `Changed` filter, or the `Res` or `ResMut` of a tracked resource.
#[derive(Clone, Copy)]
pub(crate) struct Watch {
    pub(crate) of: Watched,
    pub(crate) ty: &'static TypeInfo,
    pub(crate) role: Role,
}

/// What one system remembers. The atomics let it keep its books while the store is shared.
pub(crate) struct SystemState {
    pub(crate) key: SystemKey,
    pub(crate) transient: bool,
    /// If it has watches, the stamp of its last run. It is `NEVER` before the first.
    pub(crate) last_run: AtomicU64,
    pub(crate) locals: Vec<Column>,
    pub(crate) cursors: Vec<Cursor>,
    pub(crate) watches: Vec<Watch>,
}

impl SystemState {
    /// The state of a system that remembers nothing.
    pub(crate) fn new(key: SystemKey, transient: bool) -> Self {
        let (locals, cursors, watches) = Default::default();
        Self { key, transient, last_run: NEVER.into(), locals, cursors, watches }
    }

    /// Adds a watch, unless the system has the same one already.
    pub(crate) fn watch(&mut self, watch: Watch) {
        if !self.watches.iter().any(|other| (other.of, other.role) == (watch.of, watch.role)) {
            self.watches.push(watch);
        }
    }

    pub(crate) fn is_stateful(&self) -> bool {
        self.is_reader() || !self.locals.is_empty()
    }

    #[inline]
    pub(crate) fn last_run(&self) -> Stamp {
        self.last_run.load(Relaxed)
    }

    fn is_reader(&self) -> bool {
        !self.cursors.is_empty() || !self.watches.is_empty()
    }
}

/// What a simulation system remembers, without the values.
pub(crate) struct SystemShape {
    pub(crate) id: SystemId,
    pub(crate) key: SystemKey,
    pub(crate) locals: Vec<&'static TypeInfo>,
    pub(crate) cursors: Vec<ChannelKey>,
    pub(crate) watches: Vec<Watch>,
}

impl SystemShape {
    fn is_stateful(&self) -> bool {
        self.is_reader() || !self.locals.is_empty()
    }

    /// The key to compare set-ups by. Occurrences that remember nothing are all alike.
    pub(crate) fn comparable_key(&self) -> SystemKey {
        SystemKey { occurrence: if self.is_stateful() { self.key.occurrence } else { 0 }, ..self.key.clone() }
    }

    pub(crate) fn is_reader(&self) -> bool {
        !self.cursors.is_empty() || !self.watches.is_empty()
    }
}

/// The simulation systems of a world, by stage name and then in running order. Snapshots share it.
#[derive(Default)]
pub(crate) struct Manifest {
    pub(crate) systems: Vec<SystemShape>,
    /// Those that have cursors or watches.
    pub(crate) readers: Vec<SystemId>,
    /// Those that remember anything.
    pub(crate) stateful: Vec<SystemId>,
}

/// The state of every scheduled system.
#[derive(Default)]
pub(crate) struct SystemStates {
    /// In the order added. A system counts as written when its `Local`s are.
    pub(crate) all: Logged<SystemId, SystemState>,
    /// The simulation systems, by stage name and then in running order.
    simulation: Vec<SystemId>,
    /// The systems that have cursors or watches, in the order added.
    readers: Vec<SystemId>,
    /// How many simulation systems there are of each stage and name.
    occurrences: Map<(Arc<str>, &'static str), u32>,
    /// The system that stands for each state.
    pub(super) states: TypeMap<SystemId>,
    manifest: OnceLock<Arc<Manifest>>,
}

impl SystemStates {
    /// Adds a system to the end of its stage, and numbers its occurrence.
    pub(crate) fn add(&mut self, mut system: SystemState) -> SystemId {
        if !system.transient {
            let count = self.occurrences.entry((Arc::clone(&system.key.stage), system.key.name)).or_default();
            system.key.occurrence = std::mem::replace(count, *count + 1);
        }
        self.add_numbered(system)
    }

    /// Adds a system to the end of its stage.
    pub(crate) fn add_numbered(&mut self, system: SystemState) -> SystemId {
        let is_earlier = |&other: &SystemId| self.all[other].key.stage <= system.key.stage;
        let place = (!system.transient).then(|| self.simulation.partition_point(is_earlier));
        let id = self.all.push(system);
        if let Some(place) = place {
            self.simulation.insert(place, id);
            self.manifest.take();
        }
        if self.all[id].is_reader() {
            self.readers.push(id);
        }
        id
    }

    /// Gives the simulation systems of one stage a new running order.
    pub(crate) fn reorder(&mut self, order: &[SystemId]) {
        let moved = Set::from_iter(order.iter().copied());
        let places = self.simulation.iter_mut().filter(|id| moved.contains(id));
        places.zip(order).for_each(|(place, &id)| *place = id);
        self.manifest.take();
    }

    /// The simulation systems, by stage name and then in running order.
    pub(crate) fn simulation(&self) -> impl ExactSizeIterator<Item = &SystemState> {
        self.simulation.iter().map(|&id| &self.all[id])
    }

    /// The systems that have cursors or watches, in the order added.
    pub(crate) fn readers(&self) -> impl Iterator<Item = &SystemState> {
        self.readers.iter().map(|&id| &self.all[id])
    }

    /// The cursors that transient systems have in the logs of the simulation, in the order added.
    pub(crate) fn transient_cursors(&self) -> impl Iterator<Item = &Cursor> {
        let cursors = self.readers().filter(|system| system.transient).flat_map(|system| &system.cursors);
        cursors.filter(|cursor| !cursor.key.subject.transient)
    }

    /// Borrows each of [`transient_cursors`](Self::transient_cursors).
    pub(crate) fn for_each_transient_cursor(&mut self, mut visit: impl FnMut(&mut Cursor)) {
        for &id in &self.readers {
            let system = self.all.unlogged_mut(id);
            if system.transient {
                system.cursors.iter_mut().filter(|cursor| !cursor.key.subject.transient).for_each(&mut visit);
            }
        }
    }

    pub(crate) fn manifest(&self) -> &Arc<Manifest> {
        self.manifest.get_or_init(|| {
            let shape = |(&id, system): (&SystemId, &SystemState)| SystemShape {
                id,
                key: system.key.clone(),
                locals: system.locals.iter().map(Column::ty).collect(),
                cursors: system.cursors.iter().map(|cursor| cursor.key).collect(),
                watches: system.watches.clone(),
            };
            let systems: Vec<_> = self.simulation.iter().zip(self.simulation()).map(shape).collect();
            let ids = |wanted: fn(&SystemShape) -> bool| {
                systems.iter().filter(|system| wanted(system)).map(|system| system.id).collect()
            };
            let readers = ids(SystemShape::is_reader);
            let stateful = ids(SystemShape::is_stateful);
            Arc::new(Manifest { systems, readers, stateful })
        })
    }

    pub(crate) fn seal(&mut self, now: Stamp) {
        self.all.seal(now, |system| system.locals.iter_mut().fold(false, |any, local| any | local.seal(now)));
    }
}
