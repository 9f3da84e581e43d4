//! All that is replicated of a [`realm`](super::realm), read through the world's ordinary API.

use std::collections::{BTreeMap, BTreeSet};

use clutch::prelude::*;

use super::realm::{Bag, Friends, Ledger, Likes, Married, Mood, Secret, Serves, Spot, Weather};

#[derive(Clone, Debug, PartialEq)]
pub struct Components {
    spot: Option<Spot>,
    mood: Option<Mood>,
    bag: Option<Bag>,
    pub secret: Option<Secret>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    pub components: Components,
    /// Its parent, its children, and its targets and sources in each relation. Each has the edge's value.
    lists: [Vec<(Entity, u32)>; 10],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pub entities: BTreeMap<Entity, Figure>,
    weather: Option<Weather>,
    pub ledger: Option<Ledger>,
}

impl Picture {
    pub fn of(world: &World) -> Self {
        let entities =
            world.query::<Entity>().iter().map(|entity| (entity, Figure::of(entity, world))).collect();
        Self { entities, weather: world.resource().ok().cloned(), ledger: world.resource().ok().cloned() }
    }

    /// What a replica should have whose view holds `visible`.
    pub fn within(&self, visible: &BTreeSet<Entity>) -> Self {
        let entities = visible.iter().map(|&entity| {
            let mut figure = self.entities[&entity].clone();
            figure.lists.iter_mut().for_each(|list| list.retain(|(other, _)| visible.contains(other)));
            (entity, figure)
        });
        Self { entities: entities.collect(), weather: self.weather.clone(), ledger: self.ledger.clone() }
    }
}

impl Figure {
    fn of(entity: Entity, world: &World) -> Self {
        let components = Components {
            spot: world.get(entity).ok().copied(),
            mood: world.get(entity).ok().cloned(),
            bag: world.get(entity).ok().cloned(),
            secret: world.get(entity).ok().copied(),
        };
        let parent = world.parent(entity).into_iter().map(|parent| (parent, 0)).collect();
        let children = world.children(entity).map(|child| (child, 0)).collect();
        let [a, b] = edges(entity, world, |edge: &Likes| edge.0);
        let [c, d] = edges(entity, world, |edge: &Serves| edge.0);
        let [e, f] = edges(entity, world, |edge: &Friends| edge.0);
        let [g, h] = edges(entity, world, |edge: &Married| edge.0);
        Self { components, lists: [parent, children, a, b, c, d, e, f, g, h] }
    }

    /// How many edges it has.
    pub fn degree(&self) -> usize {
        self.lists.iter().map(Vec::len).sum()
    }
}

fn edges<R: Relation>(entity: Entity, world: &World, number: fn(&R) -> u32) -> [Vec<(Entity, u32)>; 2] {
    let relations = world.relations::<R>();
    let value = |source, target| relations.get(source, target).map(number).expect("it is listed");
    [
        relations.targets(entity).map(|target| (target, value(entity, target))).collect(),
        relations.sources(entity).map(|source| (source, value(source, entity))).collect(),
    ]
}
