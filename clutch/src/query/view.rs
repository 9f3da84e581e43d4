//! The [`Query`] that users hold.
#![allow(unsafe_code)]

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use super::data::{QueryData, ReadOnlyQueryData};
use super::fetch::{QueryFilter, RowRef, RunStamps, Term};
use super::iter::{QueryIter, QueryIterMut};
use super::raw_iter::{RawIter, Reading, Writing};
use super::walk::{QueryContext, Walk};
use crate::access::{Node, check_query};
use crate::entity::Entity;
use crate::error::{EntityAccessError, SingleError};
use crate::store::{Directory, PAGE, Place, Plan, Store, TableId};

/// The entities that have the items `D` and pass the filter `F`.
///
/// Take one as a system parameter, or get one from [`World::query`](crate::World::query) or
/// [`World::query_mut`](crate::World::query_mut). The methods that take `&self` yield read-only
/// items. A `&mut T` item counts as a write to each row that it visits.
///
/// The order is the same on every platform, at any thread count and after any rollback: tables by
/// their sorted stable names, then rows. A query that requires a sparse component takes the order
/// of the first one that it lists, and a scoped query goes depth first.
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Velocity(f32);
/// # #[derive(Component)] struct Frozen;
/// #[system]
/// fn movement(mut bodies: Query<(&mut Position, &Velocity), Without<Frozen>>) {
///     bodies.for_each(|(position, velocity)| position.0 += velocity.0);
/// }
/// ```
#[must_use = "a query does nothing until it is iterated"]
pub struct Query<'w, D, F = ()> {
    context: QueryContext<'w>,
    /// This can be reached through the context. A copy here saves `get` some loads.
    directory: Directory<'w>,
    /// Invariant, because the plan is for exactly these types.
    marker: PhantomData<Invariant<(D, F)>>,
}

