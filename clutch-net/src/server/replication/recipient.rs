//! What one replica has, and what it lacks.
//!
//! It has the present record of each entity that it holds, and each edge between those, but for the exceptions that
//! are listed here. So a replica that keeps up costs two bits for each slot.

use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

use clutch::World;
use fixedbitset::FixedBitSet;

use super::changes::ENTRY_COST;
use super::edges::{Edge, Key};
use super::records::Records;
use super::scene::Scene;
use super::types::Types;
use super::value::{Map, Op, Value, diff};
use super::view::{News, View};
use super::writer::Writer;
use crate::error_queue::ErrorQueue;

/// An entity that is to be sent.
struct Waiting {
    /// The `current_tick()` at which it began to wait.
    since: u64,
    /// The values that the replica has, if it holds the entity.
    known: Vec<Value>,
    /// Whether it has lost an edge that must go before any new one can come. It then counts as a removal.
    is_urgent: bool,
}

pub(super) struct Recipient {
    /// The slots in view, and those of them that the replica has been sent.
    wanted: FixedBitSet,
    held: FixedBitSet,
    /// The slots that it has yet to despawn.
    gone: Vec<u32>,
    waiting: Map<u32, Waiting>,
    /// The edges between held entities that it has otherwise than the scene, with what it has.
    edges: BTreeMap<Key, Option<Edge>>,
    /// The resources that it has, if those may not be the present ones.
    resources: Option<Vec<Value>>,
    has_looked: bool,
    /// Whether the scene's latest changes can be sent to it as they are.
    is_in_step: bool,
}

impl Recipient {
    pub(super) fn new() -> Self {
        Self {
            wanted: FixedBitSet::new(),
            held: FixedBitSet::new(),
            gone: Vec::new(),
            waiting: Map::default(),
            edges: BTreeMap::new(),
            resources: Some(Vec::new()),
            has_looked: false,
            is_in_step: false,
        }
    }

    pub(super) fn release(&self, records: &mut Records) {
        self.wanted.ones().for_each(|slot| records.release(slot as u32));
    }

    /// Takes in which entities have come into view and which have left it. It is called once after each refresh.
    pub(super) fn follow_view(
        &mut self,
        view: &View,
        world: &World,
        scene: &mut Scene,
        types: &mut Types,
        errors: &mut ErrorQueue,
    ) {
        self.is_in_step = self.waiting.is_empty();
        let gone = self.gone.len();
        scene.records.despawned.iter().for_each(|&slot| _ = self.forget(slot));
        let news = match std::mem::replace(&mut self.has_looked, true) {
            true => News::Since { spawned: &scene.spawned, moved: &scene.edges.moved },
            false => News::Everything,
        };
        view.for_each_change(world, news, |entity, is_in_view| {
            let slot = entity.index();
            if !is_in_view && self.forget(slot) {
                scene.records.release(slot);
            } else if is_in_view && !self.wanted.contains(slot as usize) {
                self.wanted.grow_and_insert(slot as usize);
                scene.records.acquire(entity, world, types, errors);
                self.wait(slot, world, Vec::new);
            }
        });
        if self.gone.len() > gone {
            self.edges.retain(|key, _| holds_ends(&self.held, key));
        }
        for (key, old) in scene.edges.changed.iter().filter(|(key, _)| holds_ends(&self.held, key)) {
            self.edges.entry(*key).or_insert_with(|| old.clone());
        }
    }

    /// Takes a slot out of view, and says whether it was in.
    fn forget(&mut self, slot: u32) -> bool {
        let was_wanted = self.wanted.contains(slot as usize);
        if was_wanted {
            self.wanted.remove(slot as usize);
            self.waiting.remove(&slot);
        }
        if self.held.contains(slot as usize) {
            self.held.remove(slot as usize);
            self.gone.push(slot);
        }
        was_wanted
    }

    fn wait(&mut self, slot: u32, world: &World, known: impl FnOnce() -> Vec<Value>) -> &mut Waiting {
        let since = world.current_tick();
        self.waiting.entry(slot).or_insert_with(|| Waiting { since, known: known(), is_urgent: false })
    }

    /// Has the latest changes wait their turn, unless all can be sent now in `room` bytes.
    pub(super) fn follow_changes(
        &mut self,
        room: Option<usize>,
        world: &World,
        scene: &Scene,
        types: &Types,
    ) {
        let records = &scene.records;
        let edge_bytes = || self.edges.keys().map(|key| edge_cost(scene.edges.get(key))).sum();
        self.is_in_step = self.is_in_step
            && room
                .and_then(|room| room.checked_sub(edge_bytes()))
                .is_some_and(|room| records.changes.fit(&self.held, room));
        if self.is_in_step {
            return;
        }
        let held = std::mem::take(&mut self.held);
        records.changes.for_each_of(&held, |slot, entry| {
            self.wait(slot, world, || entry.undo(&records.get(slot).values));
        });
        for key in scene.edges.changed.keys().filter(|key| holds_ends(&held, key)) {
            let (slot, is_gone) = (key.source.index(), scene.edges.get(key).is_none());
            self.wait(slot, world, || records.get(slot).values.clone()).is_urgent |=
                is_gone && key.kind.is_entangled(types);
        }
        self.held = held;
        if let Some(entry) = records.resource_changes.only_entry() {
            self.resources.get_or_insert_with(|| entry.undo(&records.resources));
        }
    }

