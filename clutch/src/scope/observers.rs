//! The lists of observers, each under what sets it off.

use std::any::TypeId;

use crate::access::Trigger;
use crate::component::AnyRef;
use crate::store::{ComponentId, TypeMap};

/// Runs one observer on its owner. The second argument is the event, the entity, or the ends of the edge.
pub(crate) type Observer<T> = Box<dyn FnMut(&mut T, &AnyRef<'_>) + Send>;

/// The observers of one trigger in the order added, each with its component if it is on one.
type List<T> = Vec<(Option<ComponentId>, Observer<T>)>;

/// A position in [`Observers::lists`].
#[derive(Clone, Copy)]
pub(super) struct ListId(usize);

/// The observers of one world. `T` is their owner.
pub(super) struct Observers<T> {
    /// One for each trigger on components, and then one for each other trigger and type.
    lists: Vec<List<T>>,
    /// For each of those other triggers.
    by_type: [TypeMap<ListId>; 3],
}

impl<T> Observers<T> {
    /// The list of a trigger on components, unless it is empty.
    #[inline]
    pub(super) fn of(&self, trigger: Trigger) -> Option<ListId> {
        (!self.lists[trigger as usize].is_empty()).then_some(ListId(trigger as usize))
    }

    #[inline]
    pub(super) fn of_type(&self, trigger: Trigger, ty: TypeId) -> Option<ListId> {
        self.by_type[trigger as usize - Trigger::Event as usize].get(ty)
    }

    #[inline]
    pub(super) fn list_mut(&mut self, id: ListId) -> &mut [(Option<ComponentId>, Observer<T>)] {
        &mut self.lists[id.0]
    }

    pub(super) fn add(&mut self, trigger: Trigger, component: ComponentId, observer: Observer<T>) {
        self.lists[trigger as usize].push((Some(component), observer));
    }

    pub(super) fn add_for_type(&mut self, trigger: Trigger, ty: TypeId, observer: Observer<T>) {
        let id = self.of_type(trigger, ty).unwrap_or_else(|| {
            self.by_type[trigger as usize - Trigger::Event as usize].insert(ty, ListId(self.lists.len()));
            self.lists.push(List::new());
            ListId(self.lists.len() - 1)
        });
        self.lists[id.0].push((None, observer));
    }
}

impl<T> Default for Observers<T> {
    fn default() -> Self {
        Self {
            lists: (0..Trigger::Event as usize).map(|_| List::new()).collect(),
            by_type: Default::default(),
        }
    }
}