type Invariant<T> = fn(T) -> T;

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    pub(crate) const NODE: &'static Node = &<(D, F)>::NODE;

    /// Using this constant fails the build if the items alias. The error points at the code that used it.
    pub(crate) const VALID: () = if let Some(refusal) = check_query(Self::NODE).refusal() {
        panic!("{}", refusal);
    };

    /// # Safety
    /// The plan must be that of `NODE` and up to date, its items must not alias, and for `'w`
    /// nothing else may touch what the query writes, or write what it reads.
    #[inline]
    pub(crate) unsafe fn new(store: &'w Store, plan: &'w Plan, stamps: RunStamps) -> Self {
        // SAFETY: the caller makes every promise that these two ask for.
        unsafe { Self::from_context(QueryContext::new(store, plan, stamps)) }
    }

    /// # Safety
    /// As for [`new`](Self::new), with the context's plan.
    #[inline]
    unsafe fn from_context(context: QueryContext<'w>) -> Self {
        Self { context, directory: context.store().directory(), marker: PhantomData }
    }

    #[inline]
    pub(super) fn raw_iter(&self) -> RawIter<'_, D, F, Reading> {
        // SAFETY: the plan is that of `(D, F)`, and nothing writes while the query is borrowed.
        unsafe { RawIter::new(Walk::new(self.context)) }
    }

    #[inline]
    pub(super) fn raw_iter_mut(&mut self) -> RawIter<'_, D, F, Writing> {
        // SAFETY: the plan is that of `(D, F)`, and the query's access is borrowed exclusively.
        unsafe { RawIter::new(Walk::new(self.context)) }
    }

    /// Iterates over the read-only items.
    #[inline]
    pub fn iter(&self) -> QueryIter<'_, D, F> {
        QueryIter(self.raw_iter())
    }

    /// Iterates over the items.
    #[inline]
    pub fn iter_mut(&mut self) -> QueryIterMut<'_, D, F> {
        QueryIterMut(self.raw_iter_mut())
    }

    /// Calls `f` with each item. This is the fastest loop: it runs on the widest vector
    /// instructions that the processor has.
    #[inline]
    pub fn for_each<'q>(&'q mut self, mut f: impl FnMut(D::Item<'q>)) {
        self.raw_iter_mut().fold_wide((), &mut move |(), item| f(item));
    }

    /// How many entities match.
    pub fn count(&self) -> usize {
        match self.iter().size_hint() {
            (least, Some(most)) if least == most => least,
            _ => self.iter().count(),
        }
    }

    /// Whether no entity matches.
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    /// Whether `entity` matches.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.find(entity).is_some()
    }

    /// The tables in which rows may match, in query order.
    pub(crate) fn tables(&self) -> &[TableId] {
        &self.context.plan().tables
    }

    /// Where the entity is, if it is alive and within the query's scope.
    #[inline(always)]
    fn place(&self, entity: Entity) -> Option<Place> {
        let place = self.directory.locate(entity)?;
        self.context.reaches(entity).then_some(place)
    }

    /// The fetch of an entity that matches.
    #[inline(always)]
    fn find(&self, entity: Entity) -> Option<(D::Fetch, RowRef)> {
        let place = self.place(entity)?;
        let at = RowRef { row: place.address as usize % PAGE, entity };
        // SAFETY: the table has the entity's row, and the plan is that of `(D, F)` and is up to date.
        unsafe {
            let fetch = <(D, F)>::open(&mut self.context.source_at(place));
            <(D, F)>::matches(&fetch, at).then_some((fetch.0, at))
        }
    }

    /// Says why `find` or `place` found nothing.
    #[inline]
    fn refusal(&self, entity: Entity) -> EntityAccessError {
        // A reserved entity is reported as not alive. Telling the two apart would make the answer
        // depend on timing, since a system on another thread may be reserving it right now.
        match self.directory.locate(entity) {
            None => EntityAccessError::NotAlive(entity),
            Some(_) if self.place(entity).is_none() => EntityAccessError::OutsideScope(entity),
            Some(_) => EntityAccessError::NoMatch { entity, query: Self::name() },
        }
    }

    fn name() -> &'static str {
        if const { F::NODE.terms() == 0 } { type_name::<D>() } else { type_name::<(D, F)>() }
    }

    /// The read-only item of one entity.
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Result<D::ReadItem<'_>, EntityAccessError> {
        match self.find(entity) {
            // SAFETY: the entity matches, and the query's access is borrowed.
            Some((fetch, at)) => Ok(unsafe { D::read(&fetch, at) }),
            None => Err(self.refusal(entity)),
        }
    }

    /// The read-only items of these entities, in the order given. Those that do not match are passed over.
    pub fn iter_many(
        &self,
        entities: impl IntoIterator<Item = Entity>,
    ) -> impl Iterator<Item = D::ReadItem<'_>> {
        entities.into_iter().filter_map(|entity| self.get(entity).ok())
    }

    /// The item of one entity.
    #[inline(always)]
    pub fn get_mut(&mut self, entity: Entity) -> Result<D::Item<'_>, EntityAccessError> {
        let (fetch, at) = self.find(entity).ok_or_else(|| self.refusal(entity))?;
        // SAFETY: the entity matches, and the query's access is borrowed exclusively.
        unsafe {
            D::mark(&fetch, at);
            Ok(D::item(&fetch, at))
        }
    }

    /// The items of several entities at once. It refuses an entity that is named twice.
    #[inline]
    pub fn get_many_mut<const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[D::Item<'_>; N], EntityAccessError> {
        let mut found = [None; N];
        for (index, entity) in entities.into_iter().enumerate() {
            if entities[..index].contains(&entity) {
                return Err(EntityAccessError::Duplicate(entity));
            }
            found[index] = Some(self.find(entity).ok_or_else(|| self.refusal(entity))?);
        }
        // SAFETY: every place was filled above, with a different entity that matches, and the
        // query's access is borrowed exclusively.
        Ok(found.map(|found| unsafe {
            let (fetch, at) = found.unwrap_unchecked();
            D::mark(&fetch, at);
            D::item(&fetch, at)
        }))
    }

    /// The read-only item of the only entity that matches.
    pub fn single(&self) -> Result<D::ReadItem<'_>, SingleError> {
        let mut items = self.iter();
        match (items.next(), items.next()) {
            (Some(item), None) => Ok(item),
            (None, _) => Err(SingleError::None(Self::name())),
            _ => Err(SingleError::Many(Self::name())),
        }
    }

    /// The item of the only entity that matches.
    pub fn single_mut(&mut self) -> Result<D::Item<'_>, SingleError> {
        // Looking first means that a failure counts as no write.
        self.single()?;
        self.iter_mut().next().ok_or(SingleError::None(Self::name()))
    }

    /// A shorter-lived copy, to hand to something that consumes a query.
    #[inline]
    pub fn reborrow(&mut self) -> Query<'_, D, F> {
        Query { ..*self }
    }

    /// Confines the query to `entity` and its descendants, which it then visits depth first,
    /// parents before children, in link order. It costs what that scope holds.
    pub fn within(mut self, entity: Entity) -> Result<Self, EntityAccessError> {
        self.place(entity).ok_or_else(|| self.refusal(entity))?;
        self.context = self.context.within(entity);
        Ok(self)
    }
}

