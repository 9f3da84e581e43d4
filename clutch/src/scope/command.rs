//! The [`Command`] trait, and the commands that are built in.

use std::marker::PhantomData;

use super::bounds::is_gone;
use super::queue::AwaitingHandle;
use super::view_mut::ScopeMut;
use crate::component::{Component, Event, Resource};
use crate::entity::Entity;
use crate::error::{CommandError, EntityAccessError, Error};
use crate::store::{Bundle, CheckedBundle};

/// A change that waits in a queue. Implement it for changes of your own, and queue them with
/// [`Commands::push`](crate::Commands::push).
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// struct Heal(Entity);
///
/// impl Command for Heal {
///     fn apply(self, mut scope: ScopeMut<'_>) -> Result<(), clutch::Error> {
///         scope.get_mut::<Health>(self.0)?.0 = 100;
///         Ok(())
///     }
/// }
/// ```
pub trait Command: Sized + Send + 'static {
    /// Makes the change, within the scope that it was queued from. An error is reported with the
    /// line that queued it, and the rest of the queue still runs.
    fn apply(self, scope: ScopeMut<'_>) -> Result<(), Error>;

    /// It is skipped where another command would fail because its scope is not spawned yet.
    #[doc(hidden)]
    const NEVER_FAILS: bool = false;

    /// The handle to release if this is dropped unapplied.
    #[doc(hidden)]
    #[inline]
    fn reservation(&self) -> Option<Entity> {
        None
    }
}

/// Anything that can be moved into a queue's storage, with no allocation of its own: every
/// [`Command`]. It is sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a command", note = "implement `Command` for it")]
pub trait CommandErase: Command {}

#[diagnostic::do_not_recommend]
impl<C: Command> CommandErase for C {}

impl ScopeMut<'_> {
    /// Counts a command as skipped if its target has gone; any other refusal is a failure.
    #[inline(always)]
    fn settle<T>(self, outcome: Result<T, EntityAccessError>) -> Result<(), Error> {
        match outcome {
            Err(error) if is_gone(error) => self.core.skipped += 1,
            Err(error) => return Err(error.into()),
            Ok(_) => {}
        }
        Ok(())
    }
}

/// Spawns a bundle on a reserved handle, as a child of the scope's entity.
#[derive(Debug)]
pub struct Spawn<B> {
    entity: Entity,
    bundle: B,
}

impl<B: Bundle> Spawn<B> {
    /// The command fails, when it is applied, if `reserved` is not a reserved handle.
    #[inline]
    pub fn new(reserved: Entity, bundle: B) -> Self {
        let () = CheckedBundle::<B>::VALID;
        Self { entity: reserved, bundle }
    }
}

impl<B: Bundle> Command for Spawn<B> {
    #[inline(always)]
    fn apply(self, scope: ScopeMut<'_>) -> Result<(), Error> {
        let spawned = scope.core.store.spawn_reserved(self.entity, self.bundle);
        spawned.map_err(|_| CommandError::NotReserved(self.entity))?;
        scope.core.welcome(scope.bounds, self.entity);
        Ok(())
    }

    #[inline]
    fn reservation(&self) -> Option<Entity> {
        Some(self.entity)
    }
}

impl<B: Bundle> Command for AwaitingHandle<B> {
    #[inline]
    fn apply(self, scope: ScopeMut<'_>) -> Result<(), Error> {
        // It lacks one only if the loop that queued it panicked, and the caller went on.
        let entity = self.entity.unwrap_or_else(|| scope.reserve_entity());
        Spawn::new(entity, self.bundle).apply(scope)
    }

    fn reservation(&self) -> Option<Entity> {
        self.entity
    }
}

/// Despawns an entity and its subtree. In a queue it never fails: it skips what is not there.
#[derive(Clone, Copy, Debug)]
pub struct Despawn(Entity);

impl Despawn {
    /// The entity is checked only when the command is applied.
    #[inline]
    pub fn new(entity: Entity) -> Self {
        Self(entity)
    }
}

impl Command for Despawn {
    const NEVER_FAILS: bool = true;

    #[inline]
    fn apply(self, scope: ScopeMut<'_>) -> Result<(), Error> {
        if scope.bounds.entity == Some(self.0) && !scope.outermost {
            return Err(EntityAccessError::OwnsScope(self.0).into());
        }
        match scope.bounds.find(&scope.core.store, self.0) {
            Ok(place) => scope.core.despawn(self.0, place),
            Err(_) => scope.core.skipped += 1,
        }
        Ok(())
    }
}

/// Makes an entity the last child of another.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    child: Entity,
    parent: Entity,
}

impl Link {
    /// The entities are checked only when the command is applied.
    pub fn new(child: Entity, parent: Entity) -> Self {
        Self { child, parent }
    }
}

impl Command for Link {
    fn apply(self, mut scope: ScopeMut<'_>) -> Result<(), Error> {
        // A parent that has gone makes this a skip, whatever else is wrong.
        let outcome = scope
            .bounds
            .admit(&scope.core.store, self.parent)
            .and_then(|()| scope.link(self.child, self.parent));
        scope.settle(outcome)
    }
}

/// Moves an entity up to the top of the scope.
#[derive(Clone, Copy, Debug)]
pub struct Unlink(Entity);

impl Unlink {
    /// The entity is checked only when the command is applied.
    pub fn new(child: Entity) -> Self {
        Self(child)
    }
}

impl Command for Unlink {
    fn apply(self, mut scope: ScopeMut<'_>) -> Result<(), Error> {
        let outcome = scope.unlink(self.0);
        scope.settle(outcome)
    }
}

pub(super) struct Insert<B>(pub(super) Entity, pub(super) B);

impl<B: Bundle> Command for Insert<B> {
    #[inline(always)]
    fn apply(self, mut scope: ScopeMut<'_>) -> Result<(), Error> {
        let outcome = scope.insert(self.0, self.1);
        scope.settle(outcome)
    }
}

pub(super) struct Remove<C>(pub(super) Entity, pub(super) PhantomData<C>);

impl<C: Component> Command for Remove<C> {
    #[inline(always)]
    fn apply(self, mut scope: ScopeMut<'_>) -> Result<(), Error> {
        let outcome = scope.remove::<C>(self.0);
        scope.settle(outcome)
    }
}

/// Inserts the resource, or removes it if there is none.
pub(super) struct SetResource<R>(pub(super) Option<R>);

impl<R: Resource> Command for SetResource<R> {
    fn apply(self, scope: ScopeMut<'_>) -> Result<(), Error> {
        match self.0 {
            Some(resource) => scope.core.store.resources.insert(resource),
            None => drop(scope.core.store.resources.remove::<R>()),
        }
        Ok(())
    }
}

pub(super) struct SendEvent<E>(pub(super) E);

impl<E: Event> Command for SendEvent<E> {
    #[inline]
    fn apply(self, mut scope: ScopeMut<'_>) -> Result<(), Error> {
        scope.send(self.0);
        Ok(())
    }
}

/// Takes the place of a command that its queue must not hold, so that the refusal is reported.
pub(super) struct Refused(pub(super) CommandError);

impl Command for Refused {
    fn apply(self, _: ScopeMut<'_>) -> Result<(), Error> {
        Err(self.0.into())
    }
}
