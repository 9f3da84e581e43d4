//! Making an update's changes, to the world and to the held bytes alike.
//!
//! Removals come first, so that nothing which is about to go can rule out what comes.

use std::collections::{BTreeMap, BTreeSet};

use clutch::dynamic::{DataType, Mirror, Value};
use clutch::{Entity, World};

use super::edge_order;
use super::held::{EdgeKey, Held, HeldEdge, HeldEntity, HeldValue, List, Values};
use super::history::History;
use super::meter::Charge;
use super::reader::{Edit, Subject, Update, not_held};
use crate::close_reason::{CloseReason, violation};

/// About what sorting one entry of a list costs, in the bytes that work is measured in.
const SORT_WORK: usize = 256;

pub(super) struct Applier<'a> {
    pub(super) world: &'a mut World,
    pub(super) held: &'a mut Held,
    pub(super) history: &'a mut History,
    pub(super) meter: &'a Charge,
}

/// The edits of one entity, sorted for the mirror. Its memory serves the next entity too.
#[derive(Default)]
struct Scratch {
    bytes: Vec<HeldValue>,
    values: Vec<Value>,
    removed: Vec<DataType>,
}

impl Scratch {
    fn fill(&mut self, edits: impl Iterator<Item = Edit>) {
        self.removed.clear();
        for edit in edits {
            match edit {
                Edit::Put(bytes, value) => {
                    self.bytes.push(bytes);
                    self.values.push(value);
                }
                Edit::Remove(ty) => self.removed.push(ty),
            }
        }
    }
}

