//! What the latest ticks have changed in the records, as deltas that any replica can be sent.

use clutch::dynamic::ValueShape;
use fixedbitset::{Block, FixedBitSet};

use super::value::{Bytes, Op, Value, find};

/// About what an entity's entry takes besides its deltas.
pub(super) const ENTRY_COST: usize = 2;

/// What an op has replaced.
pub(super) struct Replaced {
    /// They are absent if there was no value.
    pub(super) bytes: Option<Bytes>,
    /// It is absent if there was no value, or the shape is the same.
    pub(super) shape: Option<ValueShape>,
}

/// The changed slots among those of one block of a bit set.
struct Group {
    block: usize,
    slots: Block,
    first_entry: usize,
}

/// Everything lies in a few flat lists, in the order of the slots, so a replica's share is quick to copy.
#[derive(Default)]
pub(super) struct Changes {
    groups: Vec<Group>,
    /// Where each entry's ops and deltas end.
    ends: Vec<(usize, usize)>,
    pub(super) ops: Vec<Op>,
    /// One for each op.
    pub(super) replaced: Vec<Replaced>,
    pub(super) payload: Vec<u8>,
}

/// The changes of one record.
pub(super) struct Entry<'a> {
    pub(super) ops: &'a [Op],
    replaced: &'a [Replaced],
    pub(super) payload: &'a [u8],
}

impl Changes {
    /// Makes an entry of the ops since the last one, if there are any. The slots must rise.
    #[inline]
    pub(super) fn finish_entry(&mut self, slot: u32) {
        if self.ops.len() == self.ends.last().map_or(0, |&(ops, _)| ops) {
            return;
        }
        let (block, bit) = ((slot / Block::BITS) as usize, 1 << (slot % Block::BITS));
        match self.groups.last_mut() {
            Some(group) if group.block == block => group.slots |= bit,
            _ => self.groups.push(Group { block, slots: bit, first_entry: self.ends.len() }),
        }
        self.ends.push((self.ops.len(), self.payload.len()));
    }

    #[inline]
    fn entry(&self, at: usize) -> Entry<'_> {
        let (start, end) = (at.checked_sub(1).map_or((0, 0), |earlier| self.ends[earlier]), self.ends[at]);
        let ops = start.0..end.0;
        Entry {
            ops: &self.ops[ops.clone()],
            replaced: &self.replaced[ops],
            payload: &self.payload[start.1..end.1],
        }
    }

    /// The entry of the resources, which have a list of changes to themselves.
    pub(super) fn only_entry(&self) -> Option<Entry<'_>> {
        (!self.ends.is_empty()).then(|| self.entry(0))
    }

    /// Visits the entries of the given slots, in order. It passes over 64 others at a time.
    #[inline]
    pub(super) fn for_each_of(&self, slots: &FixedBitSet, mut visit: impl FnMut(u32, Entry<'_>)) {
        for group in &self.groups {
            let mut wanted = group.slots & slots.as_slice().get(group.block).copied().unwrap_or(0);
            while wanted != 0 {
                let bit = wanted.trailing_zeros();
                let earlier = (group.slots & ((1 << bit) - 1)).count_ones() as usize;
                visit(group.block as u32 * Block::BITS + bit, self.entry(group.first_entry + earlier));
                wanted &= wanted - 1;
            }
        }
    }

    /// Whether the entries of the given slots take no more than about `room` bytes.
    pub(super) fn fit(&self, slots: &FixedBitSet, room: usize) -> bool {
        self.payload.len() + ENTRY_COST * self.ends.len() <= room || {
            let mut cost = 0;
            self.for_each_of(slots, |_, entry| cost += ENTRY_COST + entry.payload.len());
            cost <= room
        }
    }

    pub(super) fn clear(&mut self) {
        self.groups.clear();
        self.ends.clear();
        self.ops.clear();
        self.replaced.clear();
        self.payload.clear();
    }
}

impl Entry<'_> {
    /// The values that a record had before, given those that it has now.
    pub(super) fn undo(&self, present: &[Value]) -> Vec<Value> {
        let mut values = present.to_vec();
        for (&Op { ty, .. }, Replaced { bytes, shape }) in self.ops.iter().zip(self.replaced) {
            let at = find(&values, ty);
            let removed = at.ok().map(|at| values.remove(at));
            if let Some((bytes, shape)) =
                bytes.clone().zip(shape.clone().or(removed.map(|value| value.shape)))
            {
                values.insert(at.unwrap_or_else(|at| at), Value { ty, shape, bytes });
            }
        }
        values
    }
}
