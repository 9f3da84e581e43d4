//! Changing every entity that a filter matches.
//!
//! The outcome is that of listing the matches in query order, and then changing each. Where nothing can
//! tell the difference, whole tables are changed at once.

use std::any::TypeId;
use std::marker::PhantomData;

use super::components::{Insert, Remove};
use super::despawn::Despawn;
use crate::component::Component;
use crate::entity::Entity;
use crate::error::Error;
use crate::query::{Query, QueryFilter};
use crate::scope::bounds::Bounds;
use crate::scope::change::Change;
use crate::scope::core::Core;
use crate::store::{BatchWriter, Bundle, ComponentId, Store, TableId};

/// The entities that the filter `F` matches.
pub(crate) struct Matches<F>(PhantomData<fn() -> F>);

impl<F: QueryFilter> Matches<F> {
    const TRANSIENT: bool = F::NODE.summary().transient;

    pub(crate) fn new() -> Self {
        Self(PhantomData)
    }

    fn query(store: &Store, bounds: Bounds) -> Query<'_, Entity, F> {
        Query::shared(store, bounds.entity).filtered()
    }

    fn entities(&self, store: &Store, bounds: Bounds) -> Vec<Entity> {
        Self::query(store, bounds).iter().collect()
    }

    /// The tables that have rows, if the matches are whole tables.
    fn tables(&self, store: &Store, bounds: Bounds) -> Option<Vec<TableId>> {
        let has_rows = |&id: &TableId| store.tables[id].rows.len() > 0;
        (bounds.is_root() && !F::NODE.summary().per_row())
            .then(|| Self::query(store, bounds).tables().iter().copied().filter(has_rows).collect())
    }
}

pub(crate) struct DespawnAll<F>(pub(crate) Matches<F>);

impl<F: QueryFilter + 'static> Change for DespawnAll<F> {
    type Output = ();
    const READS_TRANSIENT: bool = Matches::<F>::TRANSIENT;

    fn name() -> &'static str {
        "despawn_all"
    }

    fn in_scope(&self, _: &Store, _: Bounds) -> bool {
        true
    }

    fn apply(self, core: &mut Core, bounds: Bounds) {
        match self.0.tables(&core.store, bounds).filter(|tables| can_despawn_at_once(core, tables)) {
            Some(tables) => core.store.despawn_tables(&tables),
            // A match that has gone with its parent, or is the scope's own entity, is passed over.
            None => core.each(self.0.entities(&core.store, bounds), |core, entity| {
                _ = Despawn::new(entity).apply(core, bounds);
            }),
        }
    }

    /// Like a queued despawn, it may take the scope's own entity, which is then the first match.
    fn apply_queued(self, core: &mut Core, bounds: Bounds) -> Result<(), Error> {
        match bounds.entity.filter(|&own| Matches::<F>::query(&core.store, bounds).contains(own)) {
            Some(own) => return Despawn::new(own).apply_queued(core, bounds),
            None => self.apply(core, bounds),
        }
        Ok(())
    }
}

fn can_despawn_at_once(core: &Core, tables: &[TableId]) -> bool {
    let Store { hierarchy, relations, components, sets, .. } = &core.store;
    let tables = || tables.iter().map(|&id| &core.store.tables[id]);
    let entities = || tables().flat_map(|table| table.rows.entities());
    let is_lost = |id: ComponentId| match components[id].set.map(|set| &sets[set]) {
        Some(set) => set.rows.len() > 0 && entities().any(|&entity| set.row(entity).is_some()),
        None => tables().any(|table| table.column_index(id).is_some()),
    };
    !core.losses.iter().any(is_lost)
        && (hierarchy.links.len() == 0 || !entities().any(|entity| hierarchy.is_linked(entity.index())))
        && (relations.all.len() == 0 || !entities().any(|&entity| relations.touch(entity)))
}

pub(crate) struct InsertAll<F, B>(pub(crate) Matches<F>, pub(crate) B);

impl<F: QueryFilter + 'static, B: Bundle + Clone> Change for InsertAll<F, B> {
    type Output = ();
    const TRANSIENT: bool = Insert::<B>::TRANSIENT;
    const READS_TRANSIENT: bool = Matches::<F>::TRANSIENT;

    fn name() -> &'static str {
        "insert_all"
    }

    fn in_scope(&self, _: &Store, _: Bounds) -> bool {
        true
    }

    #[track_caller]
    fn apply(self, core: &mut Core, bounds: Bounds) {
        let Self(matches, bundle) = self;
        let is_plain = BatchWriter::<B>::IS_POSSIBLE && !core.hears_of::<B>();
        if is_plain && let Some(tables) = matches.tables(&core.store, bounds) {
            return core.store.insert_into_tables(&tables, bundle);
        }
        let entities = matches.entities(&core.store, bounds);
        let clones = vec![bundle; entities.len()];
        core.each(entities.into_iter().zip(clones), |core, (entity, bundle)| {
            _ = Insert::<B> { entity, bundle }.apply(core, bounds);
        });
    }
}

pub(crate) struct RemoveAll<F, C>(pub(crate) Matches<F>, pub(crate) PhantomData<C>);

impl<F: QueryFilter + 'static, C: Component> Change for RemoveAll<F, C> {
    type Output = ();
    const TRANSIENT: bool = Remove::<C>::TRANSIENT;
    const READS_TRANSIENT: bool = Matches::<F>::TRANSIENT;

    fn name() -> &'static str {
        "remove_all"
    }

    fn in_scope(&self, _: &Store, _: Bounds) -> bool {
        true
    }

    fn apply(self, core: &mut Core, bounds: Bounds) {
        let Some(component) = core.store.components.get(TypeId::of::<C>()) else { return };
        let is_plain = component.set.is_none() && !core.losses.contains(component.id);
        if is_plain && let Some(tables) = self.0.tables(&core.store, bounds) {
            return core.store.remove_from_tables(&tables, component.id);
        }
        core.each(self.0.entities(&core.store, bounds), |core, entity| {
            _ = Remove::<C>::new(entity).apply(core, bounds);
        });
    }
}

impl Core {
    /// Makes a change for each match. Hooks and observers only queue, so none of the matches moves meanwhile.
    #[inline]
    fn each<T>(&mut self, matches: impl IntoIterator<Item = T>, mut change: impl FnMut(&mut Self, T)) {
        self.guarded(|core| matches.into_iter().for_each(|item| change(core, item)));
    }
}
