//! Entities, components, queries, the hierarchy, scopes and hooks.

use super::World;
use crate::component::Component;
use crate::entity::Entity;
use crate::error::{ApplyError, EntityAccessError, Error};
use crate::query::{Query, QueryData, QueryFilter, ReadOnlyQueryData};
use crate::scope::{Applied, Moment, Scope, ScopeMut};
use crate::store::{Bundle, CheckedBundle};
use crate::template::Template;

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

    /// Spawns an entity as the last child of `parent`, which its hooks and observers already see.
    #[inline]
    #[track_caller]
    pub fn spawn_child<B: Bundle>(&mut self, parent: Entity, bundle: B) -> Result<Entity, EntityAccessError> {
        let () = CheckedBundle::<B>::VALID;
        self.root_scope_mut().spawn_child(parent, bundle)
    }

    /// Spawns a template with its children and what they require, and returns its top.
    ///
    /// Handles are issued depth first. Hooks and observers run in that order, once the whole tree is in place.
    #[track_caller]
    pub fn spawn_template(&mut self, template: &Template) -> Entity {
        self.root_scope_mut().spawn_template(template)
    }

    /// A copy of `entity` and its subtree, with the edges between them, and without their transient components.
    ///
    /// Handles that point into the subtree will point into each copy that is spawned, and others stay as they
    /// are. A component is cloned, unless serde shows such a handle in it, and then it is rebuilt through serde.
    /// So each must be `Clone` and `Serialize`, and one that is rebuilt `Deserialize` too.
    pub fn template_of(&self, entity: Entity) -> Result<Template, Error> {
        self.root_scope().template_of(entity)
    }

    /// Despawns an entity and its subtree, children first, and then their sources in `cascade` relations.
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

    /// Adds those of the components that the entity lacks. The others are dropped, and count as no write.
    #[inline]
    #[track_caller]
    pub fn insert_if_new<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), EntityAccessError> {
        let () = CheckedBundle::<B>::VALID;
        self.root_scope_mut().insert_if_new(entity, bundle)
    }

    /// Removes and drops those components of a bundle that the entity has. What they require stays.
    #[track_caller]
    pub fn remove_bundle<B: Bundle>(&mut self, entity: Entity) -> Result<(), EntityAccessError> {
        let () = CheckedBundle::<B>::VALID;
        self.root_scope_mut().remove_bundle::<B>(entity)
    }

    /// Despawns all that match a filter of `With`, `Without` and `Or`, with their subtrees.
    ///
    /// The outcome is that of despawning each in query order. Whole tables are changed at once, unless the
    /// filter names a sparse component, a hook or an observer would hear of it, or a match has links or edges.
    ///
    /// ```
    /// # use clutch::prelude::*;
    /// # #[derive(Component)] struct Enemy;
    /// # #[derive(Component, Clone)] struct Frozen;
    /// let mut world = World::new();
    /// world.spawn_batch([Enemy, Enemy]);
    /// world.insert_all::<With<Enemy>, _>(Frozen);
    /// world.remove_all::<With<Frozen>, Enemy>();
    /// world.despawn_all::<Without<Enemy>>();
    /// assert!(world.is_empty());
    /// ```
    pub fn despawn_all<F: QueryFilter + 'static>(&mut self) {
        self.root_scope_mut().despawn_all::<F>();
    }

    /// Inserts a clone of `bundle` into all that match, as [`despawn_all`](Self::despawn_all) despawns them. A
    /// bundle that is sparse or requires others is inserted one by one.
    #[track_caller]
    pub fn insert_all<F: QueryFilter + 'static, B: Bundle + Clone>(&mut self, bundle: B) {
        let () = CheckedBundle::<B>::VALID;
        self.root_scope_mut().insert_all::<F, B>(bundle);
    }

    /// Removes the `C` of all that match, as [`despawn_all`](Self::despawn_all) despawns them.
    pub fn remove_all<F: QueryFilter + 'static, C: Component>(&mut self) {
        self.root_scope_mut().remove_all::<F, C>();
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

    /// The parent of `entity`, then its parent, and so on.
    pub fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> + Clone {
        self.root_scope().ancestors(entity)
    }

    /// The subtree of `entity` without itself: depth first, parents before children, in link order.
    pub fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity> + Clone {
        self.root_scope().descendants(entity)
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
