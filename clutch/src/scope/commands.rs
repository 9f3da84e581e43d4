//! The handle through which changes are queued.

use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;

use super::bounds::Bounds;
use super::change::Change;
use super::changes::{
    Despawn, DespawnAll, Insert, InsertAll, InsertResource, Link, Matches, Relate, Remove, RemoveAll,
    RemoveBundle, RemoveResource, SendEvent, Spawn, SpawnTemplate, TriggerEvent, Unlink, Unrelate,
};
use super::core::Core;
use super::queue::{Origin, Queue, Refused};
use crate::component::{Component, Event, Relation, Resource};
use crate::entity::Entity;
use crate::error::{CommandError, EntityAccessError};
use crate::query::QueryFilter;
use crate::store::{Bundle, CheckedBundle, Store, boxed_if_large};
use crate::template::Template;

/// What a queue handle may queue.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum QueuePermission {
    Anything,
    /// The handle belongs to a transient system or hook.
    TransientOnly,
    /// The handle's buffer is bound to another world, or to an earlier state of this one.
    Nothing,
}

/// Queues changes to one scope, to be applied later and in order.
///
/// Take it as a system parameter, whose commands are applied when the system returns, or get it
/// from [`Scope::queue`](crate::Scope::queue). A method whose target is dead or outside the scope
/// queues nothing and returns `false`; a reserved handle is taken. Each command checks again when
/// it is applied, and is skipped if its target has gone meanwhile.
///
/// ```
/// # use clutch::prelude::*;
/// # let mut world = World::new();
/// let entity = {
///     let scope = world.root_scope();
///     let commands = scope.queue();        // methods take &self
///     commands.spawn(bundle!["entity"])    // a handle at once, usable in other commands
/// };
/// assert!(!world.root_scope().contains(entity));
/// world.apply().unwrap();
/// assert!(world.root_scope().contains(entity));
/// ```
#[derive(Clone)]
pub struct Commands<'w> {
    pub(super) store: &'w Store,
    pub(super) queue: &'w RefCell<Queue<Core>>,
    pub(super) bounds: Bounds,
    pub(super) permission: QueuePermission,
}

impl<'w> Commands<'w> {
    #[inline]
    #[track_caller]
    pub(super) fn origin(&self) -> Origin {
        let transient = self.permission == QueuePermission::TransientOnly;
        Origin::new(self.bounds, Location::caller(), transient)
    }

    /// Whether this handle may queue a `C`. If not, an error is queued in its place.
    #[inline]
    #[track_caller]
    pub(super) fn permits<C: Change>(&self) -> bool {
        let refusal = match self.permission {
            QueuePermission::Anything if C::READS_TRANSIENT && !C::TRANSIENT => {
                CommandError::TransientFilter(C::name())
            }
            // In a mirror, the simulation's hooks and observers have had their effect in the world that it mirrors.
            QueuePermission::Anything => return C::TRANSIENT || !self.store.entities.is_mirror(),
            QueuePermission::TransientOnly if C::TRANSIENT => return true,
            QueuePermission::TransientOnly => CommandError::NotTransient(C::name()),
            QueuePermission::Nothing => CommandError::OtherWorld,
        };
        self.refuse(refusal);
        false
    }

    #[cold]
    #[track_caller]
    fn refuse(&self, refusal: CommandError) {
        self.queue.borrow_mut().push(Refused(refusal.into()), self.origin());
    }

    /// Queues `change` if the scope owns its targets and this handle permits it, and says if it did.
    ///
    /// A refused change is dropped while the queue is not borrowed, since its `Drop` may queue more.
    #[inline(always)]
    #[track_caller]
    pub(super) fn enqueue<C: Change>(&self, change: C) -> bool {
        let accepted = change.in_scope(self.store, self.bounds) && self.permits::<C>();
        if accepted {
            self.queue.borrow_mut().push(change, self.origin());
        }
        accepted
    }

    /// Queues a spawn, as a child of the scope's entity, and returns its handle at once.
    #[inline(always)]
    #[track_caller]
    pub fn spawn<B: Bundle>(&self, bundle: B) -> Entity {
        let () = CheckedBundle::<B>::VALID;
        if !self.permits::<Spawn<B>>() {
            return Entity::PLACEHOLDER;
        }
        let entity = self.store.entities.reserve();
        boxed_if_large!(bundle: B => self.queue.borrow_mut().push(Spawn::new(entity, bundle), self.origin()));
        entity
    }

    /// Queues a spawn for each bundle.
    #[track_caller]
    pub fn spawn_batch<B: Bundle>(&self, bundles: impl IntoIterator<Item = B>) -> Vec<Entity> {
        let () = CheckedBundle::<B>::VALID;
        let bundles = bundles.into_iter();
        let mut spawned = Vec::with_capacity(bundles.size_hint().0.min(1 << 16));
        for bundle in bundles {
            spawned.push(self.spawn(bundle));
        }
        spawned
    }

    /// Queues a spawn as the last child of `parent`, which is skipped if that has gone by then. If it is dead
    /// or outside the scope already, nothing is queued, and the handle is [`Entity::PLACEHOLDER`].
    #[inline]
    #[track_caller]
    pub fn spawn_child<B: Bundle>(&self, parent: Entity, bundle: B) -> Entity {
        let () = CheckedBundle::<B>::VALID;
        match self.scope(parent) {
            Ok(commands) => commands.spawn(bundle),
            Err(_) => Entity::PLACEHOLDER,
        }
    }

