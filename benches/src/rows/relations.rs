//! Relations beside bevy_ecs's relationships and flecs's pairs, and look-up by value beside a map.
//!
//! Each source has one target, since bevy_ecs allows no more, and goes when that is despawned.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::hint::black_box;

use crate::components::Health;
use crate::harness::{Contender, Row, Sample, contender, contenders, time, time_warm};

const SOURCES: usize = 10_357;
const TARGETS: usize = 1_013;

trait Graph: 'static {
    const NAME: &'static str;
    type Id: Copy;

    fn new() -> Self;
    fn spawn(&mut self) -> Self::Id;
    fn relate(&mut self, source: Self::Id, target: Self::Id);
    fn unrelate(&mut self, source: Self::Id, target: Self::Id);
    fn despawn(&mut self, entity: Self::Id);
    fn is_alive(&self, entity: Self::Id) -> bool;
    /// Visits the sources of each target, and counts them.
    fn walk(&mut self, targets: &[Self::Id]) -> u64;
}

/// A world, its targets, and each source with a random target.
struct Scene<G: Graph> {
    graph: G,
    targets: Vec<G::Id>,
    pairs: Vec<(G::Id, G::Id)>,
}

impl<G: Graph> Scene<G> {
    fn new() -> Self {
        let (mut graph, mut rng) = (G::new(), fastrand::Rng::with_seed(1));
        let targets = Vec::from_iter((0..TARGETS).map(|_| graph.spawn()));
        let pairs = (0..SOURCES).map(|_| (graph.spawn(), targets[rng.usize(..TARGETS)])).collect();
        Self { graph, targets, pairs }
    }

    fn relate(&mut self) {
        self.pairs.iter().for_each(|&(source, target)| self.graph.relate(source, target));
    }

    fn walk(&mut self) -> u64 {
        self.graph.walk(&self.targets)
    }
}

fn relate_and_unrelate<G: Graph>() -> Contender {
    contender(G::NAME, || {
        let mut scene = Scene::<G>::new();
        move || {
            let (relating, made) = (time(SOURCES, || scene.relate()), scene.walk());
            let Scene { graph, pairs, .. } = &mut scene;
            let unrelating =
                time(SOURCES, || pairs.iter().for_each(|&(source, target)| graph.unrelate(source, target)));
            (relating + unrelating, made - scene.walk())
        }
    })
}

fn walk<G: Graph>() -> Contender {
    contender(G::NAME, || {
        let (mut scene, mut count) = (Scene::<G>::new(), 0);
        scene.relate();
        move || (time_warm(SOURCES, || count = scene.walk()), count)
    })
}

fn despawn<G: Graph>() -> Contender {
    contender(G::NAME, || {
        || {
            let mut scene = Scene::<G>::new();
            scene.relate();
            let Scene { mut graph, targets, pairs } = scene;
            let taken = time(SOURCES + TARGETS, || targets.iter().for_each(|&target| graph.despawn(target)));
            (taken, pairs.iter().filter(|pair| !graph.is_alive(pair.0)).count() as u64)
        }
    })
}

pub fn rows() -> Vec<Row> {
    macro_rules! on_all {
        ($work:ident) => {
            contenders![
                $work::<clutch::World>();
                $work::<bevy_ecs::world::World>(), $work::<flecs::Pairs<false>>(), $work::<flecs::Pairs<true>>()
            ]
        };
    }
    vec![
        Row::new("relate + unrelate, 10k to 1k", 0.40, on_all!(relate_and_unrelate)).expect(SOURCES as u64),
        Row::new("walk the sources", 1.00, on_all!(walk)).expect(SOURCES as u64),
        Row::new("despawn what is related", 0.50, on_all!(despawn)).expect(SOURCES as u64),
        Row::new(
            "`Lookup::first`, 100k with 1% changed, per entity",
            0.25,
            [
                contender("clutch", keys::with_lookup),
                contender("rebuilt map with foldhash", keys::with_map::<foldhash::fast::RandomState>),
                contender("with SipHash", keys::with_map::<RandomState>),
            ],
        ),
    ]
}

mod ours {
    use clutch::prelude::*;

    use super::*;

    #[derive(Relation)]
    #[relation(exclusive, cascade)]
    struct Follows;

    impl Graph for World {
        const NAME: &'static str = "clutch";
        type Id = Entity;

        fn new() -> Self {
            Self::new()
        }

        fn spawn(&mut self) -> Entity {
            self.spawn(Health(1))
        }

        fn relate(&mut self, source: Entity, target: Entity) {
            self.relate(source, Follows, target).unwrap();
        }

        fn unrelate(&mut self, source: Entity, target: Entity) {
            self.unrelate::<Follows>(source, target).unwrap();
        }

        fn despawn(&mut self, entity: Entity) {
            self.despawn(entity).unwrap();
        }

        fn is_alive(&self, entity: Entity) -> bool {
            self.contains(entity)
        }

        fn walk(&mut self, targets: &[Entity]) -> u64 {
            let follows = self.relations::<Follows>();
            targets.iter().map(|&target| follows.sources(target).map(black_box).count() as u64).sum()
        }
    }
}

