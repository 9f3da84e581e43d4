//! The operations, and how they are drawn.

use clutch::Entity;

use super::game::{FILTERS, Kind, Mood, SHAPES};
use super::plain::Model;
use super::ties::Tie;

/// How many snapshots are kept at once.
pub(super) const SLOTS: usize = 4;

/// A source of choices: a seed, or a fuzzer's bytes.
#[derive(Debug)]
pub enum Dice<'a> {
    Seeded(fastrand::Rng),
    /// Gives zeros once it is empty.
    Bytes(&'a [u8]),
}

impl Dice<'_> {
    pub fn seeded(seed: u64) -> Self {
        Self::Seeded(fastrand::Rng::with_seed(seed))
    }

    pub fn is_spent(&self) -> bool {
        matches!(self, Self::Bytes([]))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        match self {
            Self::Seeded(rng) => rng.u32(..bound as u32) as usize,
            Self::Bytes(bytes) => {
                let taken =
                    bytes.split_off(..bytes.len().min(if bound > 256 { 2 } else { 1 })).unwrap_or_default();
                taken.iter().fold(0, |value, &byte| value << 8 | usize::from(byte)) % bound
            }
        }
    }

    fn number(&mut self) -> u32 {
        self.below(200) as u32
    }

    /// Mostly a live entity, often one that `near` is related to; sometimes any handle at all.
    fn entity(&mut self, model: &Model, near: Option<Entity>) -> Entity {
        let any =
            Entity::from_bits((1 + self.below(3) as u64) << 32 | self.below(model.slots as usize + 2) as u64)
                .expect("a generation");
        let pool = match (self.below(10), near) {
            (0, _) => return any,
            (1, _) => model.reserved.iter().copied().collect(),
            (2..8, Some(near)) if model.records.contains_key(&near) => model.subtree(near),
            (2..6, _) => model.records.keys().copied().take(12).collect(),
            _ => model.records.keys().copied().collect(),
        };
        if pool.is_empty() { any } else { pool[self.below(pool.len())] }
    }

    /// A relation and two ends. With a chance of one in `odds`, they are those of an edge, either way round.
    fn edge(&mut self, model: &Model, near: Option<Entity>, odds: usize) -> (Tie, [Entity; 2]) {
        let tie = Tie::ALL[self.below(6)];
        let mut ends = match model.edges(tie) {
            edges @ [_, ..] if self.below(odds) == 0 => edges[self.below(edges.len())].ends,
            _ => [self.entity(model, near), self.entity(model, near)],
        };
        ends.rotate_left(usize::from(self.below(4) == 0));
        (tie, ends)
    }
}

/// Something that can be done at once or be queued. A bundle is a shape and a number.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    Spawn(usize, u32),
    SpawnOn(Entity, usize, u32),
    Insert(Entity, usize, u32),
    Remove(Entity, Kind),
    Despawn(Entity),
    Link(Entity, Entity),
    Unlink(Entity),
    Send(u32),
    SetGold(Option<u32>),
    SetBulk(Entity, u32),
    Trigger(u32),
    InsertIfNew(Entity, usize, u32),
    RemoveBundle(Entity, usize),
    /// The first number of these three is a place in `FILTERS`.
    DespawnAll(usize),
    InsertAll(usize, usize, u32),
    RemoveAll(usize, Kind),
    /// The template that `family` makes, on a reserved handle if one is given.
    Family(Option<Entity>, usize, u32),
    Relate(Tie, [Entity; 2], u32),
    Unrelate(Tie, [Entity; 2]),
}

/// A way to add one to components through a query.
#[derive(Clone, Copy, Debug)]
pub enum Loop {
    ForEach,
    Parallel,
    Fold,
    Chunks,
    /// An iterator that is dropped after so many items.
    Take(usize),
    /// Through `Mut`, for even values only.
    Sparing,
    /// `Curse`, and `Bulk` where there is one.
    Sparse,
    /// `Bulk` alone, which is not tracked.
    Plain(usize),
    GetMany(Entity, Entity),
}

/// One step. A scope is an entity, or none for the root.
#[derive(Clone, Copy, Debug)]
pub enum Op {
    Direct(Option<Entity>, Change),
    Queue(Option<Entity>, Change),
    /// Queued as a struct, with no check.
    Push(Option<Entity>, Change),
    Batch(usize, usize),
    Write(Entity, Kind, u32),
    Bump(Option<Entity>, Loop),
    Reserve,
    Release(Entity),
    Apply,
    Observe,
    /// With the slots of a session that joins and of one that leaves.
    Tick(u32, u32),
    Draw,
    Snapshot(usize),
    Restore(usize),
    /// Clones the snapshot in the first slot into the second.
    Share(usize, usize),
    /// Drops a snapshot, on another thread if the flag is set.
    Discard(usize, bool),
    /// Has another thread restore a snapshot into a world of its own, and refill it from there.
    Lend(usize),
    SaveAndLoad,
    /// Spawns, in a scope, a template of an entity.
    Duplicate(Option<Entity>, Entity),
    SpawnChild(Option<Entity>, Entity, usize, u32),
    SetMood(Mood),
    Feed,
    Shrink,
    /// Writes the value of an edge in place.
    Reweigh(Option<Entity>, Tie, [Entity; 2], u32),
    /// Relates an entity to the first so many in query order, or those to it if the flag is set.
    Fan(Tie, Entity, usize, bool),
}

