//! The query items that are types of their own, and not plain references.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::fetch::WriteMarker;

/// A mutable query item that counts as a write only when it is written through.
///
/// `&mut T` counts as a write to every row that it visits. Use `Mut<T>` where few of them change,
/// so that [`Changed`](super::Changed) filters, snapshots and checksums skip the others.
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// #[system]
/// fn heal(mut units: Query<Mut<Health>>) {
///     units.for_each(|mut health| if health.0 < 100 { health.0 += 1 });
/// }
/// ```
pub struct Mut<'w, C> {
    value: &'w mut C,
    marker: WriteMarker<'w>,
}

impl<'w, C> Mut<'w, C> {
    #[inline]
    pub(super) fn new(value: &'w mut C, marker: WriteMarker<'w>) -> Self {
        Self { value, marker }
    }

    /// Counts as a write, and gives a plain reference.
    #[inline]
    pub fn into_inner(mut self) -> &'w mut C {
        self.marker.mark();
        self.value
    }
}

impl<C> Deref for Mut<'_, C> {
    type Target = C;

    #[inline]
    fn deref(&self) -> &C {
        self.value
    }
}

impl<C> DerefMut for Mut<'_, C> {
    #[inline]
    fn deref_mut(&mut self) -> &mut C {
        self.marker.mark();
        self.value
    }
}

impl<C: fmt::Debug> fmt::Debug for Mut<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

/// A query item that yields whether the entity has a `C`, as a `bool`, without borrowing it.
///
/// As a field of a [`QueryData`](macro@crate::QueryData) struct it holds that `bool`, and derefs to it.
pub struct Has<C>(bool, PhantomData<fn() -> C>);

impl<C> From<bool> for Has<C> {
    #[inline]
    fn from(has: bool) -> Self {
        Self(has, PhantomData)
    }
}

impl<C> Deref for Has<C> {
    type Target = bool;

    #[inline]
    fn deref(&self) -> &bool {
        &self.0
    }
}

impl<C> Clone for Has<C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for Has<C> {}

impl<C> fmt::Debug for Has<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
