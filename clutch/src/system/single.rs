//! The parameter for a query that matches one entity.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use crate::query::QueryData;

/// A system parameter that derefs to the item of the only entity that a query matches.
///
/// If none matches, the system sits out, as under [`run_if`](crate::IntoSystems::run_if), and a condition
/// does not hold. If several do, the system fails. Like any that can fail, it holds back later ones.
/// That is tested once, before the system runs, in a [`ParamSet`](crate::ParamSet) too.
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// # #[derive(Component)] struct Boss;
/// #[system]
/// fn regenerate(mut health: Single<&mut Health, With<Boss>>) {
///     health.0 += 1;
/// }
/// ```
pub struct Single<'w, D: QueryData, F = ()> {
    item: D::Item<'w>,
    filter: PhantomData<fn(F) -> F>,
}

impl<'w, D: QueryData, F> Single<'w, D, F> {
    #[inline]
    pub(super) fn new(item: D::Item<'w>) -> Self {
        Self { item, filter: PhantomData }
    }

    /// The item, for as long as the system runs.
    #[inline]
    pub fn into_inner(self) -> D::Item<'w> {
        self.item
    }
}

impl<'w, D: QueryData, F> Deref for Single<'w, D, F> {
    type Target = D::Item<'w>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.item
    }
}

impl<D: QueryData, F> DerefMut for Single<'_, D, F> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.item
    }
}

impl<D: QueryData, F> fmt::Debug for Single<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Single<{}, {}>", type_name::<D>(), type_name::<F>())
    }
}
