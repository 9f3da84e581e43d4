//! The parameters that lend one value: a resource, or the system's own.
#![allow(unsafe_code)]

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicU8;

use super::param::{Params, SystemParam, param};
use crate::access::Access;
use crate::component::{Abilities, Info, NESTED_LOCAL, Resource};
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
    /// The plain reference, for as long as the system runs.
    #[inline]
    pub fn into_inner(self) -> &'w T {
        self.0
    }
}

impl<'w, T> ResMut<'w, T> {
    /// The plain reference, for as long as the system runs. This counts as a write.
    #[inline]
    pub fn into_inner(self) -> &'w mut T {
        raise(self.written);
        self.value
    }
}

macro_rules! pointer {
    ($($name:ident.$field:tt),*) => {$(
        impl<T> Deref for $name<'_, T> {
            type Target = T;

            #[inline(always)]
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
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        raise(self.written);
        self.value
    }
}

impl<T> DerefMut for Local<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

const fn access<T: Resource>(write: bool, required: bool) -> Access {
    Access::Resource { ty: T::INFO.erased(), write, required }
}

/// # Safety
/// The next binding must be the resource `T`, which nothing may write for `'w`.
#[inline(always)]
unsafe fn read<'w, T>(params: &mut Params<'w>) -> Option<Res<'w, T>> {
    let (value, _) = params.next_binding().resource?;
    // SAFETY: the system is ready, so the binding points at the resource.
    Some(Res(unsafe { &*value.cast() }))
}

/// # Safety
/// The next binding must be the resource `T`, which nothing else may touch for `'w`.
#[inline(always)]
unsafe fn write<'w, T>(params: &mut Params<'w>) -> Option<ResMut<'w, T>> {
    let (value, written) = params.next_binding().resource?;
    // SAFETY: as in `read`, and the caller has the resource alone.
    Some(unsafe { ResMut { value: &mut *value.cast(), written: written.as_ref() } })
}

const CHECKED: &str = "resources are checked before a system runs";

param!([T: Resource] Option<Res<'_, T>> => Option<Res<'w, T>>, access::<T>(false, false), |params| {
    // SAFETY: it declares that it reads the resource.
    unsafe { read(params) }
});

param!([T: Resource] Option<ResMut<'_, T>> => Option<ResMut<'w, T>>, access::<T>(true, false), |params| {
    // SAFETY: it declares that it writes the resource.
    unsafe { write(params) }
});

param!([T: Resource] Res<'_, T> => Res<'w, T>, access::<T>(false, true), |params| {
    // SAFETY: it declares that it reads the resource.
    unsafe { read(params) }.expect(CHECKED)
});

param!([T: Resource] ResMut<'_, T> => ResMut<'w, T>, access::<T>(true, true), |params| {
    // SAFETY: it declares that it writes the resource.
    unsafe { write(params) }.expect(CHECKED)
});

param!([T: Resource] &T => &'w T, access::<T>(false, true), |params| {
    // SAFETY: it declares that it reads the resource.
    unsafe { read::<T>(params) }.expect(CHECKED).into_inner()
});

param!([T: Resource] &mut T => &'w mut T, access::<T>(true, true), |params| {
    // SAFETY: it declares that it writes the resource.
    unsafe { write::<T>(params) }.expect(CHECKED).into_inner()
});

impl<T: Default + Send + 'static> Local<'_, T> {
    /// Stands until a macro replaces it with what it has probed.
    const UNPROBED: &'static Info<T> = &Info::local(Abilities::UNKNOWN).named(NESTED_LOCAL);
}

param!([T: Default + Send + 'static] Local<'_, T> => Local<'w, T>, keeps T, Access::Local(Self::UNPROBED.erased()), |params| {
    let column = &params.context.memory.locals[params.next() as usize];
    assert!(column.values().as_slice::<T>().len() == 1);
    column.mark(0);
    // SAFETY: it holds a `T`, as just checked, and only this parameter is bound to it.
    Local(unsafe { &mut *column.values().data().cast() })
});
