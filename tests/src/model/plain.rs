//! What a world should do, written as plainly as possible.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use clutch::{Entity, SessionId};

use super::edges::Edge;
use super::game::{FILTERS, Kind, Mood, REQUIRED, Report, SHAPES};
use super::ops::{Change, Loop};
use super::ties::Tie;

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub values: BTreeMap<Kind, u32>,
    pub parent: Option<Entity>,
    pub children: Vec<Entity>,
}

/// What one `observe` system has yet to see.
#[derive(Clone, Debug, Default)]
pub struct Reader {
    pub added: BTreeSet<(Kind, Entity)>,
    pub changed: BTreeSet<(Kind, Entity)>,
    pub removed: Vec<(Kind, Entity)>,
    pub pings: Vec<u32>,
    pub runs: u32,
    pub gold: bool,
}

/// Why a change was not made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// Its target is dead or outside the scope.
    Gone,
    Refused,
}

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub slots: u32,
    pub free: Vec<Entity>,
    pub reserved: BTreeSet<Entity>,
    pub records: BTreeMap<Entity, Record>,
    pub tables: BTreeMap<Vec<Kind>, Vec<Entity>>,
    pub sets: BTreeMap<Kind, Vec<Entity>>,
    /// Those of each of `Tie::ALL`.
    pub edges: [Vec<Edge>; 6],
    pub gold: Option<u32>,
    pub queue: VecDeque<(Option<Entity>, Change)>,
    /// The one in `Update`, and the one in `"observe"`.
    pub readers: [Reader; 2],
    pub recent_pings: Vec<u32>,
    pub tick: u64,
    pub sessions: BTreeSet<SessionId>,
    pub any_joined: bool,
    /// The resource, and the value last entered.
    pub mood: Mood,
    pub entered: Option<Mood>,
    /// The `Local` of `scrap`.
    pub scrapped: u32,
    /// The `Local` of `meet`.
    pub met: u32,
    /// Whether `earn` has yet to see a change of the gold.
    pub gold_is_news: bool,
}

type Values = Vec<(Kind, u32)>;

fn bundle(shape: usize, number: u32) -> Values {
    SHAPES[shape].iter().map(|&kind| (kind, number)).collect()
}

fn swap_remove(list: &mut Vec<Entity>, entity: Entity) {
    list.swap_remove(list.iter().position(|&other| other == entity).expect("it is listed"));
}

impl Model {
    pub fn next_handle(&self) -> Entity {
        self.free
            .last()
            .copied()
            .or(Entity::from_bits(1 << 32 | u64::from(self.slots)))
            .expect("a generation")
    }

    pub fn reserve(&mut self) -> Entity {
        let entity = self.next_handle();
        self.slots += u32::from(self.free.pop().is_none());
        self.reserved.insert(entity);
        entity
    }

    fn free(&mut self, entity: Entity) {
        self.free.extend(Entity::from_bits(entity.to_bits() + (1 << 32)));
    }

    pub fn release(&mut self, entity: Entity) -> bool {
        self.reserved.remove(&entity).then(|| self.free(entity)).is_some()
    }

    /// Depth first, parents before children.
    pub fn subtree(&self, root: Entity) -> Vec<Entity> {
        let children = self.records[&root].children.iter().flat_map(|&child| self.subtree(child));
        [root].into_iter().chain(children).collect()
    }

    pub fn contains(&self, scope: Option<Entity>, entity: Entity) -> bool {
        let mut ancestors = std::iter::successors(Some(entity), |entity| self.records.get(entity)?.parent);
        self.records.contains_key(&entity)
            && scope.is_none_or(|scope| ancestors.any(|ancestor| ancestor == scope))
    }

    /// The entities that have all of `kinds`, in query order.
    pub fn query(&self, scope: Option<Entity>, kinds: &[Kind]) -> Vec<Entity> {
        let mut order = match (scope, kinds.iter().find(|kind| kind.is_sparse())) {
            (Some(scope), _) => self.subtree(scope),
            (None, Some(driver)) => self.sets.get(driver).cloned().unwrap_or_default(),
            (None, None) => self.tables.values().flatten().copied().collect(),
        };
        order.retain(|&entity| kinds.iter().all(|&kind| self.value(entity, kind).is_some()));
        order
    }

