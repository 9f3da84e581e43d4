//! The trait of system parameters, and those parameters that lower layers define.
#![allow(unsafe_code)]

use std::fmt;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU8;

use crate::access::Access;
use crate::component::Input;
use crate::query::{Query, QueryData, QueryFilter, RunStamps};
use crate::scope::{Commands, Core, Scope, ScopeMut};
use crate::session::{CommandBatch, TickInput};
use crate::store::{Memory, Plan, Store};

/// Something that a [`#[system]`](macro@crate::system) can take.
///
/// | Parameter | Gives |
/// |---|---|
/// | [`Query<D, F>`] | entities and their components |
/// | [`Res<T>`](crate::Res) or `&T`, [`ResMut<T>`](crate::ResMut) or `&mut T` | a resource, which must be there |
/// | `Option<Res<T>>`, `Option<ResMut<T>>` | a resource that may be missing |
/// | [`Commands`] | a queue that is applied when the system returns |
/// | [`EventReader<E>`](crate::EventReader), [`EventWriter<E>`](crate::EventWriter) | events |
/// | [`Removed<C>`](crate::Removed) | the entities that have lost a tracked component |
/// | [`Hierarchy`](crate::Hierarchy) | parents and children |
/// | [`Local<T>`](crate::Local) | the system's own state |
/// | [`ParamSet<(A, B)>`](crate::ParamSet) | parameters that conflict, one at a time |
/// | [`CommandBatch<T>`], [`Sessions`](crate::Sessions), [`Tick`](crate::Tick) | this tick's input and number |
/// | [`ScopeMut`] | the whole world, as the only parameter |
/// | a struct with [`#[derive(SystemParam)]`](macro@crate::SystemParam) | a named group of these |
///
/// # Safety
/// Implement it only by derive. `fetch` must take one binding for each leaf of `ACCESS`, in order,
/// and reach nothing that `ACCESS` does not declare. If `ACCESS` is a `Local`, it is of `Kept`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system parameter",
    label = "a system cannot take this",
    note = "use `Query`, `Res`, `ResMut`, `Commands`, `Local`, `EventReader`, `EventWriter`, or a struct with `#[derive(SystemParam)]`",
    note = "`&T` and `&mut T` need `#[derive(Resource)]` on `T`; for the whole world, take a `ScopeMut`"
)]
pub unsafe trait SystemParam {
    /// The same parameter, borrowing for `'w`.
    #[doc(hidden)]
    type Item<'w>;
    /// The type of a `Local`, for the macros to probe.
    #[doc(hidden)]
    type Kept: Default + Send + 'static;
    #[doc(hidden)]
    const ACCESS: Access;

    /// # Safety
    /// The next bindings must be those of this parameter, and its access must be held for `'w`.
    #[doc(hidden)]
    unsafe fn fetch<'w>(params: &mut Params<'w>) -> Self::Item<'w>;
}

/// Where the data of one parameter is.
pub(super) struct Binding {
    /// Of its plan, resource, channel, cursor or local.
    pub(super) index: u32,
    /// For a resource that is there: its value and its write flag.
    pub(super) resource: Option<(*mut u8, NonNull<AtomicU8>)>,
}

// SAFETY: the pointers lead into a column, which is `Send` and `Sync`.
unsafe impl Send for Binding {}
// SAFETY: as above.
unsafe impl Sync for Binding {}

impl Binding {
    pub(super) fn new(index: u32) -> Self {
        Self { index, resource: None }
    }
}

/// What a running system can reach.
pub(super) struct Context<'w> {
    pub(super) core: NonNull<Core>,
    pub(super) memory: &'w Memory,
    pub(super) plans: &'w [Plan],
    pub(super) input: Option<&'w TickInput>,
    pub(super) stamps: RunStamps,
}

/// The parameters of a running system that are still to be fetched.
#[derive(Clone)]
pub struct Params<'w> {
    pub(super) context: &'w Context<'w>,
    bindings: &'w [Binding],
}

impl<'w> Params<'w> {
    #[inline(always)]
    pub(super) fn new(context: &'w Context<'w>, bindings: &'w [Binding]) -> Self {
        Self { context, bindings }
    }

    /// Takes the next binding, and gives its index.
    #[inline(always)]
    pub(super) fn next(&mut self) -> u32 {
        self.next_binding().index
    }

    #[inline(always)]
    pub(super) fn next_binding(&mut self) -> &'w Binding {
        let binding = &self.bindings[0];
        self.skip(1);
        binding
    }

    #[inline(always)]
    pub(super) fn skip(&mut self, leaves: usize) {
        self.bindings = &self.bindings[leaves..];
    }

    /// # Safety
    /// The system must not be exclusive.
    #[inline(always)]
    pub(super) unsafe fn store(&self) -> &'w Store {
        // SAFETY: the core outlives the call, and only an exclusive system borrows it mutably.
        unsafe { &(*self.context.core.as_ptr()).store }
    }
}

impl fmt::Debug for Params<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Params").field(&self.context.memory.key.name).finish()
    }
}

/// Implements [`SystemParam`] for one of the library's types, whose access is one leaf or none.
macro_rules! param {
    ([$($generics:tt)*] $ty:ty => $item:ty, $access:expr, |$params:ident| $fetch:expr) => {
        param!([$($generics)*] $ty => $item, keeps (), $access, |$params| $fetch);
    };
    ([$($generics:tt)*] $ty:ty => $item:ty, keeps $kept:ty, $access:expr, |$params:ident| $fetch:expr) => {
        // SAFETY: argued at each use of this macro.
        unsafe impl<$($generics)*> SystemParam for $ty {
            type Item<'w> = $item;
            type Kept = $kept;
            const ACCESS: Access = $access;

            #[inline(always)]
            unsafe fn fetch<'w>($params: &mut Params<'w>) -> Self::Item<'w> {
                $fetch
            }
        }
    };
}

pub(super) use param;

param!([D: QueryData, F: QueryFilter] Query<'_, D, F> => Query<'w, D, F>, Access::Query(Self::NODE), |params| {
    let plan = &params.context.plans[params.next() as usize];
    // SAFETY: the binding is this query's plan, which `ready` has refreshed. `validate` has found
    // that it aliases neither itself nor another parameter.
    unsafe { Query::new(params.store(), plan, params.context.stamps) }
});

param!([] Commands<'_> => Commands<'w>, Access::Commands, |params| {
    params.skip(1);
    // SAFETY: the core outlives the call. The scope is used only to reach the queue and the
    // allocator's promises, which no other system is using.
    let core = unsafe { params.context.core.as_ref() };
    Scope::root(core, params.context.memory.transient).queue()
});

param!([] ScopeMut<'_> => ScopeMut<'w>, Access::Exclusive, |params| {
    params.skip(1);
    // SAFETY: it is the only parameter of the only running system, so the borrow is exclusive.
    ScopeMut::root(unsafe { &mut *params.context.core.as_ptr() })
});

param!([T: Input] CommandBatch<'_, T> => CommandBatch<'w, T>, Access::Input(T::INFO.erased()), |params| {
    params.skip(1);
    // SAFETY: this parameter is not exclusive.
    let name = unsafe { params.store() }.names.of(T::INFO.erased());
    params.context.input.map_or(CommandBatch::EMPTY, |input| input.batch_named(name))
});
