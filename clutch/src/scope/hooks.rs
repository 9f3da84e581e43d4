//! Functions that run when a component is added or removed.

use crate::entity::Entity;
use crate::sort;
use crate::store::{ComponentId, Store};

/// When a hook runs.
#[derive(Clone, Copy)]
pub(crate) enum Moment {
    Added,
    Removing,
}

impl Moment {
    /// The method of `World` that adds such a hook.
    pub(super) fn method(self) -> &'static str {
        match self {
            Self::Added => "on_add",
            Self::Removing => "on_remove",
        }
    }
}

type Callback<T> = Box<dyn Fn(&T, Entity) + Send>;

pub(super) struct Hook<T> {
    pub(super) component: ComponentId,
    pub(super) callback: Callback<T>,
}

/// The hooks of one world. `T` is their owner, which each of them is given to read.
pub(super) struct Hooks<T> {
    /// One list for each moment, sorted by the component's stable name and then in the order added.
    lists: [Vec<Hook<T>>; 2],
}

impl<T> Hooks<T> {
    #[inline]
    pub(super) fn at(&self, moment: Moment) -> &[Hook<T>] {
        &self.lists[moment as usize]
    }

    pub(super) fn add(&mut self, store: &Store, moment: Moment, hook: Hook<T>) {
        self.lists[moment as usize].push(hook);
        self.sort(store);
    }

    pub(super) fn sort(&mut self, store: &Store) {
        for list in &mut self.lists {
            sort::by_key(list, |hook| {
                let ty = store.components[hook.component].ty;
                (store.names.of(ty), ty.type_name())
            });
        }
    }
}

impl<T> Default for Hooks<T> {
    fn default() -> Self {
        Self { lists: Default::default() }
    }
}
