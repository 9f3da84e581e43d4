//! A store together with its queue, its hooks and its observers.

use std::any::TypeId;
use std::cell::RefCell;
use std::collections::VecDeque;

use super::bounds::Nesting;
use super::hooks::Hooks;
use super::observers::Observers;
use super::queue::{Origin, Queue, Target};
use super::tracer::{Actor, Tracer};
use super::watched::Watched;
use crate::entity::Entity;
use crate::store::{ComponentId, Store};

/// Everything in a world except its schedules. Scopes are views of it, and changes are applied to it.
pub(crate) struct Core {
    pub(crate) store: Store,
    pub(super) queue: RefCell<Queue<Core>>,
    /// An empty queue that keeps the memory of the last round of commands, for the next round to reuse.
    pub(super) spare_queue: Queue<Core>,
    /// How many commands the current `apply` has skipped.
    pub(super) skipped: usize,
    pub(super) last_nesting: Option<Nesting>,
    pub(super) hooks: Hooks<Core>,
    /// None before the first is added, and while some run: an observer borrows the whole core.
    pub(super) observers: Option<Box<Observers<Core>>>,
    /// The components whose spawns and inserts a hook or an observer hears of.
    pub(super) gains: Watched,
    /// Those whose removals and despawns one hears of.
    pub(super) losses: Watched,
    /// The watched components that the entity had before the current insert, which are not new to it.
    pub(super) held: Vec<ComponentId>,
    /// An empty list that keeps the memory of the last cascade of despawns.
    pub(super) spare_doomed: VecDeque<Entity>,
    /// There is one only during a tick that is traced.
    pub(crate) tracer: Option<Box<Tracer>>,
}

impl Core {
    pub(crate) fn new() -> Self {
        Self {
            store: Store::new(),
            queue: RefCell::default(),
            spare_queue: Queue::default(),
            skipped: 0,
            last_nesting: None,
            hooks: Hooks::default(),
            observers: None,
            gains: Watched::default(),
            losses: Watched::default(),
            held: Vec::new(),
            spare_doomed: VecDeque::new(),
            tracer: None,
        }
    }

    #[inline]
    pub(crate) fn has_waiting(&mut self) -> bool {
        !self.queue.get_mut().is_empty()
    }

    /// Drops the waiting commands, and releases the handles of their spawns.
    pub(crate) fn discard_waiting(&mut self) {
        self.queue.get_mut().discard(Some(&mut self.store.entities));
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.store.shrink_to_fit();
        (self.spare_queue, self.spare_doomed) = Default::default();
        if !self.has_waiting() {
            self.queue.take();
        }
    }

    /// Gives a type another stable name, which tables and hooks are ordered by.
    pub(crate) fn rename(&mut self, ty: TypeId, type_name: &'static str, name: &'static str) {
        self.store.rename(ty, type_name, name);
        self.hooks.sort(&self.store);
    }

    /// Runs `work`, and drops the waiting commands if it panics. They may be only half of a
    /// change, so they must not run later. They would also make the `restore` fail that is needed to
    /// repair the world.
    #[inline]
    pub(crate) fn guarded<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        struct Guard<'a>(&'a mut Core);

        impl Drop for Guard<'_> {
            fn drop(&mut self) {
                self.0.tracer = None;
                self.0.discard_waiting();
            }
        }

        let guard = Guard(self);
        let result = work(guard.0);
        std::mem::forget(guard);
        result
    }
}

/// # Tracing
///
/// Whatever changes between two reports is the work of the actor that the second one names.
impl Core {
    pub(crate) fn begin_trace(&mut self, mut tracer: Box<Tracer>) {
        tracer.report(&self.store);
        self.tracer = Some(tracer);
    }

    /// Runs `work` as that of `actor`.
    pub(crate) fn traced<R>(&mut self, actor: Actor, work: impl FnOnce(&mut Self) -> R) -> R {
        self.enter(actor);
        let result = work(self);
        self.report();
        self.tracer.iter_mut().for_each(|tracer| _ = tracer.actors.pop());
        result
    }

    #[cold]
    fn enter(&mut self, actor: Actor) {
        self.report();
        self.tracer.iter_mut().for_each(|tracer| tracer.actors.push(actor.clone()));
    }

    #[cold]
    fn report(&mut self) {
        if let Some(tracer) = self.tracer.as_mut().filter(|tracer| !tracer.actors.is_empty()) {
            self.queue.get_mut().sign(|| tracer.new_author());
            tracer.report(&self.store);
        }
    }
}

impl Target for Core {
    #[inline]
    fn begin_group(&mut self, origin: Origin) {
        if let Some(tracer) = &self.tracer {
            self.enter(tracer.commands_of(origin.author, origin.location));
        }
    }

    #[inline]
    fn after_command(&mut self) {
        if self.tracer.is_some() {
            self.report();
        }
    }

    #[inline]
    fn end_group(&mut self) {
        self.tracer.iter_mut().for_each(|tracer| _ = tracer.actors.pop());
    }
}
