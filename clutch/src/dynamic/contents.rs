//! Reading a world whose types are known only at run time.

use std::fmt;

use super::data_type::DataType;
use crate::component::{DataKind, TypeInfo};
use crate::entity::Entity;
use crate::hash::ValueRef;
use crate::store::{Column, RelationSet, Rows, Side, Store};
use crate::world::World;

/// All that a world holds, by [`DataType`]. Reading changes nothing.
///
/// A handle that is not alive has nothing, and so has a type of the wrong kind.
#[derive(Clone, Copy)]
pub struct Contents<'w>(pub(super) &'w Store);

fn value(column: &Column, row: usize) -> ValueRef<'_> {
    ValueRef(column.values().any_value(row))
}

impl<'w> Contents<'w> {
    /// Those of a world.
    pub fn of(world: &'w World) -> Self {
        Self(&world.core.store)
    }

    /// The component, resource, event and relation types that the world has met, transient ones too, in no set order.
    pub fn types(self) -> impl Iterator<Item = DataType> + use<'w> {
        let of = |kind| move |info: &'static TypeInfo| DataType { kind, info };
        let events = self.0.channels.iter().map(|(_, channel)| channel.key).filter(|key| !key.removals);
        (self.0.components.iter().map(|component| component.ty).map(of(DataKind::Component)))
            .chain(self.0.resources.columns.iter().map(Column::ty).map(of(DataKind::Resource)))
            .chain(events.map(|key| key.subject).map(of(DataKind::Event)))
            .chain(self.0.relations.all.iter().map(|set| set.values.ty()).map(of(DataKind::Relation)))
    }

    /// A type's stable name in this world, which may have [renamed](World::rename) it.
    pub fn name(self, ty: DataType) -> &'static str {
        self.0.names.of(ty.info)
    }

    /// One more than the highest slot that has been used.
    pub fn slots(self) -> u32 {
        self.0.entities.slots().len() as u32
    }

    /// The entity that is alive in a slot.
    #[inline]
    pub fn entity_in(self, slot: u32) -> Option<Entity> {
        self.0.entities.slots().get(slot as usize)?.is_alive().then(|| self.0.entity_in(slot))
    }

    /// One component of an entity.
    #[inline]
    pub fn component(self, entity: Entity, ty: DataType) -> Option<ValueRef<'w>> {
        let component = self.0.components.get(ty.info.id).filter(|_| ty.kind == DataKind::Component)?;
        self.0.cell(entity, self.0.locate(entity)?, component.id).map(|(column, row)| value(column, row))
    }

    /// All the components of an entity, in no set order.
    pub fn components(self, entity: Entity) -> impl Iterator<Item = (DataType, ValueRef<'w>)> + use<'w> {
        let values = self.0.locate(entity).into_iter().flat_map(move |_| self.0.values_of(entity));
        values.map(|(blob, row)| {
            (DataType { kind: DataKind::Component, info: blob.ty() }, ValueRef(blob.any_value(row)))
        })
    }

    /// An entity's parent.
    pub fn parent(self, entity: Entity) -> Option<Entity> {
        self.0.parent(entity)
    }

    /// A resource.
    pub fn resource(self, ty: DataType) -> Option<ValueRef<'w>> {
        let is_it = |column: &&Column| DataType { kind: DataKind::Resource, info: column.ty() } == ty;
        self.0
            .resources
            .columns
            .iter()
            .find(is_it)
            .filter(|column| column.len() > 0)
            .map(|column| value(column, 0))
    }

    /// What [`World::events`] gives.
    pub fn events(self, ty: DataType) -> impl Iterator<Item = ValueRef<'w>> + use<'w> {
        let channels = self.0.channels.iter().map(|(_, channel)| channel).filter(move |channel| {
            !channel.key.removals && DataType { kind: DataKind::Event, info: channel.key.subject } == ty
        });
        channels.flat_map(|channel| {
            (channel.row(channel.marks.window)..channel.log.len()).map(|row| value(&channel.log, row))
        })
    }

    fn relation(self, ty: DataType) -> Option<&'w RelationSet> {
        Some(
            &self.0.relations.all
                [self.0.relations.find(ty.info.id).filter(|_| ty.kind == DataKind::Relation)?],
        )
    }

    fn neighbours(
        self,
        relation: DataType,
        entity: Entity,
        side: Side,
    ) -> impl Iterator<Item = Entity> + use<'w> {
        let set = self.0.locate(entity).and(self.relation(relation));
        set.into_iter().flat_map(move |set| set.graph.neighbours(entity, side))
    }

    /// An entity's targets, in link order.
    pub fn targets(self, relation: DataType, source: Entity) -> impl Iterator<Item = Entity> + use<'w> {
        self.neighbours(relation, source, Side::Targets)
    }

    /// An entity's sources, in link order.
    pub fn sources(self, relation: DataType, target: Entity) -> impl Iterator<Item = Entity> + use<'w> {
        self.neighbours(relation, target, Side::Sources)
    }

    /// The value of an edge.
    pub fn edge(self, relation: DataType, source: Entity, target: Entity) -> Option<ValueRef<'w>> {
        let set = self.relation(relation)?;
        Some(value(&set.values, set.graph.find([source, target])?))
    }

    /// The tables and the sparse sets that take any memory.
    pub fn tables(self) -> impl Iterator<Item = Table<'w>> + use<'w> {
        let tables = self.0.tables.all.iter().map(|table| Table { rows: &table.rows, is_sparse: false });
        let sets = self.0.sets.iter().map(|set| Table { rows: &set.rows, is_sparse: true });
        tables.chain(sets).filter(|table| table.rows.capacity > 0)
    }
}

/// The entities that have one set of components, or those that have one sparse component.
#[derive(Clone, Copy)]
pub struct Table<'w> {
    rows: &'w Rows,
    is_sparse: bool,
}

impl<'w> Table<'w> {
    /// Its components, in no set order.
    pub fn types(self) -> impl Iterator<Item = DataType> + use<'w> {
        self.rows.columns.iter().map(|column| DataType { kind: DataKind::Component, info: column.ty() })
    }

    /// In query order.
    pub fn entities(self) -> &'w [Entity] {
        self.rows.entities()
    }

    /// Whether it is a sparse set.
    pub fn is_sparse(self) -> bool {
        self.is_sparse
    }

    /// The memory of its handles and values, with the room for more. What the values own is not counted.
    pub fn bytes(self) -> usize {
        self.rows.capacity * (size_of::<Entity>() + self.types().map(DataType::size).sum::<usize>())
    }
}

impl fmt::Debug for Contents<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Contents").finish_non_exhaustive()
    }
}

impl fmt::Debug for Table<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table")
            .field("types", &Vec::from_iter(self.types()))
            .field("len", &self.rows.len())
            .finish()
    }
}
