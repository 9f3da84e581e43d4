//! Writing the updates of one replica, in the format of `protocol/update.rs`.

use clutch::World;
use clutch::dynamic::{Contents, DataType, ValueShape};

use super::edges::{Edge, Key};
use super::value::{Map, Op, Value, removal};
use crate::protocol::bytes::{put, put_number, put_sized};
use crate::protocol::update::{Item, KINDS, SHAPE_SLOTS, Tag};

/// It remembers what the replica's reader remembers.
#[derive(Default)]
pub(super) struct Writer {
    /// The items of the update that is being written.
    pub(super) out: Vec<u8>,
    /// The slot that the next gap counts from.
    next_slot: u32,
    last_ops: Vec<Op>,
    types_named: usize,
    shapes: Vec<ValueShape>,
    shape_slots: Map<ValueShape, usize>,
    shapes_sent: usize,
    scratch: Vec<u8>,
}

impl Writer {
    /// Begins an update, and names the types that are new.
    pub(super) fn begin(&mut self, types: &[DataType], world: &World) {
        self.out.clear();
        self.next_slot = 0;
        for ty in &types[std::mem::replace(&mut self.types_named, types.len())..] {
            let kind = KINDS.iter().position(|&kind| kind == ty.kind()).expect("only these are replicated");
            self.tagged(Tag::Type, &(kind as u8, Contents::of(world).name(*ty)));
        }
    }

    pub(super) fn tagged(&mut self, tag: Tag, fields: &impl serde::Serialize) {
        put_number(&mut self.out, Item::Tagged.with(tag as u64));
        put(&mut self.out, fields);
    }

    /// The slots must rise.
    pub(super) fn despawns(&mut self, slots: &[u32]) {
        if !slots.is_empty() {
            self.tagged(Tag::Despawns, &slots.len());
            slots.iter().fold(0, |next, &slot| {
                put_number(&mut self.out, (slot - next).into());
                slot + 1
            });
        }
    }

    /// An entity that changes, or with a `generation`, one that is spawned. It is shortest if the slots rise.
    #[inline]
    pub(super) fn entity(&mut self, slot: u32, generation: Option<u32>, ops: &[Op], payload: &[u8]) {
        let gap = u64::from(slot.wrapping_sub(std::mem::replace(&mut self.next_slot, slot + 1)));
        let is_alike = ops == self.last_ops;
        match generation {
            Some(generation) => {
                put_number(&mut self.out, Item::Spawned.with(gap));
                put_number(&mut self.out, u64::from(generation) << 1 | u64::from(is_alike));
            }
            None if is_alike => put_number(&mut self.out, Item::ChangedAlike.with(gap)),
            None => put_number(&mut self.out, Item::Changed.with(gap)),
        }
        if !is_alike {
            self.ops(ops);
            ops.clone_into(&mut self.last_ops);
        }
        self.out.extend_from_slice(payload);
    }

    pub(super) fn resources(&mut self, ops: &[Op], payload: &[u8]) {
        if !ops.is_empty() {
            self.tagged(Tag::Resources, &());
            self.ops(ops);
            self.out.extend_from_slice(payload);
        }
    }

    pub(super) fn event(&mut self, event: &Value) {
        self.tagged(Tag::Event, &());
        self.value(None, event);
    }

    /// Writes nothing if the two are equal.
    pub(super) fn edge(&mut self, key: Key, old: Option<&Edge>, new: Option<&Edge>) {
        let (ends, old_value) =
            ([key.source.index(), key.target.index()], old.and_then(|old| old.value.as_ref()));
        match (new, old_value) {
            _ if old == new => {}
            (Some(Edge { ranks, value: Some(value) }), _) => {
                self.tagged(Tag::Edge, &ends);
                self.value(old_value, value);
                put(&mut self.out, ranks);
            }
            (None, Some(value)) => {
                self.tagged(Tag::Edge, &ends);
                self.op(&removal(value.ty));
            }
            (Some(Edge { ranks: [_, rank], value: None }), _) => self.tagged(Tag::Link, &(ends, rank)),
            (None, None) => self.tagged(Tag::Unlink, &ends),
        }
    }

    fn value(&mut self, old: Option<&Value>, new: &Value) {
        self.scratch.clear();
        let op = new.op_from(old, &mut self.scratch);
        self.op(&op);
        self.out.extend_from_slice(&self.scratch);
    }

    fn ops(&mut self, ops: &[Op]) {
        put_number(&mut self.out, ops.len() as u64);
        ops.iter().for_each(|op| self.op(op));
    }

    fn op(&mut self, op: &Op) {
        put_number(&mut self.out, op.head());
        op.shape.iter().for_each(|shape| self.shape(shape));
    }

    fn shape(&mut self, shape: &ValueShape) {
        if let Some(&slot) = self.shape_slots.get(shape) {
            return put_number(&mut self.out, slot as u64 + 1);
        }
        put_number(&mut self.out, 0);
        put_sized(&mut self.out, shape.as_bytes());
        let slot = self.shapes_sent % SHAPE_SLOTS;
        self.shapes_sent += 1;
        match self.shapes.get_mut(slot) {
            Some(oldest) => _ = self.shape_slots.remove(&std::mem::replace(oldest, shape.clone())),
            None => self.shapes.push(shape.clone()),
        }
        self.shape_slots.insert(shape.clone(), slot);
    }
}