    pub fn value(&self, entity: Entity, kind: Kind) -> Option<u32> {
        self.records.get(&entity)?.values.get(&kind).copied()
    }

    /// How many tokens the world holds.
    pub fn tokens(&self) -> usize {
        let count = |kinds: &mut dyn Iterator<Item = &Kind>| kinds.filter(|kind| kind.is_tracked()).count();
        let queued = self.queue.iter().map(|&(_, change)| match change {
            Change::SpawnOn(_, shape, _)
            | Change::Insert(_, shape, _)
            | Change::InsertIfNew(_, shape, _)
            | Change::InsertAll(_, shape, _) => count(&mut SHAPES[shape].iter()),
            Change::Family(_, shape, _) => 3 * count(&mut SHAPES[shape].iter()),
            Change::SetGold(Some(_)) | Change::SetBulk(..) | Change::Relate(Tie::Knows, ..) => 1,
            _ => 0,
        });
        count(&mut self.records.values().flat_map(|record| record.values.keys()))
            + self.gold.iter().count()
            + self.edges(Tie::Knows).len()
            + queued.sum::<usize>()
    }

    fn record(&mut self, entity: Entity) -> &mut Record {
        self.records.get_mut(&entity).expect("it is alive")
    }

    fn table(&mut self, entity: Entity) -> &mut Vec<Entity> {
        let kinds = self.records[&entity].values.keys().copied().filter(|kind| !kind.is_sparse());
        self.tables.entry(kinds.collect()).or_default()
    }

    pub fn write(&mut self, entity: Entity, kind: Kind, number: u32) {
        self.record(entity).values.insert(kind, if kind == Kind::Empty { 0 } else { number });
        self.readers.iter_mut().for_each(|reader| _ = reader.changed.insert((kind, entity)));
    }

    fn set_gold(&mut self, gold: Option<u32>) {
        (self.gold, self.gold_is_news) = (gold, gold.is_some());
        self.readers.iter_mut().for_each(|reader| reader.gold = gold.is_some());
    }

    /// Runs the observer of an `Armor` that is about to go.
    fn discard(&mut self, entity: Entity, kind: Kind) {
        if let Some(number) = self.value(entity, kind).filter(|_| kind == Kind::Armor) {
            self.scrapped += 1;
            self.queue.push_back((None, Change::Trigger(number)));
        }
    }

    /// `placed` says that the entity is in a table already. With `if_new`, nothing is replaced.
    fn insert(&mut self, entity: Entity, mut values: Values, placed: bool, if_new: bool) {
        let is_listed = |values: &Values, kind| values.iter().any(|value| value.0 == kind);
        for kind in [Kind::Curse, Kind::Bulk] {
            if is_listed(&values, Kind::Fat)
                && !is_listed(&values, kind)
                && self.value(entity, kind).is_none()
            {
                values.push((kind, REQUIRED));
            }
        }
        let is_new = |kind| self.value(entity, kind).is_none();
        values.retain(|&(kind, _)| !if_new || is_new(kind));
        let added = Vec::from_iter(values.iter().map(|value| value.0).filter(|&kind| is_new(kind)));
        values.iter().for_each(|&(kind, _)| self.discard(entity, kind));
        let moves = !placed || added.iter().any(|kind| !kind.is_sparse());
        if moves && placed {
            swap_remove(self.table(entity), entity);
        }
        values.iter().for_each(|&(kind, number)| self.write(entity, kind, number));
        if moves {
            self.table(entity).push(entity);
        }
        for &kind in &added {
            self.sets.entry(kind).or_default().extend(kind.is_sparse().then_some(entity));
            self.readers.iter_mut().for_each(|reader| _ = reader.added.insert((kind, entity)));
        }
        let armor = self.value(entity, Kind::Armor).filter(|_| added.contains(&Kind::Armor));
        self.queue.extend(armor.map(|number| (None, Change::Send(number))));
    }

    fn spawn(&mut self, entity: Entity, parent: Option<Entity>, values: Values) -> Result<(), Outcome> {
        self.reserved.take(&entity).ok_or(Outcome::Refused)?;
        self.records.insert(entity, Record::default());
        self.set_parent(entity, parent);
        self.insert(entity, values, false, false);
        Ok(())
    }

