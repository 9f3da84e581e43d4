//! The encoded values of the resources, and of each entity that some replica sees.

use clutch::dynamic::Written;
use clutch::{Entity, World};
use fixedbitset::FixedBitSet;

use super::changes::{Changes, Replaced};
use super::types::{Replicated, Types};
use super::value::{Op, Value, find, removal};
use crate::error_queue::ErrorQueue;
use crate::protocol::delta::Delta;

/// A bit for each type in a list. Types that are 64 apart share one, which only costs a needless look.
type TypeMask = u64;
const EVERY_TYPE: TypeMask = TypeMask::MAX;

fn mask_of(place: usize) -> TypeMask {
    1 << (place % TypeMask::BITS as usize)
}

pub(super) struct Record {
    pub(super) entity: Entity,
    /// In the order of their types.
    pub(super) values: Vec<Value>,
    /// How many replicas want it.
    watchers: u32,
}

#[derive(Default)]
pub(super) struct Records {
    by_slot: Vec<Option<Record>>,
    /// The slots that have a record, and those of them that have stale types.
    watched: FixedBitSet,
    stale: FixedBitSet,
    /// For each slot, the types that must be encoded again.
    stale_types: Vec<TypeMask>,
    pub(super) resources: Vec<Value>,
    /// What the last refresh found.
    pub(super) changes: Changes,
    pub(super) resource_changes: Changes,
    pub(super) despawned: Vec<u32>,
}

impl Records {
    /// The record in a slot that some replica wants.
    pub(super) fn get(&self, slot: u32) -> &Record {
        self.by_slot[slot as usize].as_ref().expect("a wanted slot has a record")
    }

    /// Counts one more replica that wants a live entity. The first has it encoded.
    pub(super) fn acquire(
        &mut self,
        entity: Entity,
        world: &World,
        types: &mut Types,
        errors: &mut ErrorQueue,
    ) {
        let slot = entity.index() as usize;
        self.by_slot.resize_with(self.by_slot.len().max(slot + 1), || None);
        self.watched.grow_and_insert(slot);
        let record = self.by_slot[slot].get_or_insert_with(|| {
            let mut values = Vec::from_iter(types.components.iter_mut().filter_map(|ty| {
                Some(Value::new(ty.number, errors.note(ty.source.encode(world, [entity; 2], None))??))
            }));
            values.shrink_to_fit();
            Record { entity, values, watchers: 0 }
        });
        record.watchers += 1;
    }

    pub(super) fn release(&mut self, slot: u32) {
        let record = &mut self.by_slot[slot as usize];
        record.iter_mut().for_each(|record| record.watchers -= 1);
        if record.take_if(|record| record.watchers == 0).is_some() {
            self.watched.remove(slot as usize);
        }
    }

    pub(super) fn refresh(&mut self, written: Written<'_>, types: &mut Types, errors: &mut ErrorQueue) {
        let world = written.world();
        self.stale.grow(self.watched.len());
        self.stale_types.resize(self.watched.len(), 0);
        written.entities().for_each(|entity| self.mark(entity.index() as usize, EVERY_TYPE));
        for (place, ty) in types.components.iter().enumerate() {
            let mark = |slot| self.mark(slot, mask_of(place));
            match ty.is_new {
                true => world.query::<Entity>().iter().map(|entity| entity.index() as usize).for_each(mark),
                false => written.components(ty.ty).map(|entity| entity.index() as usize).for_each(mark),
            }
        }
        for slot in self.stale.ones() {
            let Some(record) = &mut self.by_slot[slot] else { continue };
            let stale = std::mem::take(&mut self.stale_types[slot]);
            if stale == EVERY_TYPE && !world.contains(record.entity) {
                self.by_slot[slot] = None;
                self.watched.remove(slot);
                self.despawned.push(slot as u32);
                continue;
            }
            let mut pass = Pass { world, entity: record.entity, changes: &mut self.changes, errors };
            pass.refresh(&mut record.values, &mut types.components, stale);
            self.changes.finish_entry(slot as u32);
        }
        self.stale.clear();

        let resources = types.resources.iter().enumerate();
        let stale = resources.filter(|(_, ty)| ty.is_new || written.resource(ty.ty));
        let stale = stale.fold(0, |mask, (place, _)| mask | mask_of(place));
        let mut pass =
            Pass { world, entity: Entity::PLACEHOLDER, changes: &mut self.resource_changes, errors };
        pass.refresh(&mut self.resources, &mut types.resources, stale);
        self.resource_changes.finish_entry(0);
    }

    #[inline]
    fn mark(&mut self, slot: usize, types: TypeMask) {
        if self.watched.contains(slot) {
            self.stale_types[slot] |= types;
            self.stale.insert(slot);
        }
    }

    pub(super) fn settle(&mut self) {
        self.changes.clear();
        self.resource_changes.clear();
        self.despawned.clear();
    }
}

/// Brings the values of one record up to date, and notes what changes.
struct Pass<'a> {
    world: &'a World,
    entity: Entity,
    changes: &'a mut Changes,
    errors: &'a mut ErrorQueue,
}

impl Pass<'_> {
    #[inline]
    fn refresh(&mut self, values: &mut Vec<Value>, types: &mut [Replicated], mut stale: TypeMask) {
        while stale != 0
            && let Some(rest) = types.get_mut(stale.trailing_zeros() as usize..)
        {
            rest.iter_mut().step_by(TypeMask::BITS as usize).for_each(|ty| self.refresh_value(values, ty));
            stale &= stale - 1;
        }
    }

    /// A value that cannot be encoded stays as it was.
    #[inline]
    fn refresh_value(
        &mut self,
        values: &mut Vec<Value>,
        Replicated { number: ty, source, .. }: &mut Replicated,
    ) {
        let (ty, at, changes) = (*ty, find(values, *ty), &mut *self.changes);
        let encoded = source.encode(self.world, [self.entity; 2], at.ok().map(|at| &values[at].shape));
        let (op, replaced) = match (at, self.errors.note(encoded)) {
            (Ok(at), Some(Some((shape, bytes)))) => {
                let value = &mut values[at];
                let new_shape = (value.shape != *shape).then(|| shape.clone());
                if new_shape.is_none() && value.bytes.get() == bytes {
                    return;
                }
                let delta = Delta::write(Some(value.bytes.get()), bytes, &mut changes.payload);
                let replaced = Replaced {
                    bytes: Some(value.bytes.replace(bytes)),
                    shape: new_shape.clone().map(|new| std::mem::replace(&mut value.shape, new)),
                };
                (Op { ty, delta, shape: new_shape }, replaced)
            }
            (Ok(at), Some(None)) => {
                let Value { shape, bytes, .. } = values.remove(at);
                (removal(ty), Replaced { bytes: Some(bytes), shape: Some(shape) })
            }
            (Err(at), Some(Some(encoded))) => {
                values.insert(at, Value::new(ty, encoded));
                (values[at].op_from(None, &mut changes.payload), Replaced { bytes: None, shape: None })
            }
            (Err(_), Some(None)) | (_, None) => return,
        };
        changes.ops.push(op);
        changes.replaced.push(replaced);
    }
}
