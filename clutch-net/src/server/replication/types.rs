//! The types that are replicated, each with the means to read and encode its values.

use clutch::dynamic::{DataType, ValueEncoder, ValueShape};
use clutch::{Component, Entity, Error, Event, Relation, Resource, World};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::value::Value;

/// Says which value is meant: an edge's source and target, a component's entity twice, or nothing for a resource.
pub(super) type Subject = [Entity; 2];

pub(super) trait Source: Send {
    /// The shape and the bytes of the subject's value, if it has one.
    fn encode(
        &mut self,
        world: &World,
        subject: Subject,
        likely: Option<&ValueShape>,
    ) -> Result<Option<(&ValueShape, &[u8])>, Error>;
}

struct Reading<T, F>(ValueEncoder<T>, F);

impl<T, F> Source for Reading<T, F>
where
    T: Serialize + DeserializeOwned,
    F: Fn(&World, Subject) -> Option<&T> + Send,
{
    fn encode(
        &mut self,
        world: &World,
        subject: Subject,
        likely: Option<&ValueShape>,
    ) -> Result<Option<(&ValueShape, &[u8])>, Error> {
        (self.1)(world, subject).map(|value| self.0.encode(value, likely)).transpose()
    }
}

pub(super) struct Replicated {
    pub(super) number: u32,
    pub(super) ty: DataType,
    pub(super) source: Box<dyn Source>,
    /// Whether it has been added since the last refresh, so that all its values count as written.
    pub(super) is_new: bool,
}

/// One of an entity's two lists of edges.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Side {
    Targets = 0,
    Sources = 1,
}

pub(super) struct ReplicatedRelation {
    pub(super) values: Replicated,
    /// Appends one of an entity's lists, in link order.
    pub(super) list: fn(&World, Entity, Side, &mut Vec<Entity>),
}

/// Hands over each event of one type that the last tick has sent.
type ReadEvents = Box<dyn FnMut(&World, &mut dyn FnMut(Result<Value, Error>)) + Send>;

/// Each list is in the order of the types' numbers.
#[derive(Default)]
pub(crate) struct Types {
    pub(super) by_number: Vec<DataType>,
    pub(super) components: Vec<Replicated>,
    pub(super) resources: Vec<Replicated>,
    pub(super) relations: Vec<ReplicatedRelation>,
    pub(super) events: Vec<ReadEvents>,
}

impl Types {
    /// Numbers a type, unless it has a number already.
    fn number(&mut self, ty: DataType) -> Option<u32> {
        (!self.by_number.contains(&ty)).then(|| {
            self.by_number.push(ty);
            self.by_number.len() as u32 - 1
        })
    }

    fn replicated<T: Serialize + DeserializeOwned + 'static>(
        &mut self,
        ty: DataType,
        read: impl Fn(&World, Subject) -> Option<&T> + Send + 'static,
    ) -> Option<Replicated> {
        let source = Box::new(Reading(ValueEncoder::new(), read));
        Some(Replicated { number: self.number(ty)?, ty, source, is_new: true })
    }

    pub(crate) fn add_component<C: Component + Serialize + DeserializeOwned>(&mut self) {
        let added =
            self.replicated(DataType::component::<C>(), |world, [entity, _]| world.get::<C>(entity).ok());
        self.components.extend(added);
    }

    pub(crate) fn add_resource<R: Resource + Serialize + DeserializeOwned>(&mut self) {
        let added = self.replicated(DataType::resource::<R>(), |world, _| world.resource::<R>().ok());
        self.resources.extend(added);
    }

    pub(crate) fn add_relation<R: Relation + Serialize + DeserializeOwned>(&mut self) {
        let added = self.replicated(DataType::relation::<R>(), |world, [source, target]| {
            world.relations::<R>().get(source, target)
        });
        self.relations.extend(added.map(|values| ReplicatedRelation {
            values,
            list: |world, entity, side, list| match side {
                Side::Targets => list.extend(world.relations::<R>().targets(entity)),
                Side::Sources => list.extend(world.relations::<R>().sources(entity)),
            },
        }));
    }

    pub(crate) fn add_event<E: Event + Serialize + DeserializeOwned>(&mut self) {
        let (Some(number), mut encoder) = (self.number(DataType::event::<E>()), ValueEncoder::new()) else {
            return;
        };
        self.events.push(Box::new(move |world, take| {
            for event in world.events::<E>() {
                take(encoder.encode(event, None).map(|encoded| Value::new(number, encoded)));
            }
        }));
    }
}
