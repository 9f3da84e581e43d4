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

    /// Spawns `four(0)` to `four(count - 1)` in one batch.
    fn spawn_batch(&mut self, count: usize);
    /// The same, one at a time.
    fn spawn_each(&mut self, count: usize);
    /// Spawns `pair(number)` with the tags of `mask`.
    fn spawn_tagged(&mut self, number: usize, mask: usize) -> Self::Id;
    /// Advances every position, with the library's own loop.
    fn for_each(&mut self);
    /// The same, in a `for` loop where the library has one.
    fn for_loop(&mut self) {
        self.for_each();
    }
    /// The sum of the `bits` of these entities' positions.
    fn get(&mut self, ids: &[Self::Id]) -> u64;
    fn despawn(&mut self, ids: &[Self::Id]);
    /// Adds a component to each entity, then removes it from each.
    fn add_remove(&mut self, ids: &[Self::Id]);
    /// The sum of the `bits` of every position.
    fn checksum(&mut self) -> u64;
}

/// Changes to the entities that have `T0`. A library that has no such call is given their ids for nothing.
pub trait Bulk: Library {
    fn insert_all(&mut self, ids: &[Self::Id]);
    fn remove_all(&mut self, ids: &[Self::Id]);
    fn despawn_all(&mut self, ids: &[Self::Id]) {
        self.despawn(ids);
    }
    /// How many entities have an `Extra`.
    fn extras(&mut self) -> usize;
}

/// A library that can keep a component outside its tables.
pub trait SparseStorage: Library {
    fn add_remove_sparse(&mut self, ids: &[Self::Id]) {
        self.add_remove(ids);
    }
}

/// A library with a command queue. Each method queues and then applies.
pub trait Queue: Library {
    fn queue_spawns(&mut self, count: usize);
    fn queue_add_remove(&mut self, ids: &[Self::Id]);
}

/// A library with both.
pub trait SparseQueue: Queue {
    fn queue_add_remove_sparse(&mut self, ids: &[Self::Id]);
}

/// A library with a hierarchy.
pub trait Tree: Library {
    /// Spawns `pair(number)` as a child of `parent`.
    fn spawn_child(&mut self, number: usize, parent: Self::Id) -> Self::Id;
}
