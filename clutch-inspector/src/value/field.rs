//! One part of one value in a world.

use clutch::dynamic::{Contents, DataKind, Token, ValueRef};
use clutch::{Entity, Error, World};

use super::node::{Builder, Node, Window};
use super::path::Path;

/// What has a value.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Owner {
    Entity(Entity),
    /// It is a resource.
    World,
    /// From a source to a target.
    Edge(Entity, Entity),
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub(crate) owner: Owner,
    pub(crate) path: Path,
}

impl Field {
    pub(crate) fn new(owner: Owner, path: &str, world: &World) -> Result<Self, Error> {
        let kind = match owner {
            Owner::Entity(_) => DataKind::Component,
            Owner::World => DataKind::Resource,
            Owner::Edge(..) => DataKind::Relation,
        };
        let path = Path::parse(path, &[kind], world).map_err(|error| {
            match Path::parse(path, &[DataKind::Component, DataKind::Resource, DataKind::Relation], world) {
                Ok(other) => Error::other(format!(
                    "`{path}` names a {:?}, and not a {kind:?}; there are `blame`, `blame_resource` and \
                     `blame_relation`",
                    other.ty.kind()
                )),
                Err(_) => error,
            }
        })?;
        Ok(Self { owner, path })
    }

    /// The whole value that it is a part of.
    pub(super) fn whole<'w>(&self, contents: Contents<'w>) -> Option<ValueRef<'w>> {
        match self.owner {
            Owner::Entity(entity) => contents.component(entity, self.path.ty),
            Owner::World => contents.resource(self.path.ty),
            Owner::Edge(source, target) => contents.edge(self.path.ty, source, target),
        }
    }

    pub(crate) fn read(&self, contents: Contents<'_>, window: Window) -> Result<Option<Node>, Error> {
        let (Some(value), mut builder) = (self.whole(contents), Builder::new(window)) else {
            return Ok(None);
        };
        Ok(self.path.walk(value, &mut |token| builder.take(token))?.then(|| builder.finish()))
    }

    pub(crate) fn number(&self, contents: Contents<'_>) -> Result<Option<f64>, Error> {
        self.whole(contents).map_or(Ok(None), |value| self.path.number(value))
    }
}

impl Path {
    /// The first number in this part of a value, if that is finite.
    pub(crate) fn number(&self, value: ValueRef<'_>) -> Result<Option<f64>, Error> {
        let mut first = None;
        self.walk(value, &mut |token| {
            first = first.or(match token {
                Token::Unsigned(number) => Some(number as f64),
                Token::Signed(number) => Some(number as f64),
                Token::F32(number) => Some(number.into()),
                Token::F64(number) => Some(number),
                _ => None,
            });
        })?;
        Ok(first.filter(|number| number.is_finite()))
    }
}

/// Reads a handle as it prints.
pub(crate) fn parse_entity(text: &str) -> Result<Entity, Error> {
    let parts =
        text.split_once('v').and_then(|(slot, generation)| slot.parse().ok().zip(generation.parse().ok()));
    parts
        .and_then(|(slot, generation): (u32, u32)| {
            Entity::from_bits(u64::from(generation) << 32 | u64::from(slot))
        })
        .ok_or_else(|| Error::other(format!("`{text}` is no handle; one looks like `12v1`")))
}
