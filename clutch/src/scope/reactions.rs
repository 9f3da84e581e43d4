//! What runs, and in which order, when an entity gains or loses components or edges, or an event is triggered.
//!
//! Neither a hook nor an observer can change the structure at once. So an entity stays where it is
//! while they run, and they never nest.

use std::any::TypeId;
use std::panic::Location;

use super::bounds::Bounds;
use super::core::Core;
use super::hooks::Moment;
use super::observers::{ListId, Observer, Observers};
use super::queue::{Origin, Refused};
use crate::access::Trigger;
use crate::component::{AnyRef, TypeInfo};
use crate::entity::Entity;
use crate::error::Error;
use crate::store::{Bundle, ComponentId};

/// Says whether a change concerns a component type.
pub(super) type Concerns<'a> = &'a dyn Fn(&TypeInfo) -> bool;

impl Core {
    pub(crate) fn add_observer(&mut self, trigger: Trigger, ty: &'static TypeInfo, observer: Observer<Self>) {
        let observers = self.observers.get_or_insert_default();
        if !trigger.is_on_components() {
            return observers.add_for_type(trigger, ty.id, observer);
        }
        let component = self.store.component(ty).id;
        observers.add(trigger, component, observer);
        if trigger != Trigger::Remove {
            self.gains.insert(component, &self.store);
        }
        if matches!(trigger, Trigger::Discard | Trigger::Remove) {
            self.losses.insert(component, &self.store);
        }
    }

    /// Whether a hook or an observer may hear of a spawn or an insert of `B`.
    ///
    /// # Panics
    /// If the bundle is refused, which must come before anything hears of it.
    #[inline]
    #[track_caller]
    pub(super) fn hears_of<B: Bundle>(&mut self) -> bool {
        let bundle = self.store.bundle::<B>().id;
        self.store.added_by(bundle).any(|component| self.gains.contains(component))
    }

    /// Queues a command that fails with the error of an observer, which was added at `location`.
    #[cold]
    pub(crate) fn queue_failure(
        &mut self,
        error: Error,
        transient: bool,
        location: &'static Location<'static>,
    ) {
        self.queue.get_mut().push(Refused(error), Origin::new(Bounds::ROOT, location, transient));
    }

    #[inline]
    pub(super) fn trigger<E: 'static>(&mut self, event: &E) {
        self.observe_type(Trigger::Event, TypeId::of::<E>(), event);
    }

    /// Reacts to an edge that has just been made, or whose value has been replaced.
    #[inline]
    pub(super) fn related(&mut self, relation: TypeId, ends: [Entity; 2], is_new: bool) {
        self.observe_type(Trigger::Relate, relation, &(ends, is_new));
    }

    /// Reacts to an edge that is about to go.
    #[inline]
    pub(super) fn unrelating(&mut self, relation: TypeId, ends: [Entity; 2]) {
        self.observe_type(Trigger::Unrelate, relation, &(ends, false));
    }

    #[inline]
    fn observe_type<T: 'static>(&mut self, trigger: Trigger, ty: TypeId, subject: &T) {
        if let Some(list) = self.observers.as_ref().and_then(|all| all.of_type(trigger, ty)) {
            self.guarded(|core| core.run_observers(list, &AnyRef::new(subject), |_, _| true));
        }
    }

    /// Reacts to an entity that has just been spawned.
    #[inline(never)]
    pub(super) fn spawned(&mut self, entity: Entity) {
        if self.gains.of(entity, &self.store).next().is_some() {
            self.held.clear();
            self.inserted(entity, &|_| true);
        }
    }

    /// Reacts to an insert that is about to write the types that `written` accepts.
    #[inline(never)]
    pub(super) fn inserting(&mut self, entity: Entity, written: Concerns<'_>) {
        self.guarded(|core| {
            core.observe(Trigger::Discard, entity, |core, id| written(core.store.components[id].ty))
        });
        self.held.clear();
        self.held.extend(self.gains.of(entity, &self.store));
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
        if !self.losses.of(entity, &self.store).any(|id| is_lost(self, id)) {
            return;
        }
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
        let Some(list) = self.observers.as_ref().and_then(|all| all.of(trigger)) else { return };
        let place = self.store.place_of(entity.index());
        self.run_observers(list, &AnyRef::new(&entity), |core, id| {
            core.store.cell(entity, place, id).is_some() && wanted(core, id)
        });
    }

    #[inline]
    fn run_observers(
        &mut self,
        id: ListId,
        subject: &AnyRef<'_>,
        wanted: impl Fn(&Self, ComponentId) -> bool,
    ) {
        /// Puts the observers back, after a panic too.
        struct Lent<'a>(&'a mut Core, Option<Box<Observers<Core>>>);

        impl Drop for Lent<'_> {
            #[inline]
            fn drop(&mut self) {
                // The core has none meanwhile, so there is nothing to drop.
                std::mem::forget(std::mem::replace(&mut self.0.observers, self.1.take()));
            }
        }

        let observers = self.observers.take();
        let Lent(core, Some(observers)) = &mut Lent(self, observers) else { return };
        for (component, observer) in observers.list_mut(id) {
            if component.is_none_or(|component| wanted(core, component)) {
                observer(core, subject);
            }
        }
    }
}
