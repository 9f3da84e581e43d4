//! A copy of all simulation state, which a snapshot holds and a save is read into.

use crate::access::Role;
use crate::component::TypeInfo;
use crate::store::{
    AllocatorImage, Channel, Column, ColumnImage, HierarchyImage, Marks, Memory, Names, Roster, Rows,
    RowsImage, Store, SystemKey, TableId, WorldId,
};

/// Names a channel in any world.
#[derive(Clone, Copy)]
pub(super) struct ChannelKey {
    pub(super) subject: &'static TypeInfo,
    pub(super) removals: bool,
}

impl ChannelKey {
    pub(super) fn of(channel: &Channel) -> Self {
        Self { subject: channel.subject, removals: channel.removals }
    }
}

impl PartialEq for ChannelKey {
    fn eq(&self, other: &Self) -> bool {
        (self.subject.id, self.removals) == (other.subject.id, other.removals)
    }
}

#[derive(Clone)]
pub(super) struct ChannelImage {
    pub(super) key: ChannelKey,
    pub(super) marks: Marks,
    /// The first entry that some transient reader had not read.
    pub(super) transient_position: u64,
    pub(super) log: ColumnImage,
}

#[derive(Clone)]
pub(super) struct SystemImage {
    pub(super) key: SystemKey,
    pub(super) last_run: u64,
    pub(super) locals: Vec<ColumnImage>,
    pub(super) cursors: Vec<(ChannelKey, u64)>,
    pub(super) watches: Vec<(&'static TypeInfo, Role)>,
}

impl SystemImage {
    /// An image with the shape of `memory`, and nothing in it.
    pub(super) fn shaped_like(memory: &Memory, store: &Store) -> Self {
        Self {
            key: memory.key.clone(),
            last_run: 0,
            locals: memory.locals.iter().map(|local| ColumnImage::new(local.ty())).collect(),
            cursors: memory
                .cursors
                .iter()
                .map(|cursor| (ChannelKey::of(&store.channels[cursor.channel]), 0))
                .collect(),
            watches: memory
                .watches
                .iter()
                .map(|watch| (store.components[watch.component].ty, watch.role))
                .collect(),
        }
    }
}

/// Its lists are numbered as those of the world that it was taken from, and have gaps for what is
/// transient or empty. The systems are in the order of the set-up.
#[derive(Clone, Default)]
pub(super) struct Image {
    /// The world whose numbers and block versions these are.
    pub(super) world: Option<WorldId>,
    pub(super) names: Names,
    pub(super) tick: u64,
    pub(super) clock: u64,
    pub(super) allocator: AllocatorImage,
    pub(super) hierarchy: HierarchyImage,
    pub(super) roster: Roster,
    pub(super) tables: Vec<Option<RowsImage>>,
    /// The tables that are there, in query order.
    pub(super) listed: Vec<TableId>,
    pub(super) sets: Vec<Option<RowsImage>>,
    pub(super) resources: Vec<Option<ColumnImage>>,
    pub(super) channels: Vec<Option<ChannelImage>>,
    pub(super) systems: Vec<SystemImage>,
}

fn entry<T>(list: &mut Vec<Option<T>>, at: usize, new: impl FnOnce() -> T) -> &mut T {
    list.resize_with(list.len().max(at + 1), || None);
    list[at].get_or_insert_with(new)
}

impl Image {
    pub(super) fn listed_tables(&self) -> impl Iterator<Item = (TableId, &RowsImage)> {
        self.listed.iter().filter_map(|&id| Some((id, self.tables[id as usize].as_ref()?)))
    }

    /// Becomes a copy of a sealed store whose state is all `Clone`, copying only what differs.
    pub(super) fn capture(&mut self, store: &Store) {
        if self.world.as_ref() != Some(&store.id) {
            *self = Self { world: Some(store.id.clone()), ..Self::default() };
        }
        (self.tick, self.clock) = (store.tick, store.clock);
        self.names.copy_from(&store.names);
        self.roster.copy_from(&store.roster);
        store.entities.copy_to(&mut self.allocator);
        store.hierarchy.copy_to(&mut self.hierarchy);

        for id in self.listed.drain(..).filter(|&id| !store.tables[id].is_listed()) {
            self.tables[id as usize] = None;
        }
        let copy = |rows: &Rows, list: &mut _, at| {
            rows.copy_to(
                entry(list, at, || RowsImage::new(rows.columns.iter().map(Column::ty))),
                store.parallel,
            );
        };
        for &id in store.tables.listed() {
            self.listed.push(id);
            copy(&store.tables[id].rows, &mut self.tables, id as usize);
        }
        for (at, set) in store.sets.iter().enumerate().filter(|(_, set)| !set.column().ty().transient) {
            copy(&set.rows, &mut self.sets, at);
        }
        for (at, column) in store.resources.iter().enumerate().filter(|(_, column)| !column.ty().transient) {
            column.copy_to(entry(&mut self.resources, at, || ColumnImage::new(column.ty())), false);
        }
        self.capture_channels(store);
        self.capture_systems(store);
    }

    fn capture_channels(&mut self, store: &Store) {
        for (at, channel) in
            store.channels.iter().enumerate().filter(|(_, channel)| !channel.subject.transient)
        {
            let new = || ChannelImage {
                key: ChannelKey::of(channel),
                marks: Marks::default(),
                transient_position: 0,
                log: ColumnImage::new(channel.log.ty()),
            };
            let image = entry(&mut self.channels, at, new);
            (image.marks, image.transient_position) = (channel.marks, channel.end());
            channel.log.copy_to(&mut image.log, false);
        }
        for cursor in
            store.memories.readers().filter(|memory| memory.transient).flat_map(|memory| &memory.cursors)
        {
            if let Some(Some(image)) = self.channels.get_mut(cursor.channel as usize) {
                image.transient_position = image.transient_position.min(cursor.position());
            }
        }
    }

    fn capture_systems(&mut self, store: &Store) {
        // A world's set-up only ever grows.
        if self.systems.len() != store.memories.set_up().len() {
            self.systems =
                store.memories.set_up().map(|memory| SystemImage::shaped_like(memory, store)).collect();
        }
        for (memory, image) in store.memories.set_up().zip(&mut self.systems) {
            image.last_run = memory.last_run();
            memory
                .locals
                .iter()
                .zip(&mut image.locals)
                .for_each(|(local, image)| local.copy_to(image, false));
            memory
                .cursors
                .iter()
                .zip(&mut image.cursors)
                .for_each(|(cursor, image)| image.1 = cursor.position());
        }
    }
}