    /// Writes the removals, the resources, and entities for about `room` bytes. It says whether that was all.
    pub(super) fn write(
        &mut self,
        room: usize,
        view: &View,
        world: &World,
        scene: &mut Scene,
        types: &Types,
        writer: &mut Writer,
    ) -> bool {
        let start = writer.out.len();
        self.gone.sort_unstable();
        writer.despawns(&std::mem::take(&mut self.gone));
        if self.is_in_step {
            scene
                .records
                .changes
                .for_each_of(&self.held, |slot, entry| writer.entity(slot, None, entry.ops, entry.payload));
        }
        if !self.waiting.is_empty() {
            self.write_waiting(
                room.saturating_sub(writer.out.len() - start),
                view,
                world,
                scene,
                types,
                writer,
            );
        }
        let is_ready = |key: &Key, _: &mut _| !self.waiting.contains_key(&key.source.index());
        self.edges
            .extract_if(.., is_ready)
            .for_each(|(key, old)| writer.edge(key, old.as_ref(), scene.edges.get(&key)));
        self.write_resources(&scene.records, writer);
        self.waiting.is_empty()
    }

    /// Sends those that are urgent, and then the longest waiting: at least one, so that none can starve.
    fn write_waiting(
        &mut self,
        room: usize,
        view: &View,
        world: &World,
        scene: &mut Scene,
        types: &Types,
        writer: &mut Writer,
    ) {
        let mut queue = BinaryHeap::from_iter(self.waiting.iter().map(|(&slot, waiting)| {
            let wait = (world.current_tick() - waiting.since + 1) as f32;
            // The bits of positive floats are in the order of their values.
            (waiting.is_urgent, (wait * view.weight(scene.records.get(slot).entity)).to_bits(), !slot)
        }));
        let (mut chosen, mut ops, mut payload) = (Vec::<Chosen>::new(), Vec::<Op>::new(), Vec::new());
        let (mut edge_bytes, mut has_chosen_freely) = (0, false);
        // The edges that have changed go with their source.
        let mut edge_bytes_of = Map::<u32, usize>::default();
        for key in self.edges.keys() {
            *edge_bytes_of.entry(key.source.index()).or_default() += edge_cost(scene.edges.get(key));
        }
        while let Some((is_urgent, _, slot)) = queue.pop()
            && (is_urgent
                || !has_chosen_freely
                || payload.len() + edge_bytes + ENTRY_COST * chosen.len() < room)
        {
            has_chosen_freely |= !is_urgent;
            let (slot, starts) = (!slot, (ops.len(), payload.len()));
            let (record, waiting) = (scene.records.get(slot), self.waiting.remove(&slot));
            diff(&waiting.expect("it came from there").known, &record.values, &mut ops, &mut payload);
            edge_bytes += edge_bytes_of.get(&slot).unwrap_or(&0);
            let is_new = !self.held.contains(slot as usize);
            if is_new {
                self.held.grow_and_insert(slot as usize);
                scene.edges.for_each_of(record.entity, world, types, |key, edge| {
                    if holds_ends(&self.held, &key) {
                        self.edges.insert(key, None);
                        edge_bytes += edge_cost(Some(edge));
                    }
                });
            }
            if is_new || ops.len() > starts.0 {
                let generation = is_new.then_some(record.entity.generation());
                chosen.push(Chosen {
                    slot,
                    generation,
                    ops: starts.0..ops.len(),
                    payload: starts.1..payload.len(),
                });
            }
        }
        chosen.sort_unstable_by_key(|chosen| chosen.slot);
        for chosen in chosen {
            writer.entity(chosen.slot, chosen.generation, &ops[chosen.ops], &payload[chosen.payload]);
        }
        self.waiting.shrink_to(2 * self.waiting.len() + 64);
    }

    fn write_resources(&mut self, records: &Records, writer: &mut Writer) {
        if let Some(known) = self.resources.take() {
            let (mut ops, mut payload) = (Vec::new(), Vec::new());
            diff(&known, &records.resources, &mut ops, &mut payload);
            writer.resources(&ops, &payload);
        } else if let Some(entry) = records.resource_changes.only_entry() {
            writer.resources(entry.ops, entry.payload);
        }
    }
}

/// A waiting entity that is in the update.
struct Chosen {
    slot: u32,
    generation: Option<u32>,
    ops: Range<usize>,
    payload: Range<usize>,
}

/// About the bytes that it takes to send an edge, or that there is none.
fn edge_cost(edge: Option<&Edge>) -> usize {
    10 + edge.and_then(|edge| edge.value.as_ref()).map_or(0, |value| value.bytes.get().len())
}

fn holds_ends(held: &FixedBitSet, key: &Key) -> bool {
    held.contains(key.source.index() as usize) && held.contains(key.target.index() as usize)
}
