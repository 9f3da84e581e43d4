//! The [`Change`] trait, through which each structural change is written once.
//!
//! `ScopeMut` applies a change at once, and `Commands` queues it. `World` forwards to the first of
//! those, and `WorkerCommands` to the second. The changes themselves are in `changes`.

use super::bounds::{Bounds, is_gone};
use super::core::Core;
use super::queue::Queued;
use crate::entity::Entity;
use crate::error::{EntityAccessError, Error};
use crate::store::Store;

/// One change to the structure of a world, with its arguments.
pub(super) trait Change: Sized + Send + 'static {
    /// What the caller gets back when the change is applied at once.
    type Output: Outcome;

    /// Whether it touches only transient types, so that a transient system or hook may queue it.
    const TRANSIENT: bool = false;

    /// Whether its outcome depends on transient components, so that it may be queued only if `TRANSIENT`.
    const READS_TRANSIENT: bool = false;

    /// Whether it is skipped, instead of failing, if it was queued in a scope that is not spawned yet.
    const NEVER_FAILS: bool = false;

    /// What error messages call it: the name of the method that queues it.
    fn name() -> &'static str;

    /// Whether the scope owns the targets at the time of queueing. If not, nothing is queued.
    fn in_scope(&self, store: &Store, bounds: Bounds) -> bool;

    /// Checks the targets against the scope, changes the store, and runs the hooks.
    fn apply(self, core: &mut Core, bounds: Bounds) -> Self::Output;

    /// Applies the change under the rules of the queue, which skip it if its target has gone.
    #[inline(always)]
    fn apply_queued(self, core: &mut Core, bounds: Bounds) -> Result<(), Error> {
        self.apply(core, bounds).report(core)
    }

    /// The reserved handle to release if the change is skipped or dropped.
    #[inline]
    fn reservation(&self) -> Option<Entity> {
        None
    }
}

/// The output of a change, which the queue has no caller to return to.
pub(super) trait Outcome: Sized {
    /// Drops the output, and returns the error if it counts as a failure of the queue.
    #[inline]
    fn report(self, _: &mut Core) -> Result<(), Error> {
        Ok(())
    }
}

impl Outcome for () {}
impl Outcome for bool {}
impl<T> Outcome for Option<T> {}

/// A target that has gone is counted as a skip. Any other refusal is a failure.
impl<T> Outcome for Result<T, EntityAccessError> {
    #[inline]
    fn report(self, core: &mut Core) -> Result<(), Error> {
        match self {
            Err(error) if is_gone(error) => core.skipped += 1,
            Err(error) => return Err(error.into()),
            Ok(_) => {}
        }
        Ok(())
    }
}

/// Every error is a failure.
impl Outcome for Result<(), Error> {
    #[inline]
    fn report(self, _: &mut Core) -> Result<(), Error> {
        self
    }
}

/// Any change can wait in a queue. Its scope may have gone meanwhile, so that is checked first.
impl<C: Change> Queued<Core> for C {
    #[inline(always)]
    fn execute(self, core: &mut Core, bounds: Bounds) -> Result<(), Error> {
        let Err(error) = bounds.check(&core.store, &mut core.last_nesting) else {
            return self.apply_queued(core, bounds);
        };
        if let Some(entity) = self.reservation() {
            core.store.entities.release(entity);
        }
        if !is_gone(error) && !C::NEVER_FAILS {
            return Err(error.into());
        }
        core.skipped += 1;
        Ok(())
    }

    #[inline]
    fn handle_to_release(&self) -> Option<Entity> {
        self.reservation()
    }
}
