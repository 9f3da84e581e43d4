//! Finding the components and relatives of one entity, and the columns of one component.

use std::any::{TypeId, type_name};

use crate::access::Node;
use crate::component::Component;
use crate::entity::Entity;
use crate::error::EntityAccessError;
use crate::store::Store;
use crate::store::components::{Place, Plan};
use crate::store::ids::{BundleId, ComponentId};
use crate::store::lists::{Column, Rows};

impl Store {
    /// The column and row of a live entity's component.
    #[inline]
    pub(crate) fn cell(
        &self,
        entity: Entity,
        place: Place,
        component: ComponentId,
    ) -> Option<(&Column, usize)> {
        match self.components[component].set {
            Some(set) => Some((self.sets[set].column(), self.sets[set].row(entity)?)),
            None => Some((self.tables[place.table].column(component)?, place.row as usize)),
        }
    }

    #[inline]
    pub(crate) fn get<C: Component>(&self, entity: Entity, place: Place) -> Result<&C, EntityAccessError> {
        let found = || {
            if const { !C::INFO.erased().sparse } {
                return self.value_at(place);
            }
            let set = &self.sets[self.components.get(TypeId::of::<C>())?.set?];
            set.column().values().as_slice().get(set.row(entity)?)
        };
        found().ok_or(missing::<C>(entity))
    }

    #[inline]
    pub(crate) fn get_mut<C: Component>(
        &mut self,
        entity: Entity,
        place: Place,
    ) -> Result<&mut C, EntityAccessError> {
        let missing = missing::<C>(entity);
        let component = self.components.get(TypeId::of::<C>()).ok_or(missing)?;
        let (column, row) = if const { C::INFO.erased().sparse } {
            let set = &mut self.sets[component.set.ok_or(missing)?];
            let row = set.row(entity).ok_or(missing)?;
            (set.column_mut(), row)
        } else {
            let table = &mut self.tables[place.table];
            let column = table.column_index(component.id).ok_or(missing)?;
            (&mut table.rows.columns[column], place.row as usize)
        };
        column.get_mut(row, self.clock).ok_or(missing)
    }

    /// The components that spawning or inserting a bundle may add.
    pub(crate) fn added_by(&self, bundle: BundleId) -> impl Iterator<Item = ComponentId> {
        self.edges.added_by(bundle)
    }

    /// An entity that is not alive has no parent.
    pub(crate) fn parent(&self, entity: Entity) -> Option<Entity> {
        self.locate(entity)?;
        Some(self.entity_in(self.hierarchy.parent(entity.index())?))
    }

    /// An entity that is not alive has no children.
    pub(crate) fn children(&self, entity: Entity) -> impl Iterator<Item = Entity> + Clone {
        let children = self.locate(entity).map(|_| self.hierarchy.children(entity.index()));
        children.into_iter().flatten().map(|child| self.entity_in(child))
    }

    /// The parent of `entity`, then its parent, and so on.
    pub(crate) fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> + Clone {
        std::iter::successors(self.parent(entity), |&ancestor| self.parent(ancestor))
    }

    /// The subtree of `entity` without itself: depth first, parents before children.
    pub(crate) fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity> + Clone {
        let next = move |&slot: &u32| self.hierarchy.next_within(entity.index(), slot);
        let first = self.locate(entity).and_then(|_| next(&entity.index()));
        std::iter::successors(first, next).map(|slot| self.entity_in(slot))
    }

    /// The tables in query order, then the sparse sets. Empty ones are left out.
    pub(crate) fn all_rows(&self) -> impl Iterator<Item = &Rows> {
        let sets = self.sets.iter().map(|set| &set.rows);
        self.tables.listed_rows().chain(sets).filter(|rows| rows.len() > 0)
    }

    /// Each column that holds values of `component`, with their entities.
    pub(crate) fn columns_of(&self, component: ComponentId) -> impl Iterator<Item = (&[Entity], &Column)> {
        let set = self.components[component].set.map(|set| &self.sets[set]);
        let tables = self.tables.listing.tables_with(component).iter().filter_map(move |&id| {
            let table = &self.tables[id];
            Some((table.rows.entities(), table.column(component)?))
        });
        set.map(|set| (set.rows.entities(), set.column())).into_iter().chain(tables)
    }

    /// The address of an up-to-date plan for `node`, which holds while the store stays borrowed.
    ///
    /// # Panics
    /// If its items alias in a way that no const can see.
    #[track_caller]
    pub(crate) fn plan(&self, node: &'static Node) -> *const Plan {
        self.plans.get(node, &self.tables, &self.components)
    }
}

#[inline]
fn missing<C>(entity: Entity) -> EntityAccessError {
    EntityAccessError::MissingComponent { entity, component: type_name::<C>() }
}
