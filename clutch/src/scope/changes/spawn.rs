//! Spawning entities.
//!
//! A queued spawn fills a handle that was reserved earlier, while a direct one takes a fresh handle,
//! which is cheaper. So they enter the store differently, and share everything that follows.

use crate::entity::Entity;
use crate::error::{CommandError, Error};
use crate::scope::bounds::Bounds;
use crate::scope::change::Change;
use crate::scope::core::Core;
use crate::store::{Bundle, CheckedBundle, Store};
use crate::template::{Spawned, Template};

/// Spawns a bundle on a reserved handle, as a child of the scope's entity.
#[derive(Debug)]
pub struct Spawn<B> {
    entity: Entity,
    bundle: B,
}

impl<B: Bundle> Spawn<B> {
    /// The command fails, when it is applied, if `reserved` is not a reserved handle.
    #[inline]
    pub fn new(reserved: Entity, bundle: B) -> Self {
        let () = CheckedBundle::<B>::VALID;
        Self { entity: reserved, bundle }
    }
}

impl<B: Bundle> Change for Spawn<B> {
    type Output = Result<(), Error>;

    fn name() -> &'static str {
        "spawn"
    }

    #[inline]
    fn in_scope(&self, _: &Store, _: Bounds) -> bool {
        true
    }

    #[inline(always)]
    fn apply(self, core: &mut Core, bounds: Bounds) -> Self::Output {
        let spawned = core.store.spawn_reserved(self.entity, self.bundle);
        spawned.map_err(|_| CommandError::NotReserved(self.entity))?;
        core.after_spawn(bounds, self.entity);
        Ok(())
    }

    #[inline]
    fn reservation(&self) -> Option<Entity> {
        Some(self.entity)
    }
}

/// Spawns a template, with its top on a reserved handle.
pub(crate) struct SpawnTemplate {
    pub(crate) entity: Entity,
    pub(crate) template: Template,
}

impl Change for SpawnTemplate {
    type Output = Result<(), Error>;

    fn name() -> &'static str {
        "spawn_template"
    }

    fn in_scope(&self, _: &Store, _: Bounds) -> bool {
        true
    }

    fn apply(self, core: &mut Core, bounds: Bounds) -> Self::Output {
        if !core.store.entities.is_reserved(self.entity) {
            return Err(CommandError::NotReserved(self.entity).into());
        }
        core.spawn_template(bounds, &self.template, Some(self.entity));
        Ok(())
    }

    fn reservation(&self) -> Option<Entity> {
        Some(self.entity)
    }
}

impl Core {
    /// Hooks and observers run once the whole tree is in place, for parents before their children, and then
    /// for the edges.
    #[track_caller]
    pub(in crate::scope) fn spawn_template(
        &mut self,
        bounds: Bounds,
        template: &Template,
        reserved: Option<Entity>,
    ) -> Entity {
        self.expect_own_handles();
        let Spawned { entities, edges } = template.spawn_into(&mut self.store, reserved);
        self.after_spawn(bounds, entities[0]);
        entities[1..].iter().for_each(|&entity| self.after_spawn(Bounds::ROOT, entity));
        edges.into_iter().for_each(|(relation, ends)| self.related(relation, ends, true));
        entities[0]
    }

    #[inline(always)]
    #[track_caller]
    pub(in crate::scope) fn spawn<B: Bundle>(&mut self, bounds: Bounds, bundle: B) -> Entity {
        self.expect_own_handles();
        let entity = self.store.spawn(bundle);
        self.after_spawn(bounds, entity);
        entity
    }

    #[track_caller]
    pub(in crate::scope) fn spawn_batch<B: Bundle>(
        &mut self,
        bounds: Bounds,
        bundles: impl Iterator<Item = B>,
    ) -> Vec<Entity> {
        self.expect_own_handles();
        if bounds.entity.is_none() && !self.hears_of::<B>() {
            return self.store.spawn_batch(bundles);
        }
        self.guarded(|core| bundles.map(|bundle| core.spawn(bounds, bundle)).collect())
    }

    #[inline]
    #[track_caller]
    fn expect_own_handles(&self) {
        assert!(
            !self.store.entities.is_mirror(),
            "a mirror cannot spawn, since all its handles are another world's, as a replica's are the server's; keep \
             your own things in a transient resource, or in a second world"
        );
    }

    /// Links a new entity into its scope, and runs its hooks and observers.
    #[inline(always)]
    fn after_spawn(&mut self, bounds: Bounds, entity: Entity) {
        if let Some(parent) = bounds.entity {
            self.store.hierarchy.attach(entity.index(), parent.index());
        }
        if self.gains.any() {
            self.spawned(entity);
        }
    }
}
