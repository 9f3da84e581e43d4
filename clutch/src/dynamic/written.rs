//! What was written since a reader last looked.
//!
//! The store knows which rows were written, but not whose they were before. So a cursor keeps its own copy of
//! each list of handles, and compares the rows that were written.

use std::fmt;

use super::data_type::DataType;
use crate::entity::Entity;
use crate::store::{BLOCK, Column, Id, NEVER, NONE, Rows, Stamp, Store, VersionedVec, WorldId};
use crate::world::World;

/// One reader's place in the writes of a world. There can be any number, and none changes the world's state.
///
/// It takes 8 bytes for each entity and each sparse component, and 16 for each edge.
#[derive(Default)]
pub struct WriteCursor {
    world: Option<WorldId>,
    seen: Stamp,
    /// The entities of each table and of each sparse set, the edges of each relation, and the hierarchy's pages.
    tables: Vec<Vec<Entity>>,
    sets: Vec<Vec<Entity>>,
    edges: Vec<Vec<[Entity; 2]>>,
    pages: Vec<u32>,
    /// What the last look found.
    moved: Vec<Entity>,
    relinked: Vec<Entity>,
    rewritten_edges: Vec<Vec<[Entity; 2]>>,
}

impl WriteCursor {
    /// A cursor for which everything counts as written. So does it for one that is taken to another world.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives what was written since the last call, in time that follows how much that is. A restore or a load
    /// counts as a write to whatever it changes.
    pub fn advance<'a>(&'a mut self, world: &'a mut World) -> Written<'a> {
        let store = &mut world.core.store;
        if self.world.as_ref() != Some(&store.id) {
            *self = Self { world: Some(store.id.clone()), seen: NEVER, ..Self::default() };
        }
        let since = std::mem::replace(&mut self.seen, store.seal());
        self.follow_entities(store, since);
        self.follow_links(store, since);
        self.follow_edges(store, since);
        Written { world, cursor: self, since }
    }

    fn follow_entities(&mut self, store: &Store, since: Stamp) {
        self.moved.clear();
        let mut follow_rows = |copies: &mut Vec<Vec<Entity>>, at: usize, rows: &Rows| {
            copies.resize_with(copies.len().max(at + 1), Vec::new);
            follow(&mut copies[at], &rows.entities, since, |entity| entity, &mut self.moved);
        };
        store
            .tables
            .all
            .since(since)
            .for_each(|(id, table)| follow_rows(&mut self.tables, id.index(), &table.rows));
        for (id, set) in store.sets.since(since).filter(|(_, set)| !set.column().ty().transient) {
            follow_rows(&mut self.sets, id.index(), &set.rows);
        }
    }

    fn follow_links(&mut self, store: &Store, since: Stamp) {
        self.relinked.clear();
        let (pages, links) = (store.hierarchy.pages.items(), &store.hierarchy.links);
        if !links.versions().log().any_since(since)
            && !store.hierarchy.pages.versions().log().any_since(since)
        {
            return;
        }
        let mut note = |slots: std::ops::Range<usize>| {
            let alive =
                slots.filter(|&slot| store.entities.slots().get(slot).is_some_and(|slot| slot.is_alive()));
            self.relinked.extend(alive.map(|slot| store.entity_in(slot as u32)));
        };
        let mut first_slots = vec![0; links.len() / BLOCK];
        for page in 0..pages.len().max(self.pages.len()) {
            let [old, new] = [&self.pages[..], pages].map(|pages| pages.get(page).copied().unwrap_or(NONE));
            if old != new {
                note(page * BLOCK..(page + 1) * BLOCK);
            }
            if new != NONE {
                first_slots[new as usize] = page * BLOCK;
            }
        }
        for rows in links.versions().since(since, links.len()) {
            let first = first_slots[rows.start / BLOCK] + rows.start % BLOCK;
            note(first..first + rows.len());
        }
        pages.clone_into(&mut self.pages);
    }