    /// Queues the spawn of a template, and returns the handle of its top at once.
    #[track_caller]
    pub fn spawn_template(&self, template: &Template) -> Entity {
        if !self.permits::<SpawnTemplate>() {
            return Entity::PLACEHOLDER;
        }
        let entity = self.store.entities.reserve();
        self.enqueue(SpawnTemplate { entity, template: template.clone() });
        entity
    }

    /// Queues the despawn of an entity and its subtree. The scope's own entity may be named.
    #[inline]
    #[track_caller]
    pub fn despawn(&self, entity: Entity) -> bool {
        self.enqueue(Despawn::new(entity))
    }

    /// Queues adding components to an entity, or replacing them.
    #[inline]
    #[track_caller]
    pub fn insert<B: Bundle>(&self, entity: Entity, bundle: B) -> bool {
        let () = CheckedBundle::<B>::VALID;
        boxed_if_large!(bundle: B => self.enqueue(Insert::<_> { entity, bundle }))
    }

    /// Queues removing a component, if the entity then has it.
    #[inline]
    #[track_caller]
    pub fn remove<C: Component>(&self, entity: Entity) -> bool {
        self.enqueue(Remove::<C>::new(entity))
    }

    /// Queues adding those of the components that the entity then lacks.
    #[inline]
    #[track_caller]
    pub fn insert_if_new<B: Bundle>(&self, entity: Entity, bundle: B) -> bool {
        let () = CheckedBundle::<B>::VALID;
        boxed_if_large!(bundle: B => self.enqueue(Insert::<_, true> { entity, bundle }))
    }

    /// Queues removing those components of a bundle that the entity then has.
    #[inline]
    #[track_caller]
    pub fn remove_bundle<B: Bundle>(&self, entity: Entity) -> bool {
        let () = CheckedBundle::<B>::VALID;
        self.enqueue(RemoveBundle::<B>(entity, PhantomData))
    }

    /// Queues [despawning](crate::World::despawn_all) all in the scope that then match, its own entity included.
    ///
    /// Here and in the next two, a filter that names a transient component fails, unless the change is to
    /// transient types.
    #[track_caller]
    pub fn despawn_all<F: QueryFilter + 'static>(&self) {
        self.enqueue(DespawnAll(Matches::<F>::new()));
    }

    /// Queues [inserting](crate::World::insert_all) into all in the scope that then match.
    #[track_caller]
    pub fn insert_all<F: QueryFilter + 'static, B: Bundle + Clone>(&self, bundle: B) {
        let () = CheckedBundle::<B>::VALID;
        self.enqueue(InsertAll(Matches::<F>::new(), bundle));
    }

    /// Queues [removing](crate::World::remove_all) from all in the scope that then match.
    #[track_caller]
    pub fn remove_all<F: QueryFilter + 'static, C: Component>(&self) {
        self.enqueue(RemoveAll(Matches::<F>::new(), PhantomData::<C>));
    }

    /// Queues making `child` the last child of `parent`. A cycle fails when it is applied.
    #[track_caller]
    pub fn link(&self, child: Entity, parent: Entity) -> bool {
        self.enqueue(Link::new(child, parent))
    }

    /// Queues moving `child` up to the scope's entity, or out of any tree in the root scope.
    #[track_caller]
    pub fn unlink(&self, child: Entity) -> bool {
        self.enqueue(Unlink::new(child))
    }

    /// Queues [relating](crate::World::relate) two entities. A cycle fails when it is applied.
    #[inline]
    #[track_caller]
    pub fn relate<R: Relation>(&self, source: Entity, value: R, target: Entity) -> bool {
        self.enqueue(Relate([source, target], value))
    }

    /// Queues removing an edge, if there then is one.
    #[inline]
    #[track_caller]
    pub fn unrelate<R: Relation>(&self, source: Entity, target: Entity) -> bool {
        self.enqueue(Unrelate::<R>([source, target], PhantomData))
    }

    /// Queues inserting a resource. Only the root scope owns resources.
    #[track_caller]
    pub fn insert_resource<R: Resource>(&self, resource: R) -> bool {
        self.enqueue(InsertResource(resource))
    }

    /// Queues removing a resource. Only the root scope owns resources.
    #[track_caller]
    pub fn remove_resource<R: Resource>(&self) -> bool {
        self.enqueue(RemoveResource::<R>(PhantomData))
    }

    /// Queues sending an event.
    #[inline]
    #[track_caller]
    pub fn send<E: Event>(&self, event: E) {
        self.enqueue(SendEvent(event));
    }

    /// Queues running the [observers](crate::World::add_observer) of an event.
    #[inline]
    #[track_caller]
    pub fn trigger<E: Event>(&self, event: E) {
        self.enqueue(TriggerEvent(event));
    }

    /// A queue for the subtree of `entity`, which may be a reserved handle. Its commands join the
    /// same order, and are skipped if `entity` dies or leaves this scope first.
    pub fn scope(&self, entity: Entity) -> Result<Commands<'w>, EntityAccessError> {
        self.bounds.admit(self.store, entity)?;
        Ok(Self { bounds: self.bounds.narrowed_to(entity), ..*self })
    }
}

impl fmt::Debug for Commands<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commands").field("scope", &self.bounds.entity).finish_non_exhaustive()
    }
}
