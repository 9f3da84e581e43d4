//! Moving an entity from one parent to another.

use crate::entity::Entity;
use crate::error::{EntityAccessError, Error};
use crate::scope::bounds::Bounds;
use crate::scope::change::{Change, Outcome};
use crate::scope::core::Core;
use crate::store::Store;

/// Makes an entity the last child of another.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    child: Entity,
    parent: Entity,
}

impl Link {
    /// The entities are checked only when the command is applied.
    #[inline]
    pub fn new(child: Entity, parent: Entity) -> Self {
        Self { child, parent }
    }
}

impl Change for Link {
    type Output = Result<(), EntityAccessError>;

    fn name() -> &'static str {
        "link"
    }

    #[inline]
    fn in_scope(&self, store: &Store, bounds: Bounds) -> bool {
        bounds.may_move(store, self.child) && bounds.owns(store, self.parent)
    }

    #[inline]
    fn apply(self, core: &mut Core, bounds: Bounds) -> Self::Output {
        let Self { child, parent } = self;
        bounds.find_below(&core.store, child)?;
        bounds.find(&core.store, parent)?;
        if core.store.hierarchy.is_within(parent.index(), child.index()) {
            return Err(EntityAccessError::Cycle { child, parent });
        }
        core.store.hierarchy.attach(child.index(), parent.index());
        Ok(())
    }

    /// The parent is checked first, so that one that has gone makes this a skip, whatever else is wrong.
    fn apply_queued(self, core: &mut Core, bounds: Bounds) -> Result<(), Error> {
        bounds.admit(&core.store, self.parent).and_then(|()| self.apply(core, bounds)).report(core)
    }
}

/// Moves an entity up to the top of the scope.
#[derive(Clone, Copy, Debug)]
pub struct Unlink(Entity);

impl Unlink {
    /// The entity is checked only when the command is applied.
    pub fn new(child: Entity) -> Self {
        Self(child)
    }
}

impl Change for Unlink {
    type Output = Result<(), EntityAccessError>;

    fn name() -> &'static str {
        "unlink"
    }

    #[inline]
    fn in_scope(&self, store: &Store, bounds: Bounds) -> bool {
        bounds.may_move(store, self.0)
    }

    fn apply(self, core: &mut Core, bounds: Bounds) -> Self::Output {
        let child = self.0;
        bounds.find_below(&core.store, child)?;
        let hierarchy = &mut core.store.hierarchy;
        match bounds.entity.map(Entity::index) {
            None => hierarchy.detach(child.index()),
            Some(top) if hierarchy.parent(child.index()) != Some(top) => hierarchy.attach(child.index(), top),
            Some(_) => {}
        }
        Ok(())
    }
}
