//! Tools for the tests that ask whether two states are told apart.

use serde::de::DeserializeOwned;

use crate::*;

/// Gives each type the derives that state needs.
macro_rules! data {
    ($($item:item)*) => {$( #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)] $item )*};
}

pub trait Data: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {}
impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

data! {
    /// Makes a component of any value. Its derive cannot see what is in `T`.
    #[derive(Component)]
    #[component(clone, serde)]
    pub struct Holds<T>(pub T);
}

#[derive(Debug, PartialEq)]
pub struct Apart {
    pub by_checksum: bool,
    pub by_diff: bool,
}

pub const DIFFERENT: Apart = Apart { by_checksum: true, by_diff: true };
pub const ALIKE: Apart = Apart { by_checksum: false, by_diff: false };

fn world_of(component: impl Component) -> World {
    let mut world = World::new();
    world.spawn(component);
    world
}

pub fn checksum_with(component: impl Component) -> u64 {
    world_of(component).checksum().unwrap()
}

pub fn told_apart(components: [impl Component; 2]) -> Apart {
    worlds_told_apart(components.map(world_of))
}

pub fn worlds_told_apart([mut a, mut b]: [World; 2]) -> Apart {
    Apart {
        by_checksum: a.checksum().unwrap() != b.checksum().unwrap(),
        by_diff: !a.snapshot().unwrap().diff(&b.snapshot().unwrap()).is_empty(),
    }
}
