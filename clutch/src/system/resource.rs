//! The parameters that lend one value: a resource, or the system's own.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicU8;

use crate::store::raise;

/// A system parameter that reads a resource. `&T` does the same.
///
/// If the resource is missing the system does not run, and the stage returns
/// [`Error::ResourceNotFound`](crate::Error::ResourceNotFound); `Option<Res<T>>` allows for that.
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Resource)] struct Bonus(u32);
/// # #[derive(Resource)] struct Score(u32);
/// #[system]
/// fn score(bonus: Res<Bonus>, mut score: ResMut<Score>) {
///     score.0 += bonus.0;
/// }
/// ```
pub struct Res<'w, T>(&'w T);

/// A system parameter that writes a resource. `&mut T` does the same, but counts as a write even
/// if it is only read, so snapshots and checksums cannot skip it.
pub struct ResMut<'w, T> {
    value: &'w mut T,
    written: &'w AtomicU8,
}

/// A system parameter that keeps a value of the system's own between runs, starting from
/// `T::default()`.
///
/// In a simulation system it is state: snapshots need it to be `Clone` (and `Sync`), and checksums
/// and saves need serde. Scratch space belongs in a transient resource.
///
/// ```
/// # use clutch::prelude::*;
/// #[system]
/// fn every_other_run(mut runs: Local<u64>) -> bool {
///     *runs += 1;
///     *runs % 2 == 0
/// }
/// ```
pub struct Local<'w, T>(&'w mut T);

impl<'w, T> Res<'w, T> {
    #[inline]
    pub(super) fn new(value: &'w T) -> Self {
        Self(value)
    }

    /// The plain reference, for as long as the system runs.
    #[inline]
    pub fn into_inner(self) -> &'w T {
        self.0
    }
}

impl<'w, T> ResMut<'w, T> {
    /// `written` is the write flag of the resource.
    #[inline]
    pub(super) fn new(value: &'w mut T, written: &'w AtomicU8) -> Self {
        Self { value, written }
    }

    /// The plain reference, for as long as the system runs. This counts as a write.
    #[inline]
    pub fn into_inner(self) -> &'w mut T {
        raise(self.written);
        self.value
    }
}

impl<'w, T> Local<'w, T> {
    #[inline]
    pub(super) fn new(value: &'w mut T) -> Self {
        Self(value)
    }
}

macro_rules! pointer {
    ($($name:ident.$field:tt),*) => {$(
        impl<T> Deref for $name<'_, T> {
            type Target = T;

            #[inline]
            fn deref(&self) -> &T {
                self.$field
            }
        }

        impl<T: fmt::Debug> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.$field.fmt(f)
            }
        }
    )*};
}

pointer!(Res.0, ResMut.value, Local.0);

impl<T> DerefMut for ResMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        raise(self.written);
        self.value
    }
}

impl<T> DerefMut for Local<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}
