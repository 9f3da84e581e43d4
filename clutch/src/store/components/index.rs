//! The entities of an indexed component, by its value.
//!
//! An index is a cache. It keeps a copy of the rows as it last saw them, and compares that with those
//! that were written since. So no way of writing needs to know of it.

use std::any::Any;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use parking_lot::Mutex;

use super::registry::Registered;
use super::sparse::SparseSet;
use super::tables::{Table, Tables};
use crate::component::Indexed;
use crate::entity::Entity;
use crate::store::ids::{Id, SetId, TableId};
use crate::store::lists::{Column, Rows};
use crate::store::writes::{Logged, NEVER, Stamp};

/// Where the values of one component are.
#[derive(Clone, Copy)]
pub(crate) struct IndexSource<'a> {
    pub(crate) component: Registered,
    pub(crate) tables: &'a Tables,
    pub(crate) sets: &'a Logged<SetId, SparseSet>,
}

/// An [`Index`] whose type has been erased.
pub(crate) trait AnyIndex: Any + Send + Sync {
    /// Catches up with the seal `now`. With none, it catches up with the values that were written in
    /// place since the seal that it last saw.
    fn refresh(&mut self, source: IndexSource<'_>, now: Option<Stamp>);
}

/// The index of one component. The lock lets a system that has written the component refresh it.
pub(crate) struct IndexCell {
    pub(crate) component: Registered,
    pub(crate) index: Mutex<Box<dyn AnyIndex>>,
    pub(crate) new: NewIndex,
}

/// Makes an empty index of one type.
#[derive(Clone, Copy)]
pub(crate) struct NewIndex(pub(crate) fn() -> Box<dyn AnyIndex>);

impl NewIndex {
    pub(crate) const fn of<C: Indexed>() -> Self {
        Self(|| Box::new(Index::<C>::default()))
    }
}

impl dyn AnyIndex {
    #[inline]
    pub(crate) fn typed<C: Indexed>(&self) -> &Index<C> {
        <dyn Any>::downcast_ref(self).expect("an index is of its own component")
    }
}

/// The entities that have one value. Most values have one.
pub(crate) struct Holders {
    /// It has the lowest slot.
    first: Entity,
    #[expect(clippy::box_collection, reason = "it halves the size of an entry")]
    others: Option<Box<BTreeSet<Entity>>>,
}

impl Holders {
    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = Entity> + Clone {
        std::iter::once(self.first).chain(self.others.iter().flat_map(|others| others.iter().copied()))
    }
}

pub(crate) struct Index<C> {
    pub(crate) by_value: BTreeMap<C, Holders>,
    /// The rows of each table, or of the one sparse set, as `by_value` has them.
    copies: Vec<Vec<(Entity, C)>>,
    /// Scratch: the rows that have left `copies` and those that have come, which `by_value` has yet to follow.
    gone: Vec<(Entity, C)>,
    new: Vec<(Entity, C)>,
    /// It is `NEVER` during a refresh, so that the next starts afresh if a `Clone` or an `Ord` panics.
    seen: Stamp,
}

impl<C> Default for Index<C> {
    fn default() -> Self {
        Self { by_value: BTreeMap::new(), copies: Vec::new(), gone: Vec::new(), new: Vec::new(), seen: NEVER }
    }
}

impl<C: Indexed> AnyIndex for Index<C> {
    fn refresh(&mut self, IndexSource { component, tables, sets }: IndexSource<'_>, now: Option<Stamp>) {
        let seen = std::mem::replace(&mut self.seen, NEVER);
        if seen == NEVER {
            *self = Self::default();
        }
        let in_place = now.is_none() && seen != NEVER;
        let mut compare = |list: usize, rows: &Rows, column: &Column| {
            self.copies.resize_with(self.copies.len().max(list + 1), Vec::new);
            let (versions, values) = (column.versions(), column.values().as_slice());
            let compare = |span| self.compare(list, span, rows.entities(), values);
            match in_place {
                true => versions.flagged(rows.len()).for_each(compare),
                false => versions.since(seen, rows.len()).for_each(compare),
            }
            self.gone.extend(self.copies[list].drain(rows.len()..));
        };
        let compare_table = |(id, table): (TableId, &Table)| {
            table
                .column(component.id)
                .into_iter()
                .for_each(|column| compare(id.index(), &table.rows, column));
        };
        match component.set {
            Some(set) => compare(0, &sets[set].rows, sets[set].column()),
            None if in_place => tables.all.flagged().for_each(compare_table),
            None => tables.all.since(seen).for_each(compare_table),
        }
        // In order, each search mostly takes the same way down the tree as the one before.
        [&mut self.gone, &mut self.new]
            .into_iter()
            .for_each(|rows| rows.sort_unstable_by(|a, b| a.1.cmp(&b.1)));
        // An entity that has moved is in both lists, so all the old entries go first.
        self.gone.drain(..).for_each(|(entity, value)| forget(self.by_value.entry(value), entity));
        self.new.drain(..).for_each(|(entity, value)| file(self.by_value.entry(value), entity));
        self.seen = now.unwrap_or(seen);
    }
}

impl<C: Indexed> Index<C> {
    /// Brings some rows of a copy up to date. They begin within it, or just past its end.
    fn compare(&mut self, list: usize, rows: Range<usize>, entities: &[Entity], values: &[C]) {
        let copy = &mut self.copies[list];
        let mut current = entities[rows.clone()].iter().zip(&values[rows.clone()]);
        for (old, (&entity, value)) in copy.iter_mut().skip(rows.start).zip(&mut current) {
            // `Ord` alone decides, as in the map. The `==` of a wrapped float may not agree with it.
            if old.0 != entity || old.1.cmp(value).is_ne() {
                self.gone.push(std::mem::replace(old, (entity, value.clone())));
                self.new.push(old.clone());
            }
        }
        for (&entity, value) in current {
            copy.push((entity, value.clone()));
            self.new.push((entity, value.clone()));
        }
    }
}

fn file<C: Ord>(entry: Entry<'_, C, Holders>, entity: Entity) {
    let holders = entry.and_modify(|Holders { first, others }| {
        others.get_or_insert_default().insert(std::mem::replace(first, entity.min(*first)).max(entity));
    });
    holders.or_insert(Holders { first: entity, others: None });
}

fn forget<C: Ord>(entry: Entry<'_, C, Holders>, entity: Entity) {
    let Entry::Occupied(mut entry) = entry else { return };
    let Holders { first, others } = entry.get_mut();
    if *first != entity {
        others.iter_mut().for_each(|others| _ = others.remove(&entity));
    } else if let Some(next) = others.as_mut().and_then(|others| others.pop_first()) {
        *first = next;
    } else {
        entry.remove();
    }
}