    /// Spawns a copy of a subtree under `parent`.
    pub fn duplicate(&mut self, original: Entity, parent: Option<Entity>) {
        let records =
            Vec::from_iter(self.subtree(original).into_iter().map(|old| (old, self.records[&old].clone())));
        let mut copies = BTreeMap::new();
        for (old, record) in records {
            let (new, parent) =
                (self.reserve(), record.parent.and_then(|old| copies.get(&old).copied()).or(parent));
            copies.insert(old, new);
            assert_eq!(self.spawn(new, parent, record.values.into_iter().collect()), Ok(()));
        }
        self.copy_edges(&copies);
    }

    /// The entities that pass one of `FILTERS`, in query order.
    fn matches(&self, scope: Option<Entity>, filter: usize) -> Vec<Entity> {
        let (with, without) = FILTERS[filter];
        self.query(scope, &[with])
            .into_iter()
            .filter(|&entity| self.value(entity, without).is_none())
            .collect()
    }

    /// Leaves the tables to the caller.
    fn strip(&mut self, entity: Entity, kind: Kind) {
        self.discard(entity, kind);
        let Some(number) = self.record(entity).values.remove(&kind) else { return };
        self.queue.extend((kind == Kind::Curse).then_some((None, Change::Insert(entity, 3, number))));
        if kind.is_sparse() {
            swap_remove(self.sets.entry(kind).or_default(), entity);
        }
        for reader in &mut self.readers {
            reader.added.remove(&(kind, entity));
            reader.changed.remove(&(kind, entity));
            reader.removed.push((kind, entity));
        }
    }

    fn remove(&mut self, entity: Entity, kind: Kind) {
        if kind.is_sparse() || self.value(entity, kind).is_none() {
            return self.strip(entity, kind);
        }
        swap_remove(self.table(entity), entity);
        self.strip(entity, kind);
        self.table(entity).push(entity);
    }

    fn despawn(&mut self, scope: Option<Entity>, entity: Entity) {
        let mut doomed = VecDeque::new();
        self.despawn_subtree(entity, &mut doomed);
        while let Some(source) = doomed.pop_front() {
            if self.contains(scope, source) && scope != Some(source) {
                self.despawn_subtree(source, &mut doomed);
            } else if self.records.contains_key(&source) {
                self.queue.push_back((None, Change::Despawn(source)));
            }
        }
    }

    fn despawn_subtree(&mut self, entity: Entity, doomed: &mut VecDeque<Entity>) {
        self.records[&entity]
            .children
            .clone()
            .into_iter()
            .for_each(|child| self.despawn_subtree(child, doomed));
        self.set_parent(entity, None);
        swap_remove(self.table(entity), entity);
        Kind::ALL.into_iter().for_each(|kind| self.strip(entity, kind));
        self.isolate(entity, doomed);
        self.records.remove(&entity);
        self.free(entity);
    }

    fn set_parent(&mut self, child: Entity, parent: Option<Entity>) {
        if let Some(old) = std::mem::replace(&mut self.record(child).parent, parent) {
            self.record(old).children.retain(|&other| other != child);
        }
        parent.into_iter().for_each(|parent| self.record(parent).children.push(child));
    }

    pub(super) fn reach(&self, scope: Option<Entity>, entity: Entity) -> Result<(), Outcome> {
        match self.contains(scope, entity) {
            true => Ok(()),
            false if self.reserved.contains(&entity) => Err(Outcome::Refused),
            false => Err(Outcome::Gone),
        }
    }

    /// Whether a queue of `scope` takes the change.
    pub fn admits(&self, scope: Option<Entity>, change: Change) -> bool {
        let owns = |entity| self.reach(scope, entity) != Err(Outcome::Gone);
        match change {
            Change::Insert(entity, ..)
            | Change::InsertIfNew(entity, ..)
            | Change::Remove(entity, _)
            | Change::RemoveBundle(entity, _)
            | Change::Despawn(entity) => owns(entity),
            Change::Link(child, parent) => scope != Some(child) && owns(child) && owns(parent),
            Change::Unlink(child) => scope != Some(child) && owns(child),
            Change::Relate(_, ends, _) | Change::Unrelate(_, ends) => ends.into_iter().all(owns),
            Change::SetGold(_) => scope.is_none(),
            _ => true,
        }
    }

