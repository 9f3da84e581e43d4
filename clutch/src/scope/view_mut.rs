//! The view through which a scope is changed at once.

use std::fmt;
use std::marker::PhantomData;

use super::bounds::Bounds;
use super::change::Change;
use super::changes::{
    Despawn, DespawnAll, Insert, InsertAll, InsertResource, Link, Matches, Relate, Remove, RemoveAll,
    RemoveBundle, RemoveResource, SendEvent, TriggerEvent, Unlink, Unrelate,
};
use super::commands::{Commands, QueuePermission};
use super::core::Core;
use super::view::Scope;
use crate::component::{Component, Event, Indexed, Relation, Resource};
use crate::entity::Entity;
use crate::error::{EntityAccessError, Error, RelationError};
use crate::query::{Lookup, Query, QueryData, QueryFilter, ReadOnlyQueryData, Relations, RelationsMut};
use crate::store::{Bundle, CheckedBundle, boxed_if_large};
use crate::template::Template;

/// Exclusive access to one entity and its subtree, or to the whole world.
///
/// Its methods are those of [`World`](crate::World), confined to the scope. It cannot despawn or
/// move its own entity, and only the root scope can change resources. A [`Command`](crate::Command)
/// is given one, and a system may take one as its only parameter.
///
/// ```
/// # use clutch::prelude::*;
/// #[system]
/// fn furnish(mut world: ScopeMut) -> Result<(), clutch::Error> {
///     let room = world.spawn("room");
///     let chair = world.scope_mut(room)?.spawn("chair");
///     assert_eq!(world.parent(chair), Some(room));
///     Ok(())
/// }
/// World::new().run_system(furnish)?;
/// # Ok::<(), clutch::Error>(())
/// ```
pub struct ScopeMut<'w> {
    pub(super) core: &'w mut Core,
    /// The scope's entity stays alive for as long as this view exists.
    pub(super) bounds: Bounds,
    /// Whether no other view of this scope outlives this one. Only then may a `Despawn` command, which
    /// consumes the view, despawn the scope's own entity.
    pub(super) outermost: bool,
}

impl<'w> ScopeMut<'w> {
    #[inline]
    pub(crate) fn root(core: &'w mut Core) -> Self {
        Self { core, bounds: Bounds::ROOT, outermost: false }
    }

    #[inline]
    pub(super) fn for_command(core: &'w mut Core, bounds: Bounds) -> Self {
        Self { core, bounds, outermost: true }
    }