#[cfg(feature = "peers")]
mod bevy {
    use bevy_ecs::prelude::*;

    use super::*;

    #[derive(Component)]
    #[relationship(relationship_target = Followers)]
    struct Follows(Entity);

    #[derive(Component)]
    #[relationship_target(relationship = Follows, linked_spawn)]
    struct Followers(Vec<Entity>);

    impl Graph for World {
        const NAME: &'static str = "bevy";
        type Id = Entity;

        fn new() -> Self {
            Self::new()
        }

        fn spawn(&mut self) -> Entity {
            self.spawn(Health(1)).id()
        }

        fn relate(&mut self, source: Entity, target: Entity) {
            self.entity_mut(source).insert(Follows(target));
        }

        fn unrelate(&mut self, source: Entity, _: Entity) {
            self.entity_mut(source).remove::<Follows>();
        }

        fn despawn(&mut self, entity: Entity) {
            self.despawn(entity);
        }

        fn is_alive(&self, entity: Entity) -> bool {
            self.get_entity(entity).is_ok()
        }

        fn walk(&mut self, targets: &[Entity]) -> u64 {
            let mut followers = self.query::<&Followers>();
            let followers = followers.query(self);
            let lists = targets.iter().filter_map(|&target| followers.get(target).ok());
            lists.map(|list| list.iter().map(black_box).count() as u64).sum()
        }
    }
}

#[cfg(feature = "peers")]
mod flecs {
    use flecs_ecs::prelude::*;

    use super::{Graph, Health, black_box};

    /// With `SPARSE`, a pair makes no table.
    pub struct Pairs<const SPARSE: bool> {
        follows: Entity,
        world: World,
    }

    impl<const SPARSE: bool> Graph for Pairs<SPARSE> {
        const NAME: &'static str = if SPARSE { "flecs with `DontFragment`" } else { "flecs" };
        type Id = Entity;

        fn new() -> Self {
            let world = World::new();
            let follows = world.entity().add_trait::<flecs::Exclusive>();
            follows.add_trait::<(flecs::OnDeleteTarget, flecs::Delete)>();
            if SPARSE {
                follows.add_trait::<flecs::DontFragment>();
            }
            Self { follows: follows.id(), world }
        }

        fn spawn(&mut self) -> Entity {
            self.world.entity().set(Health(1)).id()
        }

        fn relate(&mut self, source: Entity, target: Entity) {
            self.world.entity_from_id(source).add((self.follows, target));
        }

        fn unrelate(&mut self, source: Entity, target: Entity) {
            self.world.entity_from_id(source).remove((self.follows, target));
        }

        fn despawn(&mut self, entity: Entity) {
            self.world.entity_from_id(entity).destruct();
        }

        fn is_alive(&self, entity: Entity) -> bool {
            self.world.is_alive(entity)
        }

        fn walk(&mut self, targets: &[Entity]) -> u64 {
            let mut count = 0;
            for &target in targets {
                self.world.entity_from_id(target).each_child_of(self.follows, |source| {
                    black_box(source.id());
                    count += 1;
                });
            }
            count
        }
    }
}

/// In each tick a random hundredth of the keys change, and as many are looked up.
mod keys {
    use clutch::prelude::*;

    use super::*;

    const COUNT: usize = 101_149;
    const TICKS: usize = 10;

    #[derive(Component, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
    #[component(indexed)]
    struct Key(u64);

    fn ticks(mut find: impl FnMut(&mut World, &[Key]) -> u64) -> impl FnMut() -> Sample {
        let (mut world, mut rng) = (World::new(), fastrand::Rng::with_seed(1));
        let entities = world.spawn_batch((0..COUNT).map(|_| Key(rng.u64(..))));
        find(&mut world, &[]);
        move || {
            let (mut taken, mut found) = (0.0, 0);
            for _ in 0..TICKS {
                let mut any = || entities[rng.usize(..COUNT)];
                let [changed, wanted] = [(); 2].map(|()| Vec::from_iter((0..COUNT / 100).map(|_| any())));
                changed.into_iter().for_each(|entity| *world.get_mut(entity).unwrap() = Key(rng.u64(..)));
                let wanted = Vec::from_iter(wanted.into_iter().map(|entity| *world.get(entity).unwrap()));
                taken += time(COUNT * TICKS, || found += find(&mut world, &wanted));
            }
            (taken, found)
        }
    }

    pub fn with_lookup() -> impl FnMut() -> Sample {
        ticks(|world, wanted| {
            let keys = world.lookup::<Key>();
            wanted.iter().filter_map(|key| keys.first(key)).map(Entity::to_bits).sum()
        })
    }

    pub fn with_map<S: BuildHasher + Default>() -> impl FnMut() -> Sample {
        let mut map = HashMap::<Key, Entity, S>::default();
        ticks(move |world, wanted| {
            map.clear();
            world.query::<(&Key, Entity)>().for_each(|(&key, entity)| _ = map.insert(key, entity));
            wanted.iter().filter_map(|key| map.get(key)).map(|entity| entity.to_bits()).sum()
        })
    }
}
