//! The handle through which changes are queued.

use std::any::type_name;
use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;

use super::bounds::Bounds;
use super::command::{
    Command, CommandErase, Despawn, Insert, Link, Refused, Remove, SendEvent, SetResource, Spawn, Unlink,
};
use super::queue::{Origin, Queue};
use crate::component::{Component, Event, Resource};
use crate::entity::Entity;
use crate::error::{CommandError, EntityAccessError};
use crate::store::{Bundle, CheckedBundle, Store};

/// What a queue handle may queue.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Licence {
    Anything,
    /// It belongs to a transient system or hook.
    TransientOnly,
    /// Its buffer is bound to another world, or to an earlier state of this one.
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
    pub(super) queue: &'w RefCell<Queue>,
    pub(super) bounds: Bounds,
    pub(super) licence: Licence,
}

impl<'w> Commands<'w> {
    #[inline(always)]
    #[track_caller]
    pub(super) fn origin(&self) -> Origin {
        Origin { bounds: self.bounds, location: Location::caller() }
    }

    /// Whether a command may be queued. If not, its refusal is queued in its place.
    #[inline(always)]
    #[track_caller]
    pub(super) fn permits(&self, transient: bool, what: &'static str) -> bool {
        let refusal = match self.licence {
            Licence::Anything => return true,
            Licence::TransientOnly if transient => return true,
            Licence::TransientOnly => CommandError::NotTransient(what),
            Licence::Nothing => CommandError::OtherWorld,
        };
        self.refuse(refusal);
        false
    }

    #[cold]
    #[track_caller]
    fn refuse(&self, refusal: CommandError) {
        self.queue.borrow_mut().push(Refused(refusal), Origin { bounds: Bounds::ROOT, ..self.origin() });
    }

    /// Queues `command` if it is `owned` and permitted. It is dropped outside the borrow if not.
    #[inline(always)]
    #[track_caller]
    fn offer(&self, owned: bool, transient: bool, what: &'static str, command: impl Command) -> bool {
        let taken = owned && self.permits(transient, what);
        if taken {
            self.queue.borrow_mut().push(command, self.origin());
        }
        taken
    }

    #[inline(always)]
    fn owns(&self, entity: Entity) -> bool {
        self.bounds.admit(self.store, entity).is_ok()
    }

    fn may_move(&self, entity: Entity) -> bool {
        self.bounds.entity != Some(entity) && self.owns(entity)
    }

    /// Queues a spawn, as a child of the scope's entity, and returns its handle at once.
    #[inline(always)]
    #[track_caller]
    pub fn spawn<B: Bundle>(&self, bundle: B) -> Entity {
        let () = CheckedBundle::<B>::VALID;
        if !self.permits(false, "spawn") {
            return Entity::DANGLING;
        }
        let entity = self.store.entities.reserve();
        self.queue.borrow_mut().push(Spawn::new(entity, bundle), self.origin());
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

    /// Queues the despawn of an entity and its subtree. The scope's own entity may be named.
    #[inline]
    #[track_caller]
    pub fn despawn(&self, entity: Entity) -> bool {
        self.offer(self.owns(entity), false, "despawn", Despawn::new(entity))
    }

    /// Queues adding components to an entity, or replacing them.
    #[inline(always)]
    #[track_caller]
    pub fn insert<B: Bundle>(&self, entity: Entity, bundle: B) -> bool {
        let () = CheckedBundle::<B>::VALID;
        self.offer(self.owns(entity), const { !B::NODE.traits().simulated }, "insert", Insert(entity, bundle))
    }

    /// Queues removing a component, if the entity then has it.
    #[inline(always)]
    #[track_caller]
    pub fn remove<C: Component>(&self, entity: Entity) -> bool {
        self.offer(self.owns(entity), C::INFO.erased().transient, "remove", Remove::<C>(entity, PhantomData))
    }

    /// Queues making `child` the last child of `parent`. A cycle fails when it is applied.
    #[track_caller]
    pub fn link(&self, child: Entity, parent: Entity) -> bool {
        self.offer(self.may_move(child) && self.owns(parent), false, "link", Link::new(child, parent))
    }

    /// Queues moving `child` up to the scope's entity, or out of any tree in the root scope.
    #[track_caller]
    pub fn unlink(&self, child: Entity) -> bool {
        self.offer(self.may_move(child), false, "unlink", Unlink::new(child))
    }

    /// Queues inserting a resource. Only the root scope owns resources.
    #[track_caller]
    pub fn insert_resource<R: Resource>(&self, resource: R) -> bool {
        self.offer(
            self.bounds.entity.is_none(),
            R::INFO.erased().transient,
            "insert_resource",
            SetResource(Some(resource)),
        )
    }

    /// Queues removing a resource. Only the root scope owns resources.
    #[track_caller]
    pub fn remove_resource<R: Resource>(&self) -> bool {
        self.offer(
            self.bounds.entity.is_none(),
            R::INFO.erased().transient,
            "remove_resource",
            SetResource::<R>(None),
        )
    }

    /// Queues sending an event.
    #[inline]
    #[track_caller]
    pub fn send<E: Event>(&self, event: E) {
        self.offer(true, E::INFO.erased().transient, "send", SendEvent(event));
    }

    /// Queues any command. It is checked only when it is applied.
    #[inline]
    #[track_caller]
    pub fn push<C: CommandErase>(&self, command: C) {
        self.offer(true, false, type_name::<C>(), command);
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
