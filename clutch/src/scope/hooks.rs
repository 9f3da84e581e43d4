//! Functions that run when a component is added or removed.

use std::any::TypeId;

use super::core::Core;
use super::view::Scope;
use crate::component::TypeInfo;
use crate::entity::Entity;
use crate::sort;
use crate::store::{ComponentId, Place};

#[derive(Clone, Copy)]
pub(crate) enum Moment {
    Added,
    Removing,
}

struct Hook {
    component: ComponentId,
    run: Box<dyn Fn(Scope<'_>, Entity) + Send>,
}

#[derive(Default)]
pub(super) struct Hooks {
    /// For each moment, by the component's stable name and then as added.
    lists: [Vec<Hook>; 2],
    /// During an insert: the hooked components that the entity had before.
    pub(super) held: Vec<ComponentId>,
}

impl Hooks {
    #[inline(always)]
    pub(super) fn any(&self, moment: Moment) -> bool {
        !self.lists[moment as usize].is_empty()
    }
}

impl Core {
    pub(crate) fn add_hook(
        &mut self,
        moment: Moment,
        ty: &'static TypeInfo,
        run: Box<dyn Fn(Scope<'_>, Entity) + Send>,
    ) {
        let component = self.store.component(ty).id;
        self.hooks.lists[moment as usize].push(Hook { component, run });
        self.sort_hooks();
    }

    /// Gives a type another stable name, which tables and hooks are ordered by.
    pub(crate) fn rename(&mut self, ty: TypeId, name: &'static str) {
        self.store.rename(ty, name);
        self.sort_hooks();
    }

    fn sort_hooks(&mut self) {
        for list in &mut self.hooks.lists {
            sort::by_key(list, |hook| {
                let ty = self.store.components[hook.component].ty;
                (self.store.names.of(ty), ty.type_name())
            });
        }
    }

    pub(super) fn note_held(&mut self, entity: Entity, place: Place) {
        let hooked = self.hooks.lists[Moment::Added as usize].iter().map(|hook| hook.component);
        self.hooks.held.clear();
        self.hooks.held.extend(hooked.filter(|&id| self.store.cell(entity, place, id).is_some()));
    }

    /// Runs the hooks of the components that a live entity has and that are `wanted`.
    #[inline(never)]
    pub(super) fn run_hooks(&self, moment: Moment, entity: Entity, wanted: impl Fn(ComponentId) -> bool) {
        let place = self.store.place_of(entity.index());
        for hook in &self.hooks.lists[moment as usize] {
            if wanted(hook.component) && self.store.cell(entity, place, hook.component).is_some() {
                // Whether a transient component is there must not steer the simulation.
                let transient = self.store.components[hook.component].ty.transient;
                (hook.run)(Scope::root(self, transient), entity);
            }
        }
    }
}