    fn follow_edges(&mut self, store: &Store, since: Stamp) {
        self.edges.resize_with(store.relations.all.len(), Vec::new);
        self.rewritten_edges.resize_with(store.relations.all.len(), Vec::new);
        self.rewritten_edges.iter_mut().for_each(Vec::clear);
        for (id, set) in store.relations.all.since(since) {
            let (copy, found) = (&mut self.edges[id.index()], &mut self.rewritten_edges[id.index()]);
            follow(copy, &set.graph.edges, since, |edge| edge.ends, found);
            // An edge that is made again may get its old row, and yet have another place in the link order.
            found.extend(set.graph.edges.rows_since(since).map(|(_, edge)| edge.ends));
            found.extend(set.values.versions().since(since, copy.len()).flat_map(|rows| &copy[rows]));
        }
    }
}

/// Brings the copy of a list up to date, and adds to `differing` what has left a row and what has come to one.
fn follow<T: Copy, K: Copy + PartialEq>(
    copy: &mut Vec<K>,
    list: &VersionedVec<T>,
    since: Stamp,
    key: impl Fn(T) -> K,
    differing: &mut Vec<K>,
) {
    for (row, item) in list.rows_since(since) {
        let new = key(item);
        match copy.get_mut(row) {
            Some(old) if *old == new => continue,
            Some(old) => differing.push(std::mem::replace(old, new)),
            None => copy.push(new),
        }
        differing.push(new);
    }
    differing.extend(copy.drain(list.len()..));
}

impl fmt::Debug for WriteCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WriteCursor").finish_non_exhaustive()
    }
}

/// **At least** what has changed between two looks at a world. It may also name their neighbours in memory, and
/// what was borrowed mutably and left alone. It may name one thing twice, and the order means nothing.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    world: &'a World,
    cursor: &'a WriteCursor,
    since: Stamp,
}

impl<'a> Written<'a> {
    /// The world, to read the present values from.
    pub fn world(&self) -> &'a World {
        self.world
    }

    /// The entities that were spawned or despawned, or gained or lost a component that is not transient.
    pub fn entities(&self) -> impl Iterator<Item = Entity> + use<'a> {
        self.cursor.moved.iter().copied()
    }

    /// The entities whose value of a component was added or written.
    pub fn components(&self, ty: DataType) -> impl Iterator<Item = Entity> + use<'a> {
        let (store, since) = (&self.world.core.store, self.since);
        let written = move |(rows, column): (&'a Rows, &'a Column)| {
            column.versions().since(since, rows.len()).flat_map(|span| rows.entities()[span].iter().copied())
        };
        let lists = store.components.get(ty.info.id).into_iter().flat_map(move |component| {
            let set = component.set.map(|set| (&store.sets[set].rows, store.sets[set].column()));
            let tables = store.tables.all.since(since);
            set.into_iter()
                .chain(tables.filter_map(move |(_, table)| Some((&table.rows, table.column(component.id)?))))
        });
        lists.flat_map(written)
    }

    /// Whether a resource was inserted, written or removed.
    pub fn resource(&self, ty: DataType) -> bool {
        self.world
            .core
            .store
            .resources
            .columns
            .since(self.since)
            .any(|(_, column)| column.ty().id == ty.info.id)
    }

    /// The live entities that were linked or unlinked, even if to the parent that they had.
    pub fn links(&self) -> impl Iterator<Item = Entity> + use<'a> {
        self.cursor.relinked.iter().copied()
    }

    /// The source and the target of each edge of a relation that was made, written or removed. A symmetric one
    /// has the lower slot first.
    pub fn edges(&self, ty: DataType) -> impl Iterator<Item = (Entity, Entity)> + use<'a> {
        let (id, found) = (self.world.core.store.relations.find(ty.info.id), &self.cursor.rewritten_edges);
        id.into_iter().flat_map(|id| &found[id.index()]).map(|&[source, target]| (source, target))
    }
}

impl fmt::Debug for Written<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Written").finish_non_exhaustive()
    }
}
