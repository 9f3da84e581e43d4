//! A type that is known at run time, and a value of it.

use std::fmt;

use super::shape::ValueShape;
use crate::codec::Reader;
use crate::component::{Component, DataKind, Event, Relation, Resource, TypeInfo};
use crate::error::{Error, StateError};
use crate::store::{Blob, decode_values};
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

    /// Its stable name in `world`, which may have [renamed](World::rename) it.
    pub fn name(self, world: &World) -> &'static str {
        world.core.store.names.of(self.info)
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
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Value").field(&self.blob.debug(0)).finish()
    }
}