    /// Makes a change in a scope that is alive.
    pub fn change(&mut self, scope: Option<Entity>, change: Change) -> Result<(), Outcome> {
        let refuse_if = |condition| if condition { Err(Outcome::Refused) } else { Ok(()) };
        match change {
            Change::Spawn(shape, number) => {
                let entity = self.reserve();
                self.change(scope, Change::SpawnOn(entity, shape, number))?;
            }
            Change::SpawnOn(entity, shape, number) => self.spawn(entity, scope, bundle(shape, number))?,
            Change::Family(reserved, shape, number) => {
                let parent = reserved.unwrap_or_else(|| self.reserve());
                self.spawn(parent, scope, bundle(shape, number))?;
                let child = self.reserve();
                self.spawn(child, Some(parent), bundle(shape, number + 1))?;
            }
            Change::Insert(entity, shape, number) | Change::InsertIfNew(entity, shape, number) => {
                self.reach(scope, entity)?;
                self.insert(entity, bundle(shape, number), true, matches!(change, Change::InsertIfNew(..)));
            }
            Change::RemoveBundle(entity, shape) => {
                self.reach(scope, entity)?;
                let kinds = Kind::ALL.into_iter().filter(|kind| SHAPES[shape].contains(kind));
                kinds.for_each(|kind| self.remove(entity, kind));
            }
            Change::DespawnAll(filter) => {
                for entity in self.matches(scope, filter).into_iter().filter(|&entity| Some(entity) != scope)
                {
                    _ = self.change(scope, Change::Despawn(entity));
                }
            }
            Change::InsertAll(filter, shape, number) => {
                let matches = self.matches(scope, filter).into_iter();
                matches.for_each(|entity| self.insert(entity, bundle(shape, number), true, false));
            }
            Change::RemoveAll(filter, kind) => {
                self.matches(scope, filter).into_iter().for_each(|entity| self.remove(entity, kind));
            }
            Change::Trigger(number) if self.gold.is_some() => {
                self.set_gold(self.gold.map(|gold| gold + number));
                self.gold_is_news = false;
            }
            Change::Trigger(_) => {}
            Change::Remove(entity, kind) => self.reach(scope, entity).map(|()| self.remove(entity, kind))?,
            Change::Despawn(entity) => self.reach(scope, entity).map(|()| self.despawn(scope, entity))?,
            Change::Relate(tie, ends, number) => {
                self.reach_both(scope, ends).and_then(|()| self.relate(tie, ends, number))?
            }
            Change::Unrelate(tie, ends) => self.reach_both(scope, ends).map(|()| self.unrelate(tie, ends))?,
            Change::Link(child, parent) => {
                if self.reach(scope, parent) == Err(Outcome::Gone) {
                    return Err(Outcome::Gone);
                }
                refuse_if(scope == Some(child))?;
                self.reach(scope, child).and(self.reach(scope, parent))?;
                refuse_if(self.contains(Some(child), parent))?;
                self.set_parent(child, Some(parent));
            }
            Change::Unlink(child) => {
                refuse_if(scope == Some(child)).and(self.reach(scope, child))?;
                if self.records[&child].parent != scope {
                    self.set_parent(child, scope);
                }
            }
            Change::Send(number) => {
                self.recent_pings.push(number);
                self.readers.iter_mut().for_each(|reader| reader.pings.push(number));
            }
            Change::SetGold(gold) => refuse_if(scope.is_some()).map(|()| self.set_gold(gold))?,
            Change::SetBulk(entity, number) => {
                refuse_if(!self.contains(scope, entity) || self.value(entity, Kind::Bulk).is_none())?;
                self.write(entity, Kind::Bulk, number);
            }
        }
        Ok(())
    }