impl Op {
    /// Draws an operation. Batches have up to `batch` entities.
    pub fn draw(dice: &mut Dice<'_>, model: &Model, batch: usize) -> Self {
        let scope = (dice.below(3) == 0).then(|| dice.entity(model, None));
        match dice.below(62) {
            0..12 => Self::Direct(scope, Change::draw(dice, model, scope)),
            12..19 => Self::Queue(scope, Change::draw(dice, model, scope)),
            19..22 => Self::Push(scope, Change::draw(dice, model, scope)),
            22 if model.records.len() < 3 * batch => Self::Batch(dice.below(SHAPES.len()), dice.below(batch)),
            22..25 => Self::Write(dice.entity(model, None), Kind::ALL[dice.below(4)], dice.number()),
            25..29 => Self::Bump(scope, Loop::draw(dice, model, batch)),
            29 => Self::Reserve,
            30 => Self::Release(dice.entity(model, None)),
            31..34 => Self::Apply,
            34 => Self::Observe,
            35 => Self::Tick(dice.below(4) as u32, dice.below(4) as u32),
            36 => Self::Draw,
            37..39 => Self::Snapshot(dice.below(SLOTS)),
            39..41 => Self::Restore(dice.below(SLOTS)),
            41 => Self::Discard(dice.below(SLOTS), dice.below(2) == 0),
            42 if dice.below(2) == 0 => Self::Share(dice.below(SLOTS), dice.below(SLOTS)),
            42 => Self::Lend(dice.below(SLOTS)),
            44 if model.records.len() < 3 * batch => Self::Duplicate(scope, dice.entity(model, scope)),
            45 => Self::SpawnChild(scope, dice.entity(model, scope), dice.below(SHAPES.len()), dice.number()),
            46 => Self::SetMood([Mood::Calm, Mood::Angry][dice.below(2)]),
            47 => Self::Feed,
            48 => Self::Shrink,
            49 => Self::Tick(0, 1),
            50..56 => Self::Direct(scope, Change::draw_of_edge(dice, model, scope)),
            56..59 => Self::Queue(scope, Change::draw_of_edge(dice, model, scope)),
            59 => {
                let (tie, ends) = dice.edge(model, scope, 1);
                Self::Reweigh(scope, tie, ends, dice.number())
            }
            60 | 61 => {
                let (tie, [hub, _]) = dice.edge(model, None, 2);
                // One that cascades would soon leave nothing alive.
                let most = if tie.cascades() { 4 } else { 2 * batch };
                Self::Fan(tie, hub, dice.below(most), dice.below(2) == 0)
            }
            _ => Self::SaveAndLoad,
        }
    }
}

impl Change {
    fn draw(dice: &mut Dice<'_>, model: &Model, scope: Option<Entity>) -> Self {
        let (entity, shape, number) = (dice.entity(model, scope), dice.below(SHAPES.len()), dice.number());
        match dice.below(27) {
            0..4 => Self::Spawn(shape, number),
            4 => Self::SpawnOn(
                model.reserved.first().copied().filter(|_| number % 4 > 0).unwrap_or(entity),
                shape,
                number,
            ),
            5..9 => Self::Insert(entity, shape, number),
            9..12 => Self::Remove(entity, Kind::ALL[dice.below(6)]),
            12 => Self::Despawn(entity),
            13..16 => Self::Link(entity, dice.entity(model, scope)),
            16 => Self::Unlink(entity),
            17 => Self::Send(number),
            18 => Self::SetGold((number % 3 > 0).then_some(number)),
            20 => Self::Trigger(number),
            21 => Self::InsertIfNew(entity, shape, number),
            22 => Self::RemoveBundle(entity, shape),
            23 => Self::DespawnAll(dice.below(FILTERS.len())),
            24 => Self::InsertAll(dice.below(FILTERS.len()), shape, number),
            25 => Self::RemoveAll(dice.below(FILTERS.len()), Kind::ALL[dice.below(6)]),
            26 => Self::Family(None, shape, number),
            _ => Self::SetBulk(entity, number),
        }
    }

    fn draw_of_edge(dice: &mut Dice<'_>, model: &Model, scope: Option<Entity>) -> Self {
        let removes = dice.below(3) == 0;
        let (tie, ends) = dice.edge(model, scope, if removes { 1 } else { 5 });
        if removes { Self::Unrelate(tie, ends) } else { Self::Relate(tie, ends, dice.number()) }
    }
}

impl Loop {
    fn draw(dice: &mut Dice<'_>, model: &Model, batch: usize) -> Self {
        match dice.below(9) {
            0 => Self::ForEach,
            1 => Self::Parallel,
            2 => Self::Fold,
            3 => Self::Chunks,
            4 => Self::Take(dice.below(batch)),
            5 => Self::Sparing,
            6 => Self::Sparse,
            7 => Self::Plain(dice.below(2 * batch)),
            _ => Self::GetMany(dice.entity(model, None), dice.entity(model, None)),
        }
    }
}
