//! The read-only view of a scope.

use std::fmt;

use super::bounds::Bounds;
use super::commands::{Commands, QueuePermission};
use super::core::Core;
use super::hooks::{Hook, Moment};
use crate::component::{Component, Event, Relation, Resource};
use crate::entity::Entity;
use crate::error::{EntityAccessError, Error};
use crate::query::{Query, ReadOnlyQueryData, Relations};
use crate::template::Template;

/// A read-only view of one entity and its subtree, or of the whole world.
///
/// It sees only what it contains, and all resources. Changes go through [`queue`](Self::queue).
///
/// ```
/// # use clutch::prelude::*;
/// let mut world = World::new();
/// let (room, outside) = (world.spawn("room"), world.spawn("tree"));
/// let chair = world.scope_mut(room)?.spawn("chair");
///
/// let scope = world.scope(room)?;
/// assert!(scope.contains(chair) && !scope.contains(outside));
/// assert!(scope.query::<&&str>().iter().eq(&["room", "chair"]));
/// # Ok::<(), clutch::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Scope<'w> {
    pub(super) core: &'w Core,
    pub(super) bounds: Bounds,
    pub(super) permission: QueuePermission,
}

impl<'w> Scope<'w> {
    /// The root scope. If `transient`, its queue takes only changes to transient types.
    #[inline]
    pub(crate) fn root(core: &'w Core, transient: bool) -> Self {
        Self {
            core,
            bounds: Bounds::ROOT,
            permission: if transient { QueuePermission::TransientOnly } else { QueuePermission::Anything },
        }
    }

    /// The entity whose subtree this is, or `None` for the root scope.
    pub fn entity(&self) -> Option<Entity> {
        self.bounds.entity
    }

    /// Whether `entity` is alive and in this scope.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.bounds.find(&self.core.store, entity).is_ok()
    }

    /// The number of entities, the scope's own included.
    pub fn len(&self) -> usize {
        match self.bounds.entity {
            None => self.core.store.entities.alive(),
            Some(_) => self.query::<()>().count(),
        }
    }

    /// Whether there are no entities, which only the root scope can be.
    pub fn is_empty(&self) -> bool {
        self.core.store.entities.alive() == 0
    }

    /// One component of one entity.
    #[inline]
    pub fn get<C: Component>(&self, entity: Entity) -> Result<&'w C, EntityAccessError> {
        self.core.store.get(entity, self.bounds.find(&self.core.store, entity)?)
    }

    /// A read-only query over the scope.
    #[inline]
    #[track_caller]
    pub fn query<D: ReadOnlyQueryData>(&self) -> Query<'w, D> {
        Query::shared(&self.core.store, self.bounds.entity)
    }

    /// A resource.
    #[inline]
    pub fn resource<R: Resource>(&self) -> Result<&'w R, Error> {
        self.core.store.resources.get()
    }

    /// The events sent since the last tick began.
    pub fn events<E: Event>(&self) -> std::slice::Iter<'w, E> {
        self.core.store.channels.recent().iter()
    }

    /// The parent of `entity`, if both are in this scope.
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.bounds.find_below(&self.core.store, entity).ok()?;
        self.core.store.parent(entity)
    }

    /// The children of `entity` in link order, or none if it is not in this scope.
    pub fn children(&self, entity: Entity) -> impl Iterator<Item = Entity> + Clone + use<'w> {
        self.contains(entity).then(|| self.core.store.children(entity)).into_iter().flatten()
    }

    /// The parent of `entity`, then its parent, and so on, as far as they are in this scope.
    pub fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> + Clone + use<'w> {
        let (store, top) = (&self.core.store, self.bounds.entity);
        std::iter::successors(self.parent(entity), move |&ancestor| {
            store.parent(ancestor).filter(|_| Some(ancestor) != top)
        })
    }

    /// The subtree of `entity` without itself, depth first, or none if it is not in this scope.
    pub fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity> + Clone + use<'w> {
        self.contains(entity).then(|| self.core.store.descendants(entity)).into_iter().flatten()
    }

    /// The edges of the relation `R` that have both ends in this scope.
    #[inline]
    pub fn relations<R: Relation>(&self) -> Relations<'w, R> {
        Relations::new(&self.core.store, self.bounds.entity)
    }

    /// A [copy](crate::World::template_of) of `entity` and its subtree.
    pub fn template_of(&self, entity: Entity) -> Result<Template, Error> {
        self.bounds.find(&self.core.store, entity)?;
        Template::of(&self.core.store, entity)
    }

    /// The narrower scope of `entity`.
    pub fn scope(&self, entity: Entity) -> Result<Scope<'w>, EntityAccessError> {
        self.bounds.find(&self.core.store, entity)?;
        Ok(Self { bounds: self.bounds.narrowed_to(entity), ..*self })
    }

    /// The world's queue, confined to this scope.
    #[inline]
    pub fn queue(&self) -> Commands<'w> {
        Commands {
            store: &self.core.store,
            queue: &self.core.queue,
            bounds: self.bounds,
            permission: self.permission,
        }
    }
}

impl Core {
    /// Adds a hook for `C`, which is given the root scope.
    pub(crate) fn add_hook<C: Component>(
        &mut self,
        moment: Moment,
        hook: impl Fn(Scope<'_>, Entity) + Send + 'static,
    ) {
        let ty = C::INFO.erased();
        let component = self.store.component(ty).id;
        // Peers may differ in their transient components, so the hooks of those must not be able to
        // change the simulation.
        let callback = Box::new(move |core: &Core, entity| hook(Scope::root(core, ty.transient), entity));
        self.store.setup.add_hook(moment.method(), ty);
        match moment {
            Moment::Added => self.gains.insert(component, &self.store),
            Moment::Removing => self.losses.insert(component, &self.store),
        }
        self.hooks.add(&self.store, moment, Hook { component, callback });
    }
}

impl fmt::Debug for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Scope").field(&self.bounds.entity).finish()
    }
}
