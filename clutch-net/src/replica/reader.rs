//! Reading an update, in the format of `protocol/update.rs`. All of it is decoded before the world is touched.

use std::sync::Arc;

use clutch::dynamic::{DataKind, DataType, Value, ValueShape};
use clutch::{Entity, World};

use super::held::{EDGE_COST, ENTITY_COST, EdgeKey, Held, HeldEdge, HeldShape, HeldValue};
use super::meter::Charge;
use crate::close_reason::{CloseReason, one_line, violation};
use crate::protocol::bytes::take;
use crate::protocol::update::{self, Header, Item, KINDS, SHAPE_SLOTS, TYPE_LIMIT, Tag};
use crate::uplink::TICK_LIMIT;

/// The most that a world takes for each slot below its highest, and that a shape takes for each of its bytes.
const SLOT_COST: usize = 64;
const SHAPE_COST: usize = 256;

type Op = update::Op<Arc<HeldShape>>;

/// What becomes of the value of one type.
pub(super) enum Edit {
    Put(HeldValue, Value),
    Remove(DataType),
}

pub(super) enum Subject {
    Held(u32),
    New(Entity),
}

/// An update that has been read.
pub(super) struct Update {
    /// Whether it is the first of its connection, and so takes the place of all that is held.
    pub(super) is_first: bool,
    pub(super) is_whole: bool,
    pub(super) tick: u64,
    pub(super) despawns: Vec<u32>,
    /// Each with the number of its edits, which are in one list so that they need no memory of their own.
    pub(super) entities: Vec<(Subject, usize)>,
    pub(super) edits: Vec<Edit>,
    pub(super) resources: Vec<Edit>,
    pub(super) lost_edges: Vec<EdgeKey>,
    pub(super) edges: Vec<(EdgeKey, HeldEdge, Option<Value>)>,
    pub(super) events: Vec<Value>,
    /// The first of the replica's commands that has not run, and how many were dropped in all.
    pub(super) commands: Option<(u64, u64)>,
    pub(super) passed_over: u64,
    /// Its own memory, which is also a measure of the work that it takes.
    pub(super) charge: Charge,
}

/// A type that the server has named. It is looked up when it is first needed, so a replica need not have those of
/// which it is shown nothing.
struct Named {
    kind: DataKind,
    name: String,
    ty: Option<DataType>,
}

/// What the updates of one connection have built up.
pub(super) struct Reader {
    /// That of the last update, if there has been one.
    tick: Option<u64>,
    types: Vec<Named>,
    shapes: Vec<Arc<HeldShape>>,
    shapes_read: usize,
    last_ops: Vec<Op>,
    charge: Charge,
}

impl Reader {
    pub(super) fn new(charge: Charge) -> Self {
        Self {
            tick: None,
            types: Vec::new(),
            shapes: Vec::new(),
            shapes_read: 0,
            last_ops: Vec::new(),
            charge,
        }
    }

    pub(super) fn has_begun(&self) -> bool {
        self.tick.is_some()
    }

    pub(super) fn read(
        &mut self,
        mut bytes: &[u8],
        held: &mut Held,
        world: &World,
    ) -> Result<Update, CloseReason> {
        let Header { ticks, is_whole } = take(&mut bytes)?;
        let tick = ticks.checked_add(self.tick.unwrap_or(0)).filter(|&tick| tick <= TICK_LIMIT);
        let tick = tick.ok_or_else(|| violation("an update is of an impossible tick"))?;
        let update = Update {
            is_first: self.tick.replace(tick).is_none(),
            is_whole,
            tick,
            despawns: Vec::new(),
            entities: Vec::new(),
            edits: Vec::new(),
            resources: Vec::new(),
            lost_edges: Vec::new(),
            edges: Vec::new(),
            events: Vec::new(),
            commands: None,
            passed_over: 0,
            charge: self.charge.another(size_of::<Update>())?,
        };
        let mut pass = Pass { reader: self, bytes, world, update, next_slot: 0 };
        while !pass.bytes.is_empty() {
            pass.item(held)?;
        }
        Ok(pass.update)
    }
}

/// The reading of one update.
struct Pass<'a> {
    reader: &'a mut Reader,
    bytes: &'a [u8],
    world: &'a World,
    update: Update,
    next_slot: u32,
}

