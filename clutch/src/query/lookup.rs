//! Finding entities by the value of a component.

use std::any::type_name;
use std::fmt;
use std::ops::{Bound, RangeBounds};

use crate::component::Indexed;
use crate::entity::Entity;
use crate::store::{Hierarchy, Id, Index, NewIndex, Store};

/// Finds entities by the value of an [indexed](Indexed) component.
///
/// Take it as a system parameter, which reads `C`, or get it from [`World::lookup`](crate::World::lookup). It
/// is right after any write, restore or load. Getting it costs a look at the blocks of `C` that were written
/// since it was last got, and each search is logarithmic.
///
/// ```
/// # use clutch::prelude::*;
/// #[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord)]
/// #[component(indexed)]
/// struct Tile(i32, i32);
///
/// let mut world = World::new();
/// let chest = world.spawn(Tile(3, 4));
/// assert_eq!(world.lookup::<Tile>().first(&Tile(3, 4)), Some(chest));
/// ```
pub struct Lookup<'w, C> {
    index: &'w Index<C>,
    /// The slot of the entity whose subtree it is confined to.
    scope: Option<(&'w Hierarchy, u32)>,
}

impl<'w, C: Indexed> Lookup<'w, C> {
    /// The index must be up to date.
    #[inline]
    pub(crate) fn new(index: &'w Index<C>) -> Self {
        Self { index, scope: None }
    }

    /// Brings the index up to date. `scope` must be alive.
    pub(crate) fn refreshed(store: &'w mut Store, scope: Option<Entity>) -> Self {
        let id = store.index_of(C::INFO.erased(), NewIndex::of::<C>());
        store.refresh_index(id);
        let scope = scope.map(|root| (&store.hierarchy, root.index()));
        Self { index: store.indexes[id.index()].index.get_mut().typed(), scope }
    }

    #[inline]
    fn reaches(&self) -> impl Fn(&Entity) -> bool + Clone + use<'w, C> {
        let scope = self.scope;
        move |entity| scope.is_none_or(|(hierarchy, root)| hierarchy.is_within(entity.index(), root))
    }

    /// The entities whose component equals `value`, by slot.
    #[inline]
    pub fn get(&self, value: &C) -> impl Iterator<Item = Entity> + Clone + use<'w, C> {
        self.index
            .by_value
            .get(value)
            .map(|holders| holders.iter())
            .into_iter()
            .flatten()
            .filter(self.reaches())
    }

    /// The first of those.
    #[inline]
    pub fn first(&self, value: &C) -> Option<Entity> {
        self.index.by_value.get(value)?.iter().find(self.reaches())
    }

    /// The entities whose component is within `range`, by value and then by slot. A range that ends before it
    /// starts is empty.
    pub fn range<B: RangeBounds<C>>(&self, range: B) -> impl Iterator<Item = Entity> + Clone + use<'w, C, B> {
        let is_empty = match (range.start_bound(), range.end_bound()) {
            (Bound::Included(start), Bound::Included(end)) => start > end,
            (
                Bound::Included(start) | Bound::Excluded(start),
                Bound::Included(end) | Bound::Excluded(end),
            ) => start >= end,
            _ => false,
        };
        let values = (!is_empty).then(|| self.index.by_value.range(range)).into_iter().flatten();
        values.flat_map(|(_, holders)| holders.iter()).filter(self.reaches())
    }
}

impl<C> Copy for Lookup<'_, C> {}

impl<C> Clone for Lookup<'_, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> fmt::Debug for Lookup<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Lookup<{}>", type_name::<C>())
    }
}