impl<'w, D: QueryData> Query<'w, D> {
    /// A query outside any system, confined to the subtree of `scope`, which must be alive.
    #[inline]
    #[track_caller]
    pub(crate) fn exclusive(store: &'w mut Store, scope: Option<Entity>) -> Self {
        // SAFETY: the whole store is borrowed exclusively.
        unsafe { Self::direct(store, scope) }
    }

    /// Like [`exclusive`](Self::exclusive), for items that only read.
    #[inline]
    #[track_caller]
    pub(crate) fn shared(store: &'w Store, scope: Option<Entity>) -> Self
    where
        D: ReadOnlyQueryData,
    {
        const { assert!(!Self::NODE.summary().writes) };
        // SAFETY: it only reads, as just checked. Writes through a shared store come only from the parameters of a
        // running system, and no caller of this is reachable from those.
        unsafe { Self::direct(store, scope) }
    }

    /// # Safety
    /// For `'w`, nothing else may touch what the query writes, or write what it reads.
    #[inline]
    #[track_caller]
    unsafe fn direct(store: &'w Store, scope: Option<Entity>) -> Self {
        let stamps = RunStamps { last_run: 0, this_run: store.clock, simulating: false };
        // SAFETY: `Store::plan` gives an up-to-date plan and refuses items that alias. The caller
        // holds the access.
        let mut query = unsafe { Self::new(store, &*store.plan(Self::NODE), stamps) };
        if let Some(root) = scope {
            query.context = query.context.within(root);
        }
        query
    }

    /// Narrows the query by [`With`](super::With), [`Without`](super::Without) and
    /// [`Or`](super::Or). Change filters belong in a system's parameter, where there is a last run
    /// to compare with.
    ///
    /// # Panics
    /// In a simulation system, if the filter names a transient component.
    ///
    /// # Example
    /// ```
    /// # use clutch::prelude::*;
    /// # #[derive(Component)] struct Hidden;
    /// let mut world = World::new();
    /// world.spawn("seen");
    /// world.spawn(("unseen", Hidden));
    /// assert_eq!(world.query::<&&str>().filtered::<Without<Hidden>>().count(), 1);
    /// ```
    #[inline]
    #[track_caller]
    pub fn filtered<F: QueryFilter>(self) -> Query<'w, D, F> {
        const {
            assert!(
                !F::NODE.summary().watches,
                "`filtered`, `despawn_all` and their like cannot take `Added` or `Changed`, which compare with a \
                 system's last run. Write the filter in the system's parameter: `Query<Items, Changed<T>>`"
            );
        };
        assert!(
            !(self.context.stamps().simulating && const { F::NODE.summary().transient }),
            "a simulation system cannot filter by a transient component, as `{}` does; move it to a `.transient()` schedule",
            type_name::<F>()
        );
        // SAFETY: the plan is that of the new query. This query gives up its access, which is enough
        // because the filter touches no value.
        unsafe { Query::from_context(self.context.replanned(Query::<D, F>::NODE)) }
    }
}

impl<'w, D: QueryData, F: QueryFilter> IntoIterator for Query<'w, D, F> {
    type Item = D::Item<'w>;
    type IntoIter = QueryIterMut<'w, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        // SAFETY: the plan is that of `(D, F)`, and the query gives up its access to the iterator.
        QueryIterMut(unsafe { RawIter::new(Walk::new(self.context)) })
    }
}

impl<'q, D: QueryData, F: QueryFilter> IntoIterator for &'q Query<'_, D, F> {
    type Item = D::ReadItem<'q>;
    type IntoIter = QueryIter<'q, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'q, D: QueryData, F: QueryFilter> IntoIterator for &'q mut Query<'_, D, F> {
    type Item = D::Item<'q>;
    type IntoIter = QueryIterMut<'q, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<D, F> fmt::Debug for Query<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Query<{}, {}>", type_name::<D>(), type_name::<F>())
    }
}
