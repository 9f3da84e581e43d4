//! Each library on its fastest idiomatic path, behind the traits that the workloads are written to.
//!
//! Each method holds a whole loop, so that the traits cost nothing inside what is timed.

mod clutch;
#[cfg(feature = "peers")]
mod peers;
mod plain;

pub use self::clutch::Clutch;
#[cfg(feature = "peers")]
pub use self::peers::*;
pub use self::plain::Plain;
use crate::components::Sizes;

pub trait Library: 'static {
    const NAME: &'static str;
    type Id: Copy + 'static;

    fn new() -> Self;

    /// A world that is to be iterated, where that calls for another layout.
    fn for_iteration() -> Self
    where
        Self: Sized,
    {
        Self::new()
    }

    /// Spawns entities of four components, numbered from 0 to `count - 1`, in one batch.
    fn spawn_batch(&mut self, sizes: Sizes, count: usize);
    /// The same, one at a time.
    fn spawn_each(&mut self, sizes: Sizes, count: usize);
    /// Spawns one of those.
    fn spawn_four(&mut self, sizes: Sizes, number: usize) -> Self::Id;
    fn spawn_pair(&mut self, number: usize) -> Self::Id;
    /// Gives an entity the tags of `mask`.
    fn tag(&mut self, id: Self::Id, mask: usize);
    fn spawn_tagged(&mut self, number: usize, mask: usize) -> Self::Id {
        let id = self.spawn_pair(number);
        self.tag(id, mask);
        id
    }
    /// Advances every position, with the library's own loop.
    fn for_each(&mut self);
    /// The same, in a `for` loop where the library has one.
    fn for_loop(&mut self) {
        self.for_each();
    }
    /// The sum of the `bits` of these entities' positions.
    fn get(&mut self, ids: &[Self::Id]) -> u64;
    /// The same, asking the world each time, with no query or view kept.
    fn world_get(&mut self, ids: &[Self::Id]) -> u64 {
        self.get(ids)
    }
    fn despawn(&mut self, ids: &[Self::Id]);
    /// Gives each entity an `Extra`, one at a time.
    fn add(&mut self, ids: &[Self::Id]);
    fn remove(&mut self, ids: &[Self::Id]);
    /// How many entities have an `Extra`, in either storage.
    fn extras(&mut self) -> usize;
    /// The sum of the `bits` of every position.
    fn checksum(&mut self) -> u64;

    // These change the entities that have `T0`. A library with no such call is given their ids for nothing.
    fn insert_all(&mut self, ids: &[Self::Id]) {
        self.add(ids);
    }
    fn remove_all(&mut self, ids: &[Self::Id]) {
        self.remove(ids);
    }
    fn despawn_all(&mut self, ids: &[Self::Id]) {
        self.despawn(ids);
    }
}

/// A library that can keep a component outside its tables.
pub trait SparseStorage: Library {
    fn add_sparse(&mut self, ids: &[Self::Id]) {
        self.add(ids);
    }
    fn remove_sparse(&mut self, ids: &[Self::Id]) {
        self.remove(ids);
    }
}

/// A library with a command queue. Each method queues and then applies.
pub trait Queue: Library {
    fn queue_spawns(&mut self, sizes: Sizes, count: usize);
    fn queue_add(&mut self, ids: &[Self::Id]);
    fn queue_remove(&mut self, ids: &[Self::Id]);
}

/// A library with both.
pub trait SparseQueue: Queue {
    fn queue_add_sparse(&mut self, ids: &[Self::Id]);
    fn queue_remove_sparse(&mut self, ids: &[Self::Id]);
}

/// A library with a hierarchy.
pub trait Tree: Library {
    /// Spawns `pair(number)` as a child of `parent`.
    fn spawn_child(&mut self, number: usize, parent: Self::Id) -> Self::Id;
}
