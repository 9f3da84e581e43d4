//! The [`World`]: a facade over the layers below, with no logic of its own.

mod debug;
mod entities;
#[cfg(feature = "save")]
mod input;
mod methods_taking_world;
mod relations;
mod running;
mod state;

use std::any::{TypeId, type_name};

use crate::component::{Component, Event, Input, Relation, Resource};
use crate::error::Error;
use crate::schedule::{AddedObservers, Stages};
use crate::scope::Core;
use crate::state::Keeper;

/// Entities, resources and the systems that run on them.
///
/// The same set-up and the same inputs give the same world, at any thread count, on any platform
/// and after any rollback. A world holds no global state, and is cheap enough to have one for each
/// match. It is `Send` but not `Sync`, since racing reservations would make handles depend on timing.
///
/// ```
/// use clutch::prelude::*;
///
/// #[derive(Component)]
/// struct Age(u32);
///
/// #[system]
/// fn grow(mut ages: Query<&mut Age>) {
///     ages.for_each(|age| age.0 += 1);
/// }
///
/// let mut world = World::new();
/// let tree = world.spawn(Age(0));
/// world.add_schedule(Schedule::new(Update, grow))?;
/// world.tick(&TickInput::new())?;
/// assert_eq!(world.get::<Age>(tree)?.0, 1);
/// # Ok::<(), clutch::Error>(())
/// ```
pub struct World {
    pub(crate) core: Core,
    pub(crate) stages: Stages,
    pub(crate) observers: AddedObservers,
    pub(crate) keeper: Keeper,
}

impl World {
    /// An empty world.
    pub fn new() -> Self {
        Self {
            core: Core::new(),
            stages: Stages::new(),
            observers: AddedObservers::default(),
            keeper: Keeper::default(),
        }
    }

    /// Frees the memory that is kept for entities, events, commands and snapshots to come. It changes no
    /// state, and an index is built again when it is next used. Each slot that was ever used still takes 14 bytes, since its generation is state.
    pub fn shrink_to_fit(&mut self) {
        self.core.shrink_to_fit();
        self.keeper.shrink_to_fit();
    }
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

/// # Resources and events
impl World {
    /// Inserts a resource, or replaces it.
    pub fn insert_resource<R: Resource>(&mut self, resource: R) {
        self.root_scope_mut().insert_resource(resource);
    }

    /// Removes a resource, and returns it if there was one.
    pub fn remove_resource<R: Resource>(&mut self) -> Option<R> {
        self.root_scope_mut().remove_resource()
    }

    /// A resource.
    #[inline]
    pub fn resource<R: Resource>(&self) -> Result<&R, Error> {
        self.core.store.resources.get()
    }

    /// A resource, to be changed. This counts as a write.
    #[inline]
    pub fn resource_mut<R: Resource>(&mut self) -> Result<&mut R, Error> {
        self.core.store.resources.get_mut(self.core.store.clock)
    }

    /// Sends an event, which each [`EventReader`](crate::EventReader) will see once.
    #[inline]
    pub fn send<E: Event>(&mut self, event: E) {
        self.root_scope_mut().send(event);
    }

    /// Runs the [observers](Self::add_observer) of an event at once. No `EventReader` sees it.
    ///
    /// What they queue, their errors included, waits for the next [`apply`](Self::apply) or run of systems.
    #[inline]
    pub fn trigger<E: Event>(&mut self, event: E) {
        self.root_scope_mut().trigger(event);
    }

    /// The events sent since the last [`tick`](Self::tick) began, for code outside systems.
    pub fn events<E: Event>(&self) -> std::slice::Iter<'_, E> {
        self.root_scope().events()
    }

    /// Sets how many events of each type are kept for readers that sit out, beyond the latest burst
    /// (those sent between two ticks or stage runs). The default is 65,536. Peers must agree on it.
    pub fn set_event_backlog(&mut self, events: u64) {
        self.core.store.set_event_backlog(events);
    }
}

/// # Types
///
/// A world learns of a type when it meets a value of it, or a system that names it. A fresh world
/// must be told of any others before it can load them.
impl World {
    /// Makes every type in the program known that derives `Component`, `Resource`, `Event`, `Input` or
    /// `Relation`. Generic types must still be registered one by one.
    ///
    /// It changes no checksum. A type that the world has met goes before any other of its name. If a
    /// save needs a name that two types share, and the world has met neither, the load is refused.
    pub fn register_all(&mut self) {
        self.core.store.knows_all_types = true;
    }

    /// Makes a component type known.
    pub fn register_component<C: Component>(&mut self) {
        self.core.store.component(C::INFO.erased());
    }

    /// Makes a resource type known.
    pub fn register_resource<R: Resource>(&mut self) {
        self.core.store.resources.id(R::INFO.erased());
    }

    /// Makes a relation type known.
    pub fn register_relation<R: Relation>(&mut self) {
        self.core.store.relations.id(R::INFO.erased(), &self.core.store.names);
    }

    /// Makes an event type known.
    pub fn register_event<E: Event>(&mut self) {
        self.core.store.channels.id(E::INFO.erased());
    }

    /// Makes a client command type known, so that a tape or an encoded input whose commands do not
    /// decode as it is refused.
    pub fn register_input<T: Input>(&mut self) {
        self.core.store.register_input(T::INFO.erased());
    }

    /// Gives a type another stable name in this world, as when a foreign type shares its name with
    /// another. Query order, checksums and saves go by stable names, so peers must agree on it.
    /// Rename a state, or an observed type, before adding anything that names it.
    pub fn rename<T: 'static>(&mut self, name: &'static str) {
        self.core.rename(TypeId::of::<T>(), type_name::<T>(), name);
    }
}
