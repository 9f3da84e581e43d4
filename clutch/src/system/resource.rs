//! The parameters that lend one value: a resource, or the system's own.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicU8;

use crate::component::TrackedResource;
use crate::store::{Changes, Stamp, raise};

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
pub struct Res<'w, T> {
    value: &'w T,
    changed: bool,
}

/// A system parameter that writes a resource. `&mut T` does the same, but counts as a write even
/// if it is only read, so snapshots and checksums cannot skip it.
pub struct ResMut<'w, T> {
    value: &'w mut T,
    written: &'w AtomicU8,
    /// If the resource is tracked: its stamps, and the one that a write gets.
    tracking: Option<(&'w Changes, Stamp)>,
    changed: bool,
}

/// Whether the resource `T` is there. Unlike an optional [`Res`], it keeps no track of changes.
pub(crate) struct Exists<T>(pub(crate) bool, pub(super) PhantomData<T>);

/// The value that the state `S` last entered.
pub(crate) struct Entered<S>(pub(crate) Option<S>);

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
    pub(super) fn new(value: &'w T, changed: bool) -> Self {
        Self { value, changed }
    }

    /// The plain reference, for as long as the system runs.
    #[inline]
    pub fn into_inner(self) -> &'w T {
        self.value
    }
}

impl<T: TrackedResource> Res<'_, T> {
    /// Whether the resource was inserted or written since the system last ran.
    #[inline]
    pub fn is_changed(&self) -> bool {
        self.changed
    }
}

impl<'w, T> ResMut<'w, T> {
    /// `written` is the write flag of the resource.
    #[inline]
    pub(super) fn new(
        value: &'w mut T,
        written: &'w AtomicU8,
        tracking: Option<(&'w Changes, Stamp)>,
        changed: bool,
    ) -> Self {
        Self { value, written, tracking, changed }
    }

    #[inline]
    fn note_written(&self) {
        raise(self.written);
        if let Some((changes, now)) = self.tracking {
            changes.touch(0, now);
        }
    }

    /// The plain reference, for as long as the system runs. This counts as a write.
    #[inline]
    pub fn into_inner(self) -> &'w mut T {
        self.note_written();
        self.value
    }
}

impl<T: TrackedResource> ResMut<'_, T> {
    /// Whether the resource was inserted or written since the system last ran. Its own writes do not count.
    #[inline]
    pub fn is_changed(&self) -> bool {
        self.changed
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

pointer!(Res.value, ResMut.value, Local.0);

impl<T> DerefMut for ResMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.note_written();
        self.value
    }
}

impl<T> DerefMut for Local<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}