    /// Runs the queue, and gives how many commands were skipped and how many failed.
    pub fn apply(&mut self) -> (usize, usize) {
        let (mut skipped, mut failed) = (0, 0);
        while let Some((scope, mut change)) = self.queue.pop_front() {
            let standing = scope.map_or(Ok(()), |scope| self.reach(None, scope));
            if let (Err(_), Change::SpawnOn(entity, ..) | Change::Family(Some(entity), ..)) =
                (standing, change)
            {
                self.release(entity);
            }
            // Only a queued one takes the scope's own entity.
            if let (Ok(()), Some(own), Change::DespawnAll(filter)) = (standing, scope, change)
                && self.matches(scope, filter).contains(&own)
            {
                change = Change::Despawn(own);
            }
            match standing.and_then(|()| self.change(scope, change)) {
                Ok(()) => {}
                Err(Outcome::Refused) if !matches!(change, Change::Despawn(_)) => failed += 1,
                Err(_) => skipped += 1,
            }
        }
        (skipped, failed)
    }

    pub fn bump(&mut self, scope: Option<Entity>, how: Loop) {
        let kind = match how {
            Loop::Sparse => Kind::Curse,
            Loop::Plain(_) => Kind::Bulk,
            _ => Kind::Armor,
        };
        let mut entities = self.query(scope, &[kind]);
        match how {
            Loop::Take(count) | Loop::Plain(count) => entities.truncate(count),
            Loop::Sparing => {
                entities.retain(|&entity| self.value(entity, kind).is_some_and(|number| number % 2 == 0))
            }
            Loop::GetMany(a, b) if a != b && entities.contains(&a) && entities.contains(&b) => {
                entities = vec![a, b]
            }
            Loop::GetMany(..) => entities.clear(),
            _ => {}
        }
        for entity in entities {
            for kind in [kind].into_iter().chain(matches!(how, Loop::Sparse).then_some(Kind::Bulk)) {
                self.value(entity, kind).into_iter().for_each(|number| self.write(entity, kind, number + 1));
            }
        }
    }

    pub fn observe(&mut self, reader: usize) -> Report {
        let runs = self.readers[reader].runs + 1;
        let seen = std::mem::replace(&mut self.readers[reader], Reader { runs, ..Reader::default() });
        let among = |set: &BTreeSet<_>, kind| {
            self.query(None, &[kind]).into_iter().filter(|&entity| set.contains(&(kind, entity))).collect()
        };
        let tracked = [Kind::Armor, Kind::Curse];
        Report {
            added: among(&seen.added, Kind::Armor),
            changed: tracked.map(|kind| among(&seen.changed, kind)),
            removed: tracked.map(|kind| {
                seen.removed.iter().filter(|removal| removal.0 == kind).map(|removal| removal.1).collect()
            }),
            pings: seen.pings,
            runs,
            gold_changed: seen.gold,
        }
    }

    /// Runs `feed`, and says whether it succeeded.
    pub fn feed(&mut self) -> bool {
        let matches = self.query(None, &[Kind::Fat, Kind::Empty]);
        if let [only] = matches[..] {
            self.write(only, Kind::Fat, self.records[&only].values[&Kind::Fat] + 1);
        }
        matches.len() < 2
    }

    /// The tick of a world whose queue is empty.
    pub fn run_tick(&mut self, joins: SessionId, leaves: SessionId) -> Report {
        self.recent_pings.clear();
        self.any_joined = true;
        self.sessions.insert(joins);
        let next = if self.entered.is_none() { Mood::Calm } else { self.mood };
        match (self.entered.replace(next), next) {
            (Some(Mood::Calm), Mood::Angry) => _ = self.change(None, Change::Send(1000)),
            (Some(Mood::Angry), Mood::Calm) => _ = self.change(None, Change::Send(1001)),
            _ => {}
        }
        let rusts = next == Mood::Calm || self.tick.is_multiple_of(2);
        for entity in self.query(None, &[Kind::Armor]).into_iter().filter(|_| rusts) {
            self.value(entity, Kind::Armor)
                .filter(|number| number % 5 == 0)
                .into_iter()
                .for_each(|number| self.write(entity, Kind::Armor, number + 1));
        }
        let report = self.observe(0);
        for entity in self.query(None, &[Kind::Bulk]) {
            if let Some(number) = self.value(entity, Kind::Bulk).filter(|number| number % 11 == 0) {
                let spawned = self.reserve();
                self.queue
                    .extend([(None, Change::Despawn(entity)), (None, Change::SpawnOn(spawned, 2, number))]);
            }
        }
        self.apply();
        self.sessions.remove(&leaves);
        self.tick += 1;
        report
    }
}
