//! Entities, components, queries, the hierarchy, scopes and hooks.

use super::World;
use crate::component::Component;
use crate::entity::Entity;
use crate::error::{ApplyError, EntityAccessError};
use crate::query::{Query, QueryData, ReadOnlyQueryData};
use crate::scope::{Applied, Moment, Scope, ScopeMut};
use crate::store::{Bundle, CheckedBundle};

/// # Entities and components
impl World {
    /// Spawns an entity with the components of `bundle`. Slots are reused last freed first.
    ///
    /// # Panics
    /// If the bundle holds one instance of a generic type twice, before any change. Any other
    /// repeated type fails the build.
    #[inline]
    #[track_caller]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        let () = CheckedBundle::<B>::VALID;
        self.root_scope_mut().spawn(bundle)
    }

    /// Spawns an entity for each bundle. It is faster than a loop of [`spawn`](Self::spawn), with
    /// the same outcome.
    #[track_caller]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> Vec<Entity> {
        let () = CheckedBundle::<B>::VALID;
        self.root_scope_mut().spawn_batch(bundles)
    }

    /// Despawns an entity and its subtree, children first.
    #[inline]
    pub fn despawn(&mut self, entity: Entity) -> Result<(), EntityAccessError> {
        self.root_scope_mut().despawn(entity)
    }

    /// Whether `entity` is alive.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.root_scope().contains(entity)
    }

    /// The number of live entities.
    pub fn len(&self) -> usize {
        self.root_scope().len()
    }

    /// Whether no entity is alive.
    pub fn is_empty(&self) -> bool {
        self.root_scope().is_empty()
    }

    /// Reserves a handle, for a [`Spawn`](crate::Spawn) command to bring to life.
    #[must_use = "the handle stays reserved until it is spawned or released"]
    pub fn reserve_entity(&self) -> Entity {
        self.core.store.entities.reserve()
    }

    /// Gives up a reserved handle for good. Returns whether it was one.
    pub fn release(&mut self, reserved: Entity) -> bool {
        self.root_scope_mut().release(reserved)
    }

    /// Adds components to an entity, or replaces them.
    ///
    /// # Panics
    /// As [`spawn`](Self::spawn) does.
    #[inline]
    #[track_caller]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), EntityAccessError> {
        let () = CheckedBundle::<B>::VALID;
        self.root_scope_mut().insert(entity, bundle)
    }

    /// Removes a component, and returns it if the entity had one.
    #[inline]
    pub fn remove<C: Component>(&mut self, entity: Entity) -> Result<Option<C>, EntityAccessError> {
        self.root_scope_mut().remove(entity)
    }

    /// One component of one entity.
    #[inline]
    pub fn get<C: Component>(&self, entity: Entity) -> Result<&C, EntityAccessError> {
        self.root_scope().get(entity)
    }

    /// One component of one entity, to be changed. This counts as a write.
    #[inline]
    pub fn get_mut<C: Component>(&mut self, entity: Entity) -> Result<&mut C, EntityAccessError> {
        self.root_scope_mut().into_component(entity)
    }

    /// A query whose items only read. [`Query::filtered`] narrows it.
    #[inline]
    #[track_caller]
    pub fn query<D: ReadOnlyQueryData>(&self) -> Query<'_, D> {
        self.root_scope().query()
    }

    /// A query whose items may write.
    ///
    /// # Panics
    /// If its items alias in one instance of a generic type. Any other aliasing fails the build.
    #[inline]
    #[track_caller]
    pub fn query_mut<D: QueryData>(&mut self) -> Query<'_, D> {
        let () = Query::<D>::VALID;
        Query::exclusive(&mut self.core.store, None)
    }
}

/// # Hierarchy, scopes and hooks
impl World {
    /// Makes `child` the last child of `parent`, wherever it was before. A cycle is refused.
    #[inline]
    pub fn link(&mut self, child: Entity, parent: Entity) -> Result<(), EntityAccessError> {
        self.root_scope_mut().link(child, parent)
    }

    /// Takes `child`, with its subtree, from its parent, if it has one.
    pub fn unlink(&mut self, child: Entity) -> Result<(), EntityAccessError> {
        self.root_scope_mut().unlink(child)
    }

    /// The parent of `entity`.
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.root_scope().parent(entity)
    }

    /// The children of `entity`, in link order.
    pub fn children(&self, entity: Entity) -> impl Iterator<Item = Entity> + Clone {
        self.root_scope().children(entity)
    }

    /// The read-only view of the whole world.
    #[inline]
    pub fn root_scope(&self) -> Scope<'_> {
        Scope::root(&self.core, false)
    }

    /// The read-only view of `entity` and its subtree.
    pub fn scope(&self, entity: Entity) -> Result<Scope<'_>, EntityAccessError> {
        self.root_scope().scope(entity)
    }

    /// The mutable view of the whole world.
    #[inline]
    pub fn root_scope_mut(&mut self) -> ScopeMut<'_> {
        ScopeMut::root(&mut self.core)
    }

    /// The mutable view of `entity` and its subtree.
    pub fn scope_mut(&mut self, entity: Entity) -> Result<ScopeMut<'_>, EntityAccessError> {
        self.root_scope_mut().into_scope(entity)
    }

    /// Runs the whole queue in order, with what its commands and hooks add meanwhile. A command that
    /// fails changes nothing, and does not stop the others.
    ///
    /// A cascade of commands that queue commands is cut off with an error after 1,024 rounds, or
    /// once it would pass 2<sup>20</sup> commands plus 16 for each entity and each first command.
    pub fn apply(&mut self) -> Result<Applied, ApplyError> {
        self.core.apply()
    }

    /// Calls `hook` whenever an entity gains a `C`, once its whole bundle is in place.
    ///
    /// Hooks stack, and run by the stable name of their type, then as added. What they queue joins
    /// the back of the queue. Those of a transient component may queue only transient changes.
    ///
    /// ```
    /// # use clutch::prelude::*;
    /// # #[derive(Component)] struct Ship;
    /// # #[derive(Component)] struct Turret;
    /// let mut world = World::new();
    /// world.on_add::<Ship>(|scope, ship| {
    ///     let commands = scope.queue();
    ///     commands.link(commands.spawn(Turret), ship);
    /// });
    /// let ship = world.spawn(Ship);
    /// world.apply()?;
    /// assert_eq!(world.children(ship).count(), 1);
    /// # Ok::<(), clutch::Error>(())
    /// ```
    pub fn on_add<C: Component>(&mut self, hook: impl Fn(Scope<'_>, Entity) + Send + 'static) {
        self.core.add_hook::<C>(Moment::Added, hook);
    }

    /// Calls `hook` just before an entity loses a `C`, by removal or despawn. Otherwise it is like
    /// [`on_add`](Self::on_add).
    pub fn on_remove<C: Component>(&mut self, hook: impl Fn(Scope<'_>, Entity) + Send + 'static) {
        self.core.add_hook::<C>(Moment::Removing, hook);
    }
}
