//! A type that is known at run time, and a value of it.

use std::fmt;

use super::shape::ValueShape;
use crate::codec::Reader;
use crate::component::{Component, DataKind, Event, Relation, Resource, TypeInfo};
use crate::entity::Entity;
use crate::error::{EntityAccessError, Error, StateError};
use crate::store::{Blob, NEVER, decode_values};
use crate::world::World;

/// One of the program's types, as a component, a resource, an event or a relation. It is the same in every world.
#[derive(Clone, Copy)]
pub struct DataType {
    pub(super) kind: DataKind,
    pub(super) info: &'static TypeInfo,
}

impl DataType {
    /// That of a component.
    pub const fn component<C: Component>() -> Self {
        Self { kind: DataKind::Component, info: C::INFO.erased() }
    }

    /// That of a resource.
    pub const fn resource<R: Resource>() -> Self {
        Self { kind: DataKind::Resource, info: R::INFO.erased() }
    }

    /// That of an event.
    pub const fn event<E: Event>() -> Self {
        Self { kind: DataKind::Event, info: E::INFO.erased() }
    }

    /// That of a relation.
    pub const fn relation<R: Relation>() -> Self {
        Self { kind: DataKind::Relation, info: R::INFO.erased() }
    }

    /// The simulation type that a [load](World::load) into `world` would take a stable name to mean. It is an
    /// error if two types share the name.
    pub fn named(world: &World, kind: DataKind, name: &str) -> Result<Option<Self>, Error> {
        let store = &world.core.store;
        let info = match store.met_type(kind, name)? {
            None if store.knows_all_types => store.catalog_type(kind, name)?,
            met => met,
        };
        Ok(info.map(|info| Self { kind, info }))
    }

    pub(super) fn expect(self, kind: DataKind) -> Result<&'static TypeInfo, Error> {
        match self.kind == kind {
            true => Ok(self.info),
            false => Err(Error::other(format!("{self:?} was given where a {kind:?} is needed"))),
        }
    }

    /// What it is to a world.
    pub const fn kind(self) -> DataKind {
        self.kind
    }

    /// The `size_of` one value.
    pub const fn size(self) -> usize {
        self.info.layout.size()
    }

    /// Whether it is left out of the simulation state.
    pub const fn is_transient(self) -> bool {
        self.info.transient
    }

    /// Whether it is a `symmetric` relation.
    pub const fn is_symmetric(self) -> bool {
        self.info.relation.symmetric
    }

    /// Whether it is an `acyclic` relation.
    pub const fn is_acyclic(self) -> bool {
        self.info.relation.acyclic
    }

    /// Reads what a [`ValueEncoder`](super::ValueEncoder) wrote. Fields migrate by serde's attributes, as in a load.
    ///
    /// The bytes may come from anyone. Time and memory are bounded by their length.
    pub fn decode(self, shape: &ValueShape, bytes: &[u8]) -> Result<Value, Error> {
        let subject = || format!("a `{:?}`", self.info);
        if self.info.deserialize.is_none() {
            let fix = "derive it; a generic type also declares `serde` in its attribute";
            return Err(StateError::MissingTrait { subject: subject(), needs: "Deserialize", fix }.into());
        }
        let mut blob = Blob::new(self.info);
        let read = Reader::new(shape.tree(), bytes, 1)
            .and_then(|mut reader| decode_values(&mut blob, &mut reader, 1).and_then(|()| reader.finish()));
        match read {
            Ok(_) => Ok(Value { kind: self.kind, blob }),
            Err(error) => Err(StateError::Serde { subject: subject(), message: error.to_string() }.into()),
        }
    }
}

impl PartialEq for DataType {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, self.info.id) == (other.kind, other.info.id)
    }
}

impl Eq for DataType {}

impl fmt::Debug for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({:?})", self.kind, self.info)
    }
}

/// One value of a [`DataType`], on its way into a world.
pub struct Value {
    kind: DataKind,
    /// It holds exactly one.
    pub(super) blob: Blob,
}

impl Value {
    /// Its type.
    pub fn data_type(&self) -> DataType {
        DataType { kind: self.kind, info: self.blob.ty() }
    }

    /// Overwrites a component that an entity has, as a write through [`World::get_mut`] would.
    pub fn write_component(self, world: &mut World, entity: Entity) -> Result<(), Error> {
        let (store, ty) = (&mut world.core.store, self.expect(DataKind::Component)?);
        let place = store.find(entity)?;
        if store.components.get(ty.id).and_then(|component| store.cell(entity, place, component.id)).is_none()
        {
            return Err(EntityAccessError::MissingComponent { entity, component: ty.type_name() }.into());
        }
        store.reshape(entity, &mut [self.blob], &[]);
        Ok(())
    }

    /// Inserts a resource, or replaces it.
    pub fn write_resource(mut self, world: &mut World) -> Result<(), Error> {
        let store = &mut world.core.store;
        self.expect(DataKind::Resource).map(|_| _ = store.resources.replace(&mut self.blob, store.clock))
    }

    /// Overwrites the value of an edge, as a write through [`World::relations_mut`] would.
    pub fn write_edge(mut self, world: &mut World, source: Entity, target: Entity) -> Result<(), Error> {
        let (relations, ty) = (&mut world.core.store.relations, self.expect(DataKind::Relation)?);
        let found =
            relations.find(ty.id).and_then(|id| Some((id, relations.all[id].graph.find([source, target])?)));
        let (id, row) =
            found.ok_or_else(|| Error::other(format!("there is no `{ty:?}` from {source} to {target}")))?;
        relations.all[id].values.exchange(row, &mut self.blob, NEVER);
        Ok(())
    }

    pub(super) fn expect(&self, kind: DataKind) -> Result<&'static TypeInfo, Error> {
        self.data_type().expect(kind)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Value").field(&self.blob.debug(0)).finish()
    }
}
