//! What runs, and in which order, when an entity gains or loses components or an event is triggered.
//!
//! Neither a hook nor an observer can change the structure at once. So an entity stays where it is
//! while they run, and they never nest.

use std::any::{Any, TypeId};
use std::panic::Location;

use super::bounds::Bounds;
use super::core::Core;
use super::hooks::Moment;
use super::observers::{List, ListId, Observer};
use super::queue::{Origin, Refused};
use crate::access::Trigger;
use crate::component::TypeInfo;
use crate::entity::Entity;
use crate::error::Error;
use crate::store::ComponentId;

/// Says whether a change concerns a component type.
pub(super) type Concerns<'a> = &'a dyn Fn(&TypeInfo) -> bool;

impl Core {
    pub(crate) fn add_observer(&mut self, trigger: Trigger, ty: &'static TypeInfo, observer: Observer<Self>) {
        match trigger {
            Trigger::Event => return self.observers.add_for_event(ty.id, observer),
            _ => self.observers.add(trigger, self.store.component(ty).id, observer),
        }
        self.watches_gains |= trigger != Trigger::Remove;
        self.watches_losses |= matches!(trigger, Trigger::Discard | Trigger::Remove);
    }

    /// The components whose spawns or inserts a hook or an observer hears of.
    pub(super) fn watched_gains(&self) -> impl Iterator<Item = ComponentId> {
        self.watched(Moment::Added, &[Trigger::Add, Trigger::Insert, Trigger::Discard])
    }

    /// The components whose removals one hears of.
    pub(super) fn watched_losses(&self) -> impl Iterator<Item = ComponentId> {
        self.watched(Moment::Removing, &[Trigger::Discard, Trigger::Remove])
    }

    fn watched(&self, moment: Moment, triggers: &'static [Trigger]) -> impl Iterator<Item = ComponentId> {
        let hooked = self.hooks.at(moment).iter().map(|hook| hook.component);
        hooked.chain(triggers.iter().flat_map(|&trigger| self.observers.components(trigger)))
    }

    /// Queues a command that fails with the error of an observer, which was added at `location`.
    #[cold]
    pub(crate) fn queue_failure(
        &mut self,
        error: Error,
        transient: bool,
        location: &'static Location<'static>,
    ) {
        self.queue.get_mut().push(Refused(error), Origin { bounds: Bounds::ROOT, location, transient });
    }

    #[inline]
    pub(super) fn trigger<E: 'static>(&mut self, event: &E) {
        if let Some(list) = self.observers.of_event(TypeId::of::<E>()) {
            self.guarded(|core| core.run_observers(list, event, |_, _| true));
        }
    }

    /// Reacts to an entity that has just been spawned.
    #[inline(never)]
    pub(super) fn spawned(&mut self, entity: Entity) {
        self.held.clear();
        self.inserted(entity, &|_| true);
    }

    /// Reacts to an insert that is about to write the types that `written` accepts.
    #[inline(never)]
    pub(super) fn inserting(&mut self, entity: Entity, written: Concerns<'_>) {
        self.guarded(|core| {
            core.observe(Trigger::Discard, entity, |core, id| written(core.store.components[id].ty))
        });
        let Self { hooks, observers, held, store, .. } = self;
        let hooked = hooks.at(Moment::Added).iter().map(|hook| hook.component);
        let watched =
            hooked.chain(observers.components(Trigger::Add)).chain(observers.components(Trigger::Insert));
        let place = store.place_of(entity.index());
        held.clear();
        held.extend(watched.filter(|&id| store.cell(entity, place, id).is_some()));
    }

    /// Reacts to that insert once it is done. Required components count only where they were absent.
    #[inline(never)]
    pub(super) fn inserted(&mut self, entity: Entity, written: Concerns<'_>) {
        let is_new = |core: &Self, id| !core.held.contains(&id);
        self.guarded(|core| {
            core.run_hooks(Moment::Added, entity, is_new);
            core.observe(Trigger::Add, entity, is_new);
            core.observe(Trigger::Insert, entity, |core, id| {
                is_new(core, id) || written(core.store.components[id].ty)
            });
        });
    }

    /// Reacts to an entity that is about to lose whatever it has of the types that `lost` accepts.
    #[inline(never)]
    pub(super) fn losing(&mut self, entity: Entity, lost: Concerns<'_>) {
        let is_lost = |core: &Self, id| lost(core.store.components[id].ty);
        self.guarded(|core| {
            core.observe(Trigger::Discard, entity, is_lost);
            core.run_hooks(Moment::Removing, entity, is_lost);
            core.observe(Trigger::Remove, entity, is_lost);
        });
    }

    /// Runs the hooks of each component that the live `entity` has and that `wanted` accepts.
    #[inline]
    fn run_hooks(&self, moment: Moment, entity: Entity, wanted: impl Fn(&Self, ComponentId) -> bool) {
        let place = self.store.place_of(entity.index());
        for hook in self.hooks.at(moment) {
            if self.store.cell(entity, place, hook.component).is_some() && wanted(self, hook.component) {
                (hook.callback)(self, entity);
            }
        }
    }

    /// The same for observers.
    #[inline]
    fn observe(&mut self, trigger: Trigger, entity: Entity, wanted: impl Fn(&Self, ComponentId) -> bool) {
        let Some(list) = self.observers.of(trigger) else { return };
        let place = self.store.place_of(entity.index());
        self.run_observers(list, &entity, |core, id| {
            core.store.cell(entity, place, id).is_some() && wanted(core, id)
        });
    }

    #[inline]
    fn run_observers(&mut self, id: ListId, subject: &dyn Any, wanted: impl Fn(&Self, ComponentId) -> bool) {
        /// An observer borrows the whole core, so its list is taken out meanwhile. This puts it back.
        struct Lent<'a>(&'a mut Core, ListId, List<Core>);

        impl Drop for Lent<'_> {
            #[inline]
            fn drop(&mut self) {
                // What stands in for the list is empty, so it owns nothing.
                std::mem::forget(std::mem::replace(
                    self.0.observers.list_mut(self.1),
                    std::mem::take(&mut self.2),
                ));
            }
        }

        let list = std::mem::take(self.observers.list_mut(id));
        let Lent(core, _, list) = &mut Lent(self, id, list);
        for (component, observer) in list {
            if component.is_none_or(|component| wanted(core, component)) {
                observer(core, subject);
            }
        }
    }
}
