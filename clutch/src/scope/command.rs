//! The public [`Command`] trait, and how a command joins a queue as a [`Change`].

use std::any::type_name;

use super::bounds::Bounds;
use super::change::Change;
use super::changes::{Despawn, Link, Spawn, Unlink};
use super::commands::Commands;
use super::core::Core;
use super::view_mut::ScopeMut;
use crate::entity::Entity;
use crate::error::{EntityAccessError, Error};
use crate::store::{Bundle, Store};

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

    /// Whether it is skipped, instead of failing, if it was queued in a scope that is not spawned yet.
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

impl Commands<'_> {
    /// Queues any command. It is checked only when it is applied.
    #[inline]
    #[track_caller]
    pub fn push<C: CommandErase>(&self, command: C) {
        self.enqueue(Pushed(command));
    }

    /// Queues a closure as a [`Command`].
    #[inline]
    #[track_caller]
    pub fn run<F: FnOnce(ScopeMut<'_>) -> Result<(), Error> + Send + 'static>(&self, command: F) {
        self.push(Closure(command));
    }
}

struct Closure<F>(F);

impl<F: FnOnce(ScopeMut<'_>) -> Result<(), Error> + Send + 'static> Command for Closure<F> {
    #[inline]
    fn apply(self, scope: ScopeMut<'_>) -> Result<(), Error> {
        self.0(scope)
    }
}

/// A command that was given to [`Commands::push`]. The queue cannot know what it will touch.
struct Pushed<C>(C);

impl<C: Command> Change for Pushed<C> {
    type Output = Result<(), Error>;
    const NEVER_FAILS: bool = C::NEVER_FAILS;

    fn name() -> &'static str {
        type_name::<C>()
    }

    #[inline]
    fn in_scope(&self, _: &Store, _: Bounds) -> bool {
        true
    }

    #[inline]
    fn apply(self, core: &mut Core, bounds: Bounds) -> Self::Output {
        self.0.apply(ScopeMut::for_command(core, bounds))
    }

    #[inline]
    fn reservation(&self) -> Option<Entity> {
        self.0.reservation()
    }
}

impl<B: Bundle> Command for Spawn<B> {
    #[inline]
    fn apply(self, scope: ScopeMut<'_>) -> Result<(), Error> {
        self.apply_queued(scope.core, scope.bounds)
    }

    #[inline]
    fn reservation(&self) -> Option<Entity> {
        Change::reservation(self)
    }
}

impl Command for Despawn {
    const NEVER_FAILS: bool = <Self as Change>::NEVER_FAILS;

    #[inline]
    fn apply(self, scope: ScopeMut<'_>) -> Result<(), Error> {
        if scope.bounds.entity == Some(self.0) && !scope.outermost {
            return Err(EntityAccessError::OwnsScope(self.0).into());
        }
        self.apply_queued(scope.core, scope.bounds)
    }
}

impl Command for Link {
    fn apply(self, scope: ScopeMut<'_>) -> Result<(), Error> {
        self.apply_queued(scope.core, scope.bounds)
    }
}

impl Command for Unlink {
    fn apply(self, scope: ScopeMut<'_>) -> Result<(), Error> {
        self.apply_queued(scope.core, scope.bounds)
    }
}