impl Applier<'_> {
    /// Gives the work that it took.
    pub(super) fn apply(&mut self, mut update: Update) -> Result<usize, CloseReason> {
        if update.is_first {
            self.replace_all(&mut update);
        }
        update.lost_edges.into_iter().try_for_each(|key| self.remove_edge(key))?;
        update.despawns.into_iter().try_for_each(|slot| self.despawn(slot))?;
        update.resources.into_iter().try_for_each(|edit| self.edit_resource(edit))?;
        let (mut edits, mut scratch) = (update.edits.into_iter(), Scratch::default());
        for (subject, count) in update.entities {
            scratch.fill(edits.by_ref().take(count));
            self.edit_entity(subject, &mut scratch, update.tick)?;
        }
        // A table keeps its memory when its entities leave, so a tour of many tables would pass the limit.
        if self.held.moved > self.meter.limit() {
            self.held.moved = 0;
            self.world.shrink_to_fit();
        }
        edge_order::sort(&mut update.edges, &self.held.edges.relations);
        let mut unsorted = BTreeSet::new();
        for (key, edge, value) in update.edges {
            self.put_edge(key, edge, value, &mut unsorted)?;
        }
        let sorted: usize = unsorted.into_iter().map(|list| self.sort(list)).sum();
        let mut mirror = Mirror::of(self.world);
        update.events.into_iter().try_for_each(|event| mirror.send(event)).map_err(violation)?;
        Ok(update.charge.bytes().saturating_add(sorted.saturating_mul(SORT_WORK)))
    }

    /// After a reconnect the server sends everything again. This turns that into the difference from what is held,
    /// so an entity that has stayed keeps its transient components.
    fn replace_all(&mut self, update: &mut Update) {
        let mut stale = BTreeSet::from_iter(self.held.entities.keys().copied());
        let mut sent = std::mem::take(&mut update.edits).into_iter();
        for (subject, count) in &mut update.entities {
            let mut edits = Vec::from_iter(sent.by_ref().take(*count));
            if let Subject::New(entity) = *subject
                && let Some(held) =
                    self.held.entities.get(&entity.index()).filter(|held| held.entity == entity)
            {
                stale.remove(&entity.index());
                *subject = Subject::Held(entity.index());
                keep_difference(&mut edits, &held.values);
            }
            *count = edits.len();
            update.edits.append(&mut edits);
        }
        update.despawns.extend(stale);
        keep_difference(&mut update.resources, &self.held.resources);
        let sent = BTreeSet::from_iter(update.edges.iter().map(|&(key, ..)| key));
        update.lost_edges.extend(self.held.edges.keys().filter(|key| !sent.contains(key)));
    }

    fn entity(&self, slot: u32) -> Result<Entity, CloseReason> {
        self.held.entities.get(&slot).map(|held| held.entity).ok_or_else(|| not_held(slot))
    }

    fn despawn(&mut self, slot: u32) -> Result<(), CloseReason> {
        let held = self.held.entities.remove(&slot).ok_or_else(|| not_held(slot))?;
        self.held.edges.remove_all_of(slot);
        held.values.types().for_each(|ty| self.history.forget(ty, held.entity));
        Mirror::of(self.world).despawn(held.entity).map_err(|_| despawned_here(held.entity))
    }

    fn edit_resource(&mut self, edit: Edit) -> Result<(), CloseReason> {
        let held = &mut self.held.resources;
        match edit {
            Edit::Put(bytes, value) => {
                value.write_resource(self.world).map(|()| held.edit([bytes].into_iter(), &[]))
            }
            Edit::Remove(ty) => {
                Mirror::of(self.world).remove_resource(ty).map(|()| held.edit(std::iter::empty(), &[ty]))
            }
        }
        .map_err(violation)
    }

    fn edit_entity(&mut self, subject: Subject, edits: &mut Scratch, tick: u64) -> Result<(), CloseReason> {
        let Scratch { bytes, values, removed } = edits;
        match subject {
            Subject::New(entity) => {
                Mirror::of(self.world).spawn(entity, values.drain(..)).map_err(violation)?;
                let mut values = Values::new(self.meter.empty());
                values.edit(bytes.drain(..), &[]);
                self.held.moved += values.cost();
                self.held.entities.insert(entity.index(), HeldEntity { entity, values, tick });
            }
            Subject::Held(slot) => {
                let held = self.held.entities.get_mut(&slot).ok_or_else(|| not_held(slot))?;
                if !self.world.contains(held.entity) {
                    return Err(despawned_here(held.entity));
                }
                let since = std::mem::replace(&mut held.tick, tick);
                for value in &*bytes {
                    self.history.note(value.ty, held.entity, &held.values, since..tick, self.world);
                }
                removed.iter().for_each(|&ty| self.history.forget(ty, held.entity));
                Mirror::of(self.world).edit(held.entity, values.drain(..), removed).map_err(violation)?;
                let types = held.values.len();
                held.values.edit(bytes.drain(..), removed);
                if held.values.len() != types || !removed.is_empty() {
                    self.held.moved += held.values.cost();
                }
            }
        }
        Ok(())
    }

    fn relation(&self, place: Option<usize>) -> Option<DataType> {
        place.map(|place| self.held.edges.relations[place])
    }

    fn remove_edge(&mut self, key: EdgeKey) -> Result<(), CloseReason> {
        if !self.held.edges.remove(key) {
            return Err(violation("an update removes an edge that was never sent"));
        }
        let (source, target) = (self.entity(key.ends[0])?, self.entity(key.ends[1])?);
        match self.relation(key.relation) {
            Some(relation) => _ = Mirror::of(self.world).unrelate(relation, source, target),
            None => self.world.unlink(source).map_err(violation)?,
        }
        Ok(())
    }

    fn put_edge(
        &mut self,
        key: EdgeKey,
        edge: HeldEdge,
        value: Option<Value>,
        unsorted: &mut BTreeSet<List>,
    ) -> Result<(), CloseReason> {
        let (source, target, edges) =
            (self.entity(key.ends[0])?, self.entity(key.ends[1])?, &mut self.held.edges);
        let old = edges.get(key);
        match value {
            _ if old.is_some_and(|old| old.value == edge.value) => {}
            Some(value) => Mirror::of(self.world).relate(source, value, target).map_err(violation)?,
            None if self.world.parent(source).is_some() => {
                return Err(violation("an entity has two parents"));
            }
            None => self.world.link(source, target).map_err(violation)?,
        }
        for (end, list) in edges.lists_of(key).into_iter().enumerate() {
            let is_in_place = match old {
                Some(old) => old.ranks[end] == edge.ranks[end],
                None => edges.list(list, edge.ranks[end]).next().is_none(),
            };
            unsorted.extend((!is_in_place).then_some(list));
        }
        edges.insert(key, edge);
        Ok(())
    }

    /// Puts a list of the world in the order of its ranks, and gives its length.
    fn sort(&mut self, list: List) -> usize {
        let other = |EdgeKey { ends, .. }| ends[usize::from(ends[0] == list.owner)];
        let ranks = BTreeMap::from_iter(self.held.edges.list(list, 0).map(|(rank, key)| (other(key), rank)));
        let rank = |entity: Entity| ranks.get(&entity.index()).copied().unwrap_or(u64::MAX);
        let (owner, relation) = (self.held.entities[&list.owner].entity, self.relation(list.relation));
        match (relation, list.has_sources, Mirror::of(self.world)) {
            (Some(relation), true, mut mirror) => mirror.sort_sources(relation, owner, rank),
            (Some(relation), false, mut mirror) => mirror.sort_targets(relation, owner, rank),
            (None, true, mut mirror) => mirror.sort_children(owner, rank),
            (None, false, _) => {}
        }
        ranks.len()
    }
}

fn despawned_here(entity: Entity) -> CloseReason {
    CloseReason::BadState(format!(
        "entity {entity} was despawned through `Replica::world_mut`; leave that to the server, or mark it with a \
         transient component"
    ))
}

/// Takes edits that make all the values there should be, and leaves those that make them of the `held` ones.
fn keep_difference(edits: &mut Vec<Edit>, held: &Values) {
    let is_put = |ty| edits.iter().any(|edit| matches!(edit, Edit::Put(value, _) if value.ty == ty));
    let stale = Vec::from_iter(held.types().filter(|&ty| !is_put(ty)));
    edits.retain(|edit| !matches!(edit, Edit::Put(value, _) if held.get(value.ty) == Some(value)));
    edits.extend(stale.into_iter().map(Edit::Remove));
}