impl Pass<'_> {
    fn item(&mut self, held: &mut Held) -> Result<(), CloseReason> {
        let (item, number) = Item::split(take(&mut self.bytes)?);
        if item == Item::Tagged {
            return self
                .tagged(Tag::of(number).ok_or_else(|| violation("an update has an unknown item"))?, held);
        }
        let gap = u32::try_from(number).map_err(|_| violation("an update names an impossible slot"))?;
        let slot = self.next_slot.wrapping_add(gap);
        self.next_slot = slot.wrapping_add(1);
        self.update.charge.add(size_of::<(Subject, usize)>())?;
        let (subject, is_alike, old) = match item {
            Item::Spawned => {
                let number: u64 = take(&mut self.bytes)?;
                self.update.charge.add(ENTITY_COST)?;
                (Subject::New(self.handle(slot, number >> 1)?), number & 1 == 1, None)
            }
            _ => {
                let entity = held.entities.get(&slot).ok_or_else(|| not_held(slot))?;
                (Subject::Held(slot), item == Item::ChangedAlike, Some(&entity.values))
            }
        };
        if !is_alike {
            self.reader.last_ops = self.ops()?;
        }
        let ops = std::mem::take(&mut self.reader.last_ops);
        for op in &ops {
            let edit = self.edit(op, DataKind::Component, |ty| old?.get(ty))?;
            self.update.edits.push(edit);
        }
        self.update.entities.push((subject, ops.len()));
        self.reader.last_ops = ops;
        Ok(())
    }

    fn handle(&self, slot: u32, generation: u64) -> Result<Entity, CloseReason> {
        let slots = self.update.charge.limit() / SLOT_COST;
        if slot as usize >= slots {
            return Err(CloseReason::BadState(format!(
                "an entity has the slot {slot}, and the replica has room for {slots}; see `ClientConfig::replica_limit`"
            )));
        }
        let bits =
            u32::try_from(generation).ok().map(|generation| u64::from(generation) << 32 | u64::from(slot));
        bits.and_then(Entity::from_bits).ok_or_else(|| violation("an update has an impossible handle"))
    }

    fn tagged(&mut self, tag: Tag, held: &mut Held) -> Result<(), CloseReason> {
        match tag {
            Tag::Type => self.name_type()?,
            Tag::Despawns => {
                let (count, mut next): (usize, u32) = (take(&mut self.bytes)?, 0);
                self.update.charge.add(count.min(self.bytes.len()) * 2 * size_of::<u32>())?;
                for _ in 0..count {
                    let slot = next.wrapping_add(take(&mut self.bytes)?);
                    self.update.despawns.push(slot);
                    next = slot.wrapping_add(1);
                }
            }
            Tag::Resources => {
                for op in self.ops()? {
                    let edit = self.edit(&op, DataKind::Resource, |ty| held.resources.get(ty))?;
                    self.update.resources.push(edit);
                }
            }
            Tag::Event => match self.op().and_then(|op| self.edit(&op, DataKind::Event, |_| None))? {
                Edit::Put(_, event) => self.update.events.push(event),
                Edit::Remove(_) => unreachable!("only a value that is held can be removed"),
            },
            Tag::Link => {
                let (ends, rank) = take(&mut self.bytes)?;
                self.put_edge(held.edges.key(None, ends), [0, rank], None)?;
            }
            Tag::Unlink => {
                let ends = take(&mut self.bytes)?;
                self.update.charge.add(EDGE_COST)?;
                self.update.lost_edges.push(held.edges.key(None, ends));
            }
            Tag::Edge => self.edge(held)?,
            Tag::Commands => self.update.commands = Some(take(&mut self.bytes)?),
            Tag::PassedOver => self.update.passed_over = take(&mut self.bytes)?,
        }
        Ok(())
    }

    fn name_type(&mut self) -> Result<(), CloseReason> {
        let (kind, name): (u8, &str) = take(&mut self.bytes)?;
        let kind = KINDS.get(usize::from(kind)).filter(|_| self.reader.types.len() < TYPE_LIMIT);
        let kind = *kind.ok_or_else(|| violation("an update names too many types, or one of no kind"))?;
        self.reader.charge.add(name.len())?;
        self.reader.types.push(Named { kind, name: name.to_owned(), ty: None });
        Ok(())
    }

    fn edge(&mut self, held: &mut Held) -> Result<(), CloseReason> {
        let (ends, op): ([u32; 2], _) = (take(&mut self.bytes)?, self.op()?);
        let ty = self.data_type(op.ty, DataKind::Relation)?;
        if ty.is_symmetric() && !ends.is_sorted() {
            return Err(violation("a symmetric edge has its higher slot first"));
        }
        let key = held.edges.key(Some(ty), ends);
        match self.edit(&op, DataKind::Relation, |_| held.edges.get(key)?.value.as_ref())? {
            Edit::Put(held, value) => {
                take(&mut self.bytes).and_then(|ranks| self.put_edge(key, ranks, Some((held, value))))?
            }
            Edit::Remove(_) => self.update.lost_edges.push(key),
        }
        Ok(())
    }

    fn put_edge(
        &mut self,
        key: EdgeKey,
        ranks: [u64; 2],
        value: Option<(HeldValue, Value)>,
    ) -> Result<(), CloseReason> {
        let (held, value) = value.unzip();
        self.update.charge.add(size_of::<(EdgeKey, HeldEdge, Option<Value>)>())?;
        let _charge = self.update.charge.another(EDGE_COST + held.as_ref().map_or(0, HeldValue::cost))?;
        let edge = HeldEdge { ranks, value: held, _charge };
        self.update.edges.push((key, edge, value));
        Ok(())
    }

    fn ops(&mut self) -> Result<Vec<Op>, CloseReason> {
        match take::<usize>(&mut self.bytes)? {
            count if count > self.reader.types.len() => {
                Err(violation("an entity has more values than there are types"))
            }
            count => (0..count).map(|_| self.op()).collect(),
        }
    }

    fn op(&mut self) -> Result<Op, CloseReason> {
        let (ty, delta, has_shape) = Op::split(take(&mut self.bytes)?);
        Ok(Op {
            ty: ty.try_into().unwrap_or(u32::MAX),
            delta,
            shape: has_shape.then(|| self.shape()).transpose()?,
        })
    }

    fn shape(&mut self) -> Result<Arc<HeldShape>, CloseReason> {
        let Reader { shapes, shapes_read, charge, .. } = self.reader;
        if let Some(slot) = take::<usize>(&mut self.bytes)?.checked_sub(1) {
            return shapes.get(slot).cloned().ok_or_else(|| violation("a shape was never sent"));
        }
        let bytes: &[u8] = take(&mut self.bytes)?;
        let _charge = charge.another(bytes.len().saturating_mul(SHAPE_COST))?;
        let shape = Arc::new(HeldShape { shape: ValueShape::from_bytes(bytes).map_err(violation)?, _charge });
        match shapes.get_mut(*shapes_read % SHAPE_SLOTS) {
            Some(oldest) => *oldest = Arc::clone(&shape),
            None => shapes.push(Arc::clone(&shape)),
        }
        *shapes_read += 1;
        Ok(shape)
    }

    fn data_type(&mut self, number: u32, kind: DataKind) -> Result<DataType, CloseReason> {
        let named = self.reader.types.get_mut(number as usize).filter(|named| named.kind == kind);
        let Named { name, ty, .. } =
            named.ok_or_else(|| violation("a value is of a type that was not named so"))?;
        if ty.is_none() {
            *ty = DataType::named(self.world, kind, name)
                .map_err(|error| bad_state(format_args!("{error}, or register the one that is meant")))?;
        }
        ty.ok_or_else(|| {
            bad_state(format_args!(
                "this program has no {} named {name:?}; link the crate that has it, and register a generic type by hand",
                format!("{kind:?}").to_lowercase()
            ))
        })
    }

    fn edit<'h>(
        &mut self,
        op: &Op,
        kind: DataKind,
        old: impl FnOnce(DataType) -> Option<&'h HeldValue>,
    ) -> Result<Edit, CloseReason> {
        let ty = self.data_type(op.ty, kind)?;
        let old = old(ty);
        self.update.charge.add(size_of::<Edit>())?;
        let Some(bytes) = op.delta.read(old.map(|old| &old.bytes[..]), &mut self.bytes)? else {
            return Ok(Edit::Remove(ty));
        };
        let shape = op.shape.as_ref().or(old.map(|old| &old.shape));
        let shape = Arc::clone(shape.ok_or_else(|| violation("a new value has no shape"))?);
        let held = HeldValue { ty, shape, bytes };
        self.update.charge.add(held.cost())?;
        let value = ty.decode(&held.shape.shape, &held.bytes).map_err(bad_state)?;
        Ok(Edit::Put(held, value))
    }
}

pub(super) fn not_held(slot: u32) -> CloseReason {
    violation(format!("an update names slot {slot}, which holds no entity"))
}

fn bad_state(error: impl ToString) -> CloseReason {
    CloseReason::BadState(one_line(&error.to_string()))
}
