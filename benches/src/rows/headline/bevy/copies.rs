//! Rollback in the manner of bevy_ggrs: for each component and snapshot, a map from rollback ids to
//! copies. The maps and the query states are reused, and all hashing is foldhash's.
//!
//! It saves work where the game allows. An entity keeps its types for life, so a restore spawns the
//! missing straight into their tables, never looks for components to add or remove, and needs no copies
//! of tags.

use bevy_ecs::query::QueryState;
use foldhash::{HashMap, HashSet};

use super::*;

type Ring<T> = [T; TICKS + 1];

/// The copies of one component type.
trait Column {
    fn save(&mut self, world: &World, slot: usize);
    fn restore(&mut self, world: &mut World, slot: usize);
    fn checksum(&mut self, world: &World) -> u64;
}

struct Maps<T: Stored> {
    reading: QueryState<(&'static Serial, &'static T)>,
    writing: QueryState<(&'static Serial, &'static mut T)>,
    ring: Ring<HashMap<Serial, T>>,
}

fn column<T: Stored>(world: &mut World) -> Box<dyn Column> {
    Box::new(Maps::<T> { reading: world.query(), writing: world.query(), ring: Ring::default() })
}

impl<T: Stored> Column for Maps<T> {
    fn save(&mut self, world: &World, slot: usize) {
        if size_of::<T>() == 0 {
            return;
        }
        let map = &mut self.ring[slot];
        map.clear();
        self.reading.iter(world).for_each(|(&serial, part)| _ = map.insert(serial, part.clone()));
    }

    fn restore(&mut self, world: &mut World, slot: usize) {
        if size_of::<T>() == 0 {
            return;
        }
        let map = &self.ring[slot];
        self.writing.iter_mut(world).for_each(|(serial, mut part)| T::clone_from(&mut part, &map[serial]));
    }

    fn checksum(&mut self, world: &World) -> u64 {
        self.reading.iter(world).map(|(serial, part)| serial.digest(part.bits())).fold(0, u64::wrapping_add)
    }
}

/// What a snapshot holds beside the components.
#[derive(Default)]
struct Outline {
    progress: Progress,
    alive: HashSet<Serial>,
    /// Each follower, with its leader.
    edges: Vec<(Serial, Serial)>,
}

pub struct Copies {
    columns: Vec<Box<dyn Column>>,
    outlines: Ring<Outline>,
    serials: QueryState<(Entity, &'static Serial)>,
    followers: QueryState<(&'static Serial, &'static Follows)>,
    /// Filled by each restore.
    handles: HashMap<Serial, Entity>,
}

impl Copies {
    pub fn new(world: &mut World) -> Self {
        Self {
            columns: for_each_part!(column(world)).into(),
            outlines: Ring::default(),
            serials: world.query(),
            followers: world.query(),
            handles: HashMap::default(),
        }
    }

    fn edges(&mut self, world: &World, mut visit: impl FnMut(Serial, Serial)) {
        let serials = self.serials.query(world);
        self.followers.iter(world).for_each(|(&from, to)| visit(from, *serials.get(to.0).unwrap().1));
    }

    pub fn save(&mut self, world: &World, slot: usize) {
        let Outline { mut alive, mut edges, .. } = std::mem::take(&mut self.outlines[slot]);
        alive.clear();
        edges.clear();
        self.serials.iter(world).for_each(|(_, &serial)| _ = alive.insert(serial));
        self.edges(world, |from, to| edges.push((from, to)));
        self.outlines[slot] = Outline { progress: *world.resource(), alive, edges };
        self.columns.iter_mut().for_each(|column| column.save(world, slot));
    }

    pub fn restore(&mut self, world: &mut World, slot: usize) {
        let (Outline { progress, alive, edges }, handles) = (&self.outlines[slot], &mut self.handles);
        let mut unborn = Vec::new();
        handles.clear();
        self.serials.iter(world).for_each(|(entity, &serial)| match alive.contains(&serial) {
            true => _ = handles.insert(serial, entity),
            false => unborn.push(entity),
        });
        alive.iter().for_each(|&serial| _ = handles.entry(serial).or_insert_with(|| spawn(world, serial)));
        for (from, to) in edges {
            let (mut follower, leader) = (world.entity_mut(handles[from]), handles[to]);
            if follower.get::<Follows>().is_none_or(|follows| follows.0 != leader) {
                follower.insert(Follows(leader));
            }
        }
        unborn.into_iter().for_each(|entity| _ = world.despawn(entity));
        self.columns.iter_mut().for_each(|column| column.restore(world, slot));
        *world.resource_mut() = *progress;
    }

    pub fn checksum(&mut self, world: &World) -> u64 {
        let mut sum = u64::from(world.resource::<Progress>().score);
        self.edges(world, |from, to| sum = sum.wrapping_add(from.digest(to)));
        self.columns.iter_mut().map(|column| column.checksum(world)).fold(sum, u64::wrapping_add)
    }
}
