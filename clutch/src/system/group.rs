//! Parameters that are made of other parameters.
#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;

use super::param::{Params, SystemParam};
use crate::access::Access;

/// A system parameter that holds up to eight others, which may conflict, and lends one at a time.
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// # #[derive(Component)] struct Healer;
/// #[system]
/// fn share(mut set: ParamSet<(Query<&Health, With<Healer>>, Query<&mut Health>)>) {
///     let best = set.p0().iter().map(|health| health.0).max().unwrap_or(0);
///     set.p1().for_each(|health| health.0 = health.0.max(best));
/// }
/// ```
pub struct ParamSet<'w, P> {
    /// RowRef the first binding of the first member.
    params: Params<'w>,
    marker: PhantomData<fn(P) -> P>,
}

impl<P> fmt::Debug for ParamSet<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ParamSet<{}>", std::any::type_name::<P>())
    }
}

macro_rules! param_sets {
    ([$($done:tt)*]) => {};
    ([$($done:tt)*] $part:ident $method:ident $index:tt $($rest:tt)*) => {
        param_sets!(@ $($done)* $part $method $index);
        param_sets!([$($done)* $part $method $index] $($rest)*);
    };
    (@ $($part:ident $method:ident $index:tt)*) => {
        // SAFETY: it takes the bindings of all its members, and lends only what they declare.
        unsafe impl<$($part: SystemParam),*> SystemParam for ParamSet<'_, ($($part,)*)> {
            type Item<'w> = ParamSet<'w, ($($part,)*)>;
            type Kept = ();
            const ACCESS: Access = Access::Set(Self::MEMBERS);

            #[inline]
            unsafe fn fetch<'w>(params: &mut Params<'w>) -> Self::Item<'w> {
                let set = ParamSet { params: params.clone(), marker: PhantomData };
                params.skip(const { Self::ACCESS.leaves() });
                set
            }
        }

        impl<$($part: SystemParam),*> ParamSet<'_, ($($part,)*)> {
            const MEMBERS: &'static [Access] = &[$($part::ACCESS),*];

            $(
                #[doc = concat!("Lends member ", stringify!($index), ".")]
                #[inline]
                pub fn $method(&mut self) -> $part::Item<'_> {
                    let mut params = self.params.clone();
                    params.skip(const { Access::Set(Self::MEMBERS.split_at($index).0).leaves() });
                    // SAFETY: the member's bindings are next, and no other is lent while `self` is
                    // borrowed.
                    unsafe { $part::fetch(&mut params) }
                }
            )*
        }
    };
}

param_sets!([] P0 p0 0 P1 p1 1 P2 p2 2 P3 p3 3 P4 p4 4 P5 p5 5 P6 p6 6 P7 p7 7);

macro_rules! tuple_param {
    ($($part:ident $index:tt),*) => {
        // SAFETY: each part takes its own bindings, in order.
        #[allow(unused_variables, clippy::unused_unit)]
        unsafe impl<$($part: SystemParam),*> SystemParam for ($($part,)*) {
            type Item<'w> = ($($part::Item<'w>,)*);
            type Kept = ();
            const ACCESS: Access = Access::Group(&[$($part::ACCESS),*]);

            #[inline]
            unsafe fn fetch<'w>(params: &mut Params<'w>) -> Self::Item<'w> {
                // SAFETY: the parts of a group have been found not to conflict.
                ($(unsafe { $part::fetch(params) },)*)
            }
        }
    };
}

for_each_tuple!(tuple_param);
