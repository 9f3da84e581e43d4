//! The lists of observers, each under what sets it off.

use std::any::TypeId;

use crate::access::Trigger;
use crate::component::AnyRef;
use crate::store::{ComponentId, TypeMap};

/// Runs one observer on its owner. The second argument is the event, or the entity.
pub(crate) type Observer<T> = Box<dyn FnMut(&mut T, &AnyRef<'_>) + Send>;

/// The observers of one trigger in the order added, each with its component unless it is of an event.
type List<T> = Vec<(Option<ComponentId>, Observer<T>)>;

/// A position in [`Observers::lists`].
#[derive(Clone, Copy)]
pub(super) struct ListId(usize);

/// The observers of one world. `T` is their owner.
pub(super) struct Observers<T> {
    /// One for each trigger on components, and then one for each event type.
    lists: Vec<List<T>>,
    events: TypeMap<ListId>,
}

impl<T> Observers<T> {
    /// The list of a trigger on components, unless it is empty.
    #[inline]
    pub(super) fn of(&self, trigger: Trigger) -> Option<ListId> {
        (!self.lists[trigger as usize].is_empty()).then_some(ListId(trigger as usize))
    }

    /// The components that a trigger is observed on.
    pub(super) fn components(&self, trigger: Trigger) -> impl Iterator<Item = ComponentId> {
        self.lists[trigger as usize].iter().filter_map(|&(component, _)| component)
    }

    #[inline]
    pub(super) fn of_event(&self, event: TypeId) -> Option<ListId> {
        self.events.get(event)
    }

    #[inline]
    pub(super) fn list_mut(&mut self, id: ListId) -> &mut [(Option<ComponentId>, Observer<T>)] {
        &mut self.lists[id.0]
    }

    pub(super) fn add(&mut self, trigger: Trigger, component: ComponentId, observer: Observer<T>) {
        self.lists[trigger as usize].push((Some(component), observer));
    }

    pub(super) fn add_for_event(&mut self, event: TypeId, observer: Observer<T>) {
        let id = self.events.get(event).unwrap_or_else(|| {
            self.events.insert(event, ListId(self.lists.len()));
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
            events: TypeMap::default(),
        }
    }
}