    /// The read-only view of the same scope.
    #[inline]
    pub fn as_scope(&self) -> Scope<'_> {
        Scope { core: self.core, bounds: self.bounds, permission: QueuePermission::Anything }
    }

    /// A shorter-lived copy, to hand to something that consumes a scope.
    #[inline]
    pub fn reborrow(&mut self) -> ScopeMut<'_> {
        ScopeMut { core: self.core, bounds: self.bounds, outermost: false }
    }

    /// The narrower scope of `entity`.
    pub fn scope_mut(&mut self, entity: Entity) -> Result<ScopeMut<'_>, EntityAccessError> {
        self.reborrow().into_scope(entity)
    }

    pub(crate) fn into_scope(self, entity: Entity) -> Result<Self, EntityAccessError> {
        self.bounds.find(&self.core.store, entity)?;
        Ok(Self { bounds: self.bounds.narrowed_to(entity), ..self })
    }

    /// Spawns an entity, as the last child of the scope's entity.
    #[inline(always)]
    #[track_caller]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        let () = CheckedBundle::<B>::VALID;
        boxed_if_large!(bundle: B => self.core.spawn(self.bounds, bundle))
    }

    /// Spawns an entity for each bundle.
    #[track_caller]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> Vec<Entity> {
        let () = CheckedBundle::<B>::VALID;
        self.core.spawn_batch(self.bounds, bundles.into_iter())
    }

    /// Spawns an entity as the last child of `parent`.
    #[inline]
    #[track_caller]
    pub fn spawn_child<B: Bundle>(&mut self, parent: Entity, bundle: B) -> Result<Entity, EntityAccessError> {
        let () = CheckedBundle::<B>::VALID;
        Ok(self.scope_mut(parent)?.spawn(bundle))
    }

    /// Spawns a template, as the last child of the scope's entity, and returns its top.
    #[track_caller]
    pub fn spawn_template(&mut self, template: &Template) -> Entity {
        self.core.spawn_template(self.bounds, template, None)
    }

    /// Despawns an entity and its subtree, children first.
    #[inline]
    pub fn despawn(&mut self, entity: Entity) -> Result<(), EntityAccessError> {
        Despawn::new(entity).apply(self.core, self.bounds)
    }

    /// Reserves a handle for a [`Spawn`](crate::Spawn) command.
    #[must_use = "the handle stays reserved until it is spawned or released"]
    pub fn reserve_entity(&self) -> Entity {
        self.core.store.entities.reserve()
    }

    /// Gives up a reserved handle for good. Returns whether it was one.
    pub fn release(&mut self, reserved: Entity) -> bool {
        self.core.store.entities.release(reserved)
    }

    /// Adds components to an entity, or replaces them.
    #[inline(always)]
    #[track_caller]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), EntityAccessError> {
        let () = CheckedBundle::<B>::VALID;
        boxed_if_large!(bundle: B => Insert::<_> { entity, bundle }.apply(self.core, self.bounds))
    }

    /// Removes a component, and returns it if the entity had one.
    #[inline(always)]
    pub fn remove<C: Component>(&mut self, entity: Entity) -> Result<Option<C>, EntityAccessError> {
        Remove::new(entity).apply(self.core, self.bounds)
    }

    /// Adds those of the components that the entity lacks, and drops the others.
    #[inline]
    #[track_caller]
    pub fn insert_if_new<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), EntityAccessError> {
        let () = CheckedBundle::<B>::VALID;
        boxed_if_large!(bundle: B => Insert::<_, true> { entity, bundle }.apply(self.core, self.bounds))
    }

    /// Removes and drops those components of a bundle that the entity has.
    #[track_caller]
    pub fn remove_bundle<B: Bundle>(&mut self, entity: Entity) -> Result<(), EntityAccessError> {
        let () = CheckedBundle::<B>::VALID;
        RemoveBundle::<B>(entity, PhantomData).apply(self.core, self.bounds)
    }

    /// [Despawns](crate::World::despawn_all) all in the scope that match, but for its own entity.
    pub fn despawn_all<F: QueryFilter + 'static>(&mut self) {
        DespawnAll(Matches::<F>::new()).apply(self.core, self.bounds);
    }

    /// [Inserts](crate::World::insert_all) into all in the scope that match.
    #[track_caller]
    pub fn insert_all<F: QueryFilter + 'static, B: Bundle + Clone>(&mut self, bundle: B) {
        let () = CheckedBundle::<B>::VALID;
        InsertAll(Matches::<F>::new(), bundle).apply(self.core, self.bounds);
    }

    /// [Removes](crate::World::remove_all) from all in the scope that match.
    pub fn remove_all<F: QueryFilter + 'static, C: Component>(&mut self) {
        RemoveAll(Matches::<F>::new(), PhantomData::<C>).apply(self.core, self.bounds);
    }

    /// One component of one entity. This counts as a write.
    #[inline]
    pub fn get_mut<C: Component>(&mut self, entity: Entity) -> Result<&mut C, EntityAccessError> {
        self.reborrow().into_component(entity)
    }

    #[inline]
    pub(crate) fn into_component<C: Component>(self, entity: Entity) -> Result<&'w mut C, EntityAccessError> {
        let place = self.bounds.find(&self.core.store, entity)?;
        self.core.store.get_mut(entity, place)
    }

    /// A query over the scope.
    #[inline]
    #[track_caller]
    pub fn query_mut<D: QueryData>(&mut self) -> Query<'_, D> {
        let () = Query::<D>::VALID;
        Query::exclusive(&mut self.core.store, self.bounds.entity)
    }

    /// Makes `child` the last child of `parent`.
    #[inline]
    pub fn link(&mut self, child: Entity, parent: Entity) -> Result<(), EntityAccessError> {
        Link::new(child, parent).apply(self.core, self.bounds)
    }

    /// Moves `child` up to the scope's entity, or out of any tree in the root scope.
    pub fn unlink(&mut self, child: Entity) -> Result<(), EntityAccessError> {
        Unlink::new(child).apply(self.core, self.bounds)
    }

    /// [Relates](crate::World::relate) two entities of the scope.
    #[inline]
    pub fn relate<R: Relation>(
        &mut self,
        source: Entity,
        value: R,
        target: Entity,
    ) -> Result<(), RelationError> {
        Relate([source, target], value).apply(self.core, self.bounds)
    }

    /// Removes an edge between two entities of the scope, and returns its value if there was one.
    #[inline]
    pub fn unrelate<R: Relation>(
        &mut self,
        source: Entity,
        target: Entity,
    ) -> Result<Option<R>, RelationError> {
        Unrelate([source, target], PhantomData).apply(self.core, self.bounds)
    }

    /// The edges of the relation `R` that have both ends in this scope, with values that can be changed.
    #[inline]
    pub fn relations_mut<R: Relation>(&mut self) -> RelationsMut<'_, R> {
        RelationsMut::exclusive(&mut self.core.store, self.bounds.entity)
    }

    /// Finds the entities of this scope by the value of a component.
    pub fn lookup<C: Indexed>(&mut self) -> Lookup<'_, C> {
        Lookup::refreshed(&mut self.core.store, self.bounds.entity)
    }

    /// Inserts a resource, or replaces it. Outside the root scope it drops the value, changes
    /// nothing and returns `false`.
    pub fn insert_resource<R: Resource>(&mut self, resource: R) -> bool {
        InsertResource(resource).apply(self.core, self.bounds)
    }

    /// Removes a resource. Outside the root scope it changes nothing and returns `None`.
    pub fn remove_resource<R: Resource>(&mut self) -> Option<R> {
        RemoveResource(PhantomData).apply(self.core, self.bounds)
    }

    /// A resource, to be changed. Only the root scope may.
    pub fn resource_mut<R: Resource>(&mut self) -> Result<&mut R, Error> {
        match self.bounds.entity {
            None => self.core.store.resources.get_mut(self.core.store.clock),
            Some(scope) => {
                Err(EntityAccessError::RootOnly { scope, resource: std::any::type_name::<R>() }.into())
            }
        }
    }

    /// Sends an event.
    #[inline]
    pub fn send<E: Event>(&mut self, event: E) {
        SendEvent(event).apply(self.core, self.bounds);
    }

    /// Runs the [observers](crate::World::add_observer) of an event at once. They act from the root scope.
    #[inline]
    pub fn trigger<E: Event>(&mut self, event: E) {
        TriggerEvent(event).apply(self.core, self.bounds);
    }
}

impl ScopeMut<'_> {
    forward! {
        to Scope, |this| this.as_scope();
        entity() -> Option<Entity>;
        contains(entity: Entity) -> bool;
        len() -> usize;
        is_empty() -> bool;
        get<C: Component>(entity: Entity) -> Result<&C, EntityAccessError>;
        query<D: ReadOnlyQueryData>() -> Query<'_, D>;
        resource<R: Resource>() -> Result<&R, Error>;
        events<E: Event>() -> std::slice::Iter<'_, E>;
        parent(entity: Entity) -> Option<Entity>;
        children(entity: Entity) -> impl Iterator<Item = Entity> + Clone;
        ancestors(entity: Entity) -> impl Iterator<Item = Entity> + Clone;
        descendants(entity: Entity) -> impl Iterator<Item = Entity> + Clone;
        relations<R: Relation>() -> Relations<'_, R>;
        template_of(entity: Entity) -> Result<Template, Error>;
        scope(entity: Entity) -> Result<Scope<'_>, EntityAccessError>;
        queue() -> Commands<'_>;
    }
}

impl fmt::Debug for ScopeMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ScopeMut").field(&self.bounds.entity).finish()
    }
}
