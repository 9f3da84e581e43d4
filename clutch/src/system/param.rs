//! The trait of system parameters, and how each parameter is fetched.
//!
//! Systems share the store while they run, so fetching is where their declared access is turned into
//! references. The parameter types themselves are safe wrappers around those references.
#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;

use super::arguments::{Argument, Arguments};
use super::events::{EventReader, EventWriter, Removed};
use super::hierarchy::Hierarchy;
use super::resource::{Entered, Exists, Local, Res, ResMut};
use super::single::Single;
use super::tick::{Sessions, Tick};
use super::trigger::{On, OnAdd, OnDiscard, OnInsert, OnRelate, OnRemove, OnUnrelate};
use crate::access::{Access, Trigger};
use crate::component::{
    Abilities, AnyRef, Component, Event, Indexed, Info, Input, NESTED_LOCAL, Relation, Resource, States,
    Tracked,
};
use crate::error::SingleError;
use crate::query::{Lookup, Query, QueryData, QueryFilter, Relations, RelationsMut, RunStamps};
use crate::scope::{Commands, Core, Scope, ScopeMut};
use crate::session::{CommandBatch, TickInput};
use crate::store::{
    Changes, Channel, ChannelId, Cursor, Id, IndexId, NewIndex, Plan, RelationId, ResourceId, Store,
    SystemState,
};

/// Something that a [`#[system]`](macro@crate::system) can take.
///
/// | Parameter | Gives |
/// |---|---|
/// | [`Query<D, F>`] | entities and their components |
/// | [`Single<D, F>`] | the one entity that matches |
/// | [`Res<T>`] or `&T`, [`ResMut<T>`] or `&mut T` | a resource, which must be there |
/// | `Option<Res<T>>`, `Option<ResMut<T>>` | a resource that may be missing |
/// | [`Commands`] | a queue that is applied when the system returns |
/// | [`EventReader<E>`], [`EventWriter<E>`] | events |
/// | [`Removed<C>`] | the entities that have lost a tracked component |
/// | [`Hierarchy`] | parents and children |
/// | [`Relations<R>`], [`RelationsMut<R>`] | the edges of a relation |
/// | [`Lookup<C>`] | entities by the value of an indexed component |
/// | [`Local<T>`] | the system's own state |
/// | [`ParamSet<(A, B)>`] | parameters that conflict, one at a time |
/// | [`CommandBatch<T>`], [`Sessions`], [`Tick`] | this tick's input and number |
/// | [`On<E>`], [`OnAdd<C>`], [`OnInsert<C>`], [`OnDiscard<C>`], [`OnRemove<C>`], [`OnRelate<R>`], [`OnUnrelate<R>`] | what has set an observer off, as the first parameter |
/// | [`ScopeMut`] | the whole world, as the only parameter |
/// | a struct with [`#[derive(SystemParam)]`](macro@crate::SystemParam) | a named group of these |
///
/// # Safety
/// Implement it only by derive. `fetch` must take one binding for each leaf of `ACCESS`, in order,
/// and reach nothing that `ACCESS` does not declare. If `ACCESS` is a `Local`, it is of `Kept`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system parameter",
    label = "a system cannot take this",
    note = "use `Query`, `Single`, `Res`, `ResMut`, `Commands`, `Local`, `EventReader`, `EventWriter`, `On`, or a struct with `#[derive(SystemParam)]`",
    note = "for a value that is given when the system is scheduled, put the parameter first and mark it `#[arg]`",
    note = "`&T` and `&mut T` need `#[derive(Resource)]` on `T`; for the whole world, take a `ScopeMut`"
)]
pub unsafe trait SystemParam {
    /// The same parameter, borrowing for `'w`.
    #[doc(hidden)]
    type Item<'w>: for<'again> SystemParam<Item<'again> = Self::Item<'again>>;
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

/// Where the data of one leaf of a system's access is.
pub(super) enum Binding {
    Query(Box<Plan>),
    Resource(ResourceId, ResourcePtr),
    MissingResource(ResourceId),
    /// The channel that an `EventWriter` sends to.
    Channel(ChannelId),
    Cursor(CursorId),
    Local(LocalId),
    Relation(RelationId),
    /// With whether the system also writes the component, as it can in a `ParamSet`.
    Index(IndexId, bool),
    /// It follows the binding of its query.
    Single(SingleTest),
    /// The parameter needs nothing but the [`SystemContext`].
    Context,
}

/// Says whether one entity matches a query. It is as unsafe as `Query::new` for that query.
#[derive(Clone, Copy)]
pub(super) struct SingleTest(pub(super) unsafe fn(&Store, &Plan, RunStamps) -> Result<(), SingleError>);

/// A position in the cursors of a system's state.
#[derive(Clone, Copy)]
pub(super) struct CursorId(pub(super) usize);

/// A position in the locals of a system's state.
#[derive(Clone, Copy)]
pub(super) struct LocalId(pub(super) usize);

/// The addresses of a resource and its write flag. They hold until the resources' version changes.
pub(super) struct ResourcePtr {
    value: *mut u8,
    written: NonNull<AtomicU8>,
}

// SAFETY: the pointers lead into the resources, which are `Send` and `Sync`.
unsafe impl Send for ResourcePtr {}
// SAFETY: as above.
unsafe impl Sync for ResourcePtr {}

impl Binding {
    /// Looks up where a resource is now.
    pub(super) fn resource(id: ResourceId, store: &Store) -> Self {
        let column = &store.resources.columns[id];
        if column.len() == 0 {
            return Self::MissingResource(id);
        }
        let written = NonNull::from_ref(store.resources.columns.flag(id));
        Self::Resource(id, ResourcePtr { value: column.values().data(), written })
    }
}

/// What a running system can reach.
pub(super) struct SystemContext<'w> {
    pub(super) core: NonNull<Core>,
    pub(super) state: &'w SystemState,
    pub(super) input: Option<&'w TickInput>,
    /// The event or the entity that has set an observer off.
    pub(super) subject: Option<&'w AnyRef<'w>>,
    pub(super) stamps: RunStamps,
    pub(super) arguments: &'w Option<Arc<Arguments>>,
}

/// The parameters of a running system that are still to be fetched.
#[derive(Clone)]
pub struct Params<'w> {
    context: &'w SystemContext<'w>,
    /// The next binding, or the end of the list. With no length, the whole struct fits two registers.
    next: *const Binding,
}

impl<'w> Params<'w> {
    /// # Safety
    /// The bindings must be up to date for the context's core and state, and for `'w` the caller
    /// must hold the access that they were made for. The result may be given only to the system that
    /// declared that access.
    #[inline]
    pub(super) unsafe fn new(context: &'w SystemContext<'w>, bindings: &'w [Binding]) -> Self {
        Self { context, next: bindings.as_ptr() }
    }

    /// A clone of the value of one `#[arg]` parameter.
    #[inline]
    pub fn argument<T: Argument>(&self, index: usize) -> T {
        self.context
            .arguments
            .as_ref()
            .and_then(|all| all.get(index))
            .expect("a system is made with its arguments")
    }

    /// Takes the next binding.
    ///
    /// # Safety
    /// One must be left.
    #[inline]
    unsafe fn next(&mut self) -> &'w Binding {
        // SAFETY: it is within the list, which lives for `'w`.
        let binding = unsafe { &*self.next };
        self.skip(1);
        binding
    }

    #[inline]
    fn skip(&mut self, leaves: usize) {
        self.next = self.next.wrapping_add(leaves);
    }

    /// Takes the binding of an observer's trigger, and gives what has set it off.
    #[inline]
    fn subject<T: 'static>(&mut self) -> &'w T {
        self.skip(1);
        let subject = self.context.subject.and_then(AnyRef::downcast);
        subject.expect("an observer is run only by its own trigger")
    }

    /// # Safety
    /// The system must not be exclusive.
    #[inline]
    unsafe fn store(&self) -> &'w Store {
        // SAFETY: the core outlives the call, and only an exclusive system borrows it mutably.
        unsafe { &(*self.context.core.as_ptr()).store }
    }

    /// The stamps of a resource that is there, if it is tracked, and whether the system has yet to see it.
    ///
    /// # Safety
    /// The system must not be exclusive.
    #[inline]
    unsafe fn resource_changes<T: Resource>(&self, id: ResourceId) -> (Option<&'w Changes>, bool) {
        // SAFETY: passed on to the caller.
        let changes =
            T::INFO.erased().tracked.then(|| unsafe { self.store() }.resources.columns[id].changes());
        let changes = changes.flatten();
        (changes, changes.is_some_and(|changes| changes.get(0).changed > self.context.stamps.last_run))
    }

    /// # Safety
    /// The next binding must be the resource `T`, which nothing may write for `'w`.
    #[inline]
    unsafe fn resource<T: Resource>(&mut self) -> Option<Res<'w, T>> {
        // SAFETY: the caller vouches that the next binding is this parameter's.
        let Binding::Resource(id, resource) = (unsafe { self.next() }) else { return None };
        // SAFETY: the binding is up to date, so it points at a `T`, which nothing writes. A system that takes
        // a resource is not exclusive.
        Some(unsafe { Res::new(&*resource.value.cast(), self.resource_changes::<T>(*id).1) })
    }

    /// # Safety
    /// The next binding must be the resource `T`, which nothing else may touch for `'w`.
    #[inline]
    unsafe fn resource_mut<T: Resource>(&mut self) -> Option<ResMut<'w, T>> {
        // SAFETY: the caller vouches that the next binding is this parameter's.
        let Binding::Resource(id, resource) = (unsafe { self.next() }) else { return None };
        // SAFETY: a system that takes a resource is not exclusive.
        let (changes, changed) = unsafe { self.resource_changes::<T>(*id) };
        let tracking = changes.map(|changes| (changes, self.context.stamps.this_run));
        // SAFETY: the binding is up to date, so it points at a `T`, which the caller has to itself.
        Some(unsafe {
            ResMut::new(&mut *resource.value.cast(), resource.written.as_ref(), tracking, changed)
        })
    }

    /// # Safety
    /// The next binding must be a cursor, to whose channel nothing is sent for `'w`.
    #[inline]
    unsafe fn cursor(&mut self) -> (&'w Channel, &'w Cursor) {
        // SAFETY: the caller vouches that the next binding is this parameter's.
        let Binding::Cursor(id) = (unsafe { self.next() }) else { unreachable!() };
        let cursor = &self.context.state.cursors[id.0];
        // SAFETY: an exclusive system has no other parameter, so a system with a cursor is not one.
        (&unsafe { self.store() }.channels[cursor.channel], cursor)
    }
}

impl fmt::Debug for Params<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Params").field(&self.context.state.key.name).finish()
    }
}

/// A parameter of a system, which gives both its access and its value.
///
/// A macro in a type may expand differently each time, so `#[system]` writes the type once, for
/// [`declare`]. `P` has no bound here, so that a type that is not a parameter is reported only there.
#[derive(Debug)]
pub struct Declared<'w, P> {
    access: Access,
    fetch: unsafe fn(&mut Params<'w>) -> P,
}

/// Declares a parameter. `kept` describes its value if it is a [`Local`].
pub const fn declare<'w, P: SystemParam>(kept: &'static Info<P::Kept>) -> Declared<'w, P::Item<'w>> {
    Declared { access: P::ACCESS.probed(kept), fetch: P::fetch }
}

impl<'w, P> Declared<'w, P> {
    /// What the parameter touches.
    pub const fn access(&self) -> Access {
        self.access
    }

    /// # Safety
    /// The next bindings must be those of [`access`](Self::access), which must be held for `'w`.
    #[inline]
    pub unsafe fn fetch(&self, params: &mut Params<'w>) -> P {
        // SAFETY: the function and the access are those of one type, so this is what it asks.
        unsafe { (self.fetch)(params) }
    }
}

/// Implements [`SystemParam`] for one of the library's types.
macro_rules! param {
    ([$($generics:tt)*] $ty:ty => $item:ty, $access:expr, |$params:ident| $fetch:expr) => {
        param!([$($generics)*] $ty => $item, keeps (), $access, |$params| $fetch);
    };
    ([$($generics:tt)*] $ty:ty => $item:ty, keeps $kept:ty, $access:expr, |$params:ident| $fetch:expr) => {
        // SAFETY: each use below takes one binding for each leaf of its access, and argues that it reaches
        // only what it declares.
        unsafe impl<$($generics)*> SystemParam for $ty {
            type Item<'w> = $item;
            type Kept = $kept;
            const ACCESS: Access = $access;

            #[inline]
            unsafe fn fetch<'w>($params: &mut Params<'w>) -> Self::Item<'w> {
                $fetch
            }
        }
    };
}

param!([D: QueryData, F: QueryFilter] Query<'_, D, F> => Query<'w, D, F>, Access::Query(Self::NODE), |params| {
    // SAFETY: the caller vouches that the next binding is this parameter's.
    let Binding::Query(plan) = (unsafe { params.next() }) else { unreachable!() };
    // SAFETY: the binding is this query's plan, which is up to date. The system's checks have found
    // that the query aliases neither itself nor another parameter.
    unsafe { Query::new(params.store(), plan, params.context.stamps) }
});

impl<D: QueryData, F: QueryFilter> Single<'_, D, F> {
    const LEAVES: &'static [Access] = &[
        <Query<'_, D, F>>::ACCESS,
        Access::Single(&SingleTest(|store, plan, stamps| {
            // SAFETY: the caller of the test makes the promises that `Query::new` asks for.
            unsafe { Query::<D, F>::new(store, plan, stamps) }.single().map(drop)
        })),
    ];
}

param!([D: QueryData, F: QueryFilter] Single<'_, D, F> => Single<'w, D, F>, Access::Group(Self::LEAVES), |params| {
    // SAFETY: the first leaf is that of this query.
    let query = unsafe { <Query<'_, D, F>>::fetch(params) };
    params.skip(1);
    Single::new(query.into_iter().next().expect("a system with no match sits out"))
});

param!([] Commands<'_> => Commands<'w>, Access::Commands, |params| {
    params.skip(1);
    // SAFETY: the core outlives the call. The scope is used only to reach the command queue and to
    // reserve entities, and no other running system does either.
    let core = unsafe { params.context.core.as_ref() };
    Scope::root(core, params.context.state.transient).queue()
});

param!([] ScopeMut<'_> => ScopeMut<'w>, Access::Exclusive, |params| {
    params.skip(1);
    // SAFETY: it is the only parameter of the only running system, so the borrow is exclusive.
    ScopeMut::root(unsafe { &mut *params.context.core.as_ptr() })
});

param!([T: Input] CommandBatch<'_, T> => CommandBatch<'w, T>, Access::Input(T::INFO.erased()), |params| {
    params.skip(1);
    // SAFETY: an exclusive system has no other parameter, so this system is not one.
    let name = unsafe { params.store() }.names.of(T::INFO.erased());
    params.context.input.map_or(CommandBatch::EMPTY, |input| input.batch_named(name))
});

/// The access of a `Res` or a `ResMut`.
const fn resource_access<T: Resource>(write: bool, required: bool) -> Access {
    Access::Resource { ty: T::INFO.erased(), write, required, watches: T::INFO.erased().tracked }
}

/// The access of a parameter that cannot tell whether the resource has changed.
const fn unwatched_access<T: Resource>(write: bool, required: bool) -> Access {
    Access::Resource { ty: T::INFO.erased(), write, required, watches: false }
}

const CHECKED: &str = "resources are checked before a system runs";

param!([T: Resource] Option<Res<'_, T>> => Option<Res<'w, T>>, resource_access::<T>(false, false), |params| {
    // SAFETY: the parameter declares a read of the resource, which excludes any writer.
    unsafe { params.resource() }
});

param!([T: Resource] Option<ResMut<'_, T>> => Option<ResMut<'w, T>>, resource_access::<T>(true, false), |params| {
    // SAFETY: the parameter declares a write of the resource, which excludes every other use.
    unsafe { params.resource_mut() }
});

param!([T: Resource] Res<'_, T> => Res<'w, T>, resource_access::<T>(false, true), |params| {
    // SAFETY: the parameter declares a read of the resource, which excludes any writer.
    unsafe { params.resource() }.expect(CHECKED)
});

param!([T: Resource] ResMut<'_, T> => ResMut<'w, T>, resource_access::<T>(true, true), |params| {
    // SAFETY: the parameter declares a write of the resource, which excludes every other use.
    unsafe { params.resource_mut() }.expect(CHECKED)
});

param!([T: Resource] &T => &'w T, unwatched_access::<T>(false, true), |params| {
    // SAFETY: the parameter declares a read of the resource, which excludes any writer.
    unsafe { params.resource::<T>() }.expect(CHECKED).into_inner()
});

param!([T: Resource] &mut T => &'w mut T, unwatched_access::<T>(true, true), |params| {
    // SAFETY: the parameter declares a write of the resource, which excludes every other use.
    unsafe { params.resource_mut::<T>() }.expect(CHECKED).into_inner()
});

param!([T: Resource] Exists<T> => Exists<T>, unwatched_access::<T>(false, false), |params| {
    // SAFETY: the caller vouches that the next binding is this parameter's.
    Exists(matches!(unsafe { params.next() }, Binding::Resource(..)), PhantomData)
});

param!([S: States] Entered<S> => Entered<S>, Access::NONE, |params| {
    // SAFETY: the system is not exclusive, and what is read here changes only between stages.
    Entered(unsafe { params.store() }.systems.progress().entered)
});

impl<T: Default + Send + 'static> Local<'_, T> {
    /// Placeholder type information, which the macros replace by calling [`Access::probed`].
    const UNPROBED: &'static Info<T> = &Info::local(Abilities::UNKNOWN).named(NESTED_LOCAL);
}

param!([T: Default + Send + 'static] Local<'_, T> => Local<'w, T>, keeps T, Access::Local(Self::UNPROBED.erased()), |params| {
    // SAFETY: the caller vouches that the next binding is this parameter's.
    let Binding::Local(id) = (unsafe { params.next() }) else { unreachable!() };
    let column = &params.context.state.locals[id.0];
    assert!(column.values().as_slice::<T>().len() == 1);
    column.versions().mark_shared(0);
    // SAFETY: the column holds a `T`, as just checked, and only this parameter is bound to it.
    Local::new(unsafe { &mut *column.values().data().cast() })
});

param!([E: Event] EventReader<'_, E> => EventReader<'w, E>, Access::Events { ty: E::INFO.erased(), write: false }, |params| {
    // SAFETY: the parameter declares a read of the channel, which excludes any writer.
    let (channel, cursor) = unsafe { params.cursor() };
    EventReader::new(channel, cursor)
});

param!([E: Event] EventWriter<'_, E> => EventWriter<'w, E>, Access::Events { ty: E::INFO.erased(), write: true }, |params| {
    // SAFETY: the caller vouches that the next binding is this parameter's.
    let Binding::Channel(id) = (unsafe { params.next() }) else { unreachable!() };
    // SAFETY: the parameter declares a write of the channel, which excludes every other use.
    EventWriter::new(unsafe { params.store().channels.get_unchecked_mut(*id) })
});

param!([C: Tracked] Removed<'_, C> => Removed<'w, C>, Access::Removed(C::INFO.erased()), |params| {
    // SAFETY: removals are logged only under an exclusive borrow of the store.
    let (channel, cursor) = unsafe { params.cursor() };
    Removed::new(channel, cursor)
});

param!([E: Event] On<'_, E> => On<'w, E>, Access::Trigger(Trigger::Event, E::INFO.erased()), |params| On(params.subject()));

macro_rules! component_triggers {
    ($($name:ident $trigger:ident),*) => {$(
        param!([C: Component] $name<C> => $name<C>, Access::Trigger(Trigger::$trigger, C::INFO.erased()), |params| {
            $name::new(*params.subject())
        });
    )*};
}

component_triggers!(OnAdd Add, OnInsert Insert, OnDiscard Discard, OnRemove Remove);

param!([R: Relation] OnRelate<R> => OnRelate<R>, Access::Trigger(Trigger::Relate, R::INFO.erased()), |params| {
    OnRelate::new(*params.subject())
});

param!([R: Relation] OnUnrelate<R> => OnUnrelate<R>, Access::Trigger(Trigger::Unrelate, R::INFO.erased()), |params| {
    OnUnrelate::new(*params.subject())
});

param!([R: Relation] Relations<'_, R> => Relations<'w, R>, Access::Relation { ty: R::INFO.erased(), write: false }, |params| {
    params.skip(1);
    // SAFETY: the system is not exclusive, so no edge comes or goes. It declares a read of the values, which
    // excludes any writer.
    Relations::new(unsafe { params.store() }, None)
});

param!([R: Relation] RelationsMut<'_, R> => RelationsMut<'w, R>, Access::Relation { ty: R::INFO.erased(), write: true }, |params| {
    // SAFETY: the caller vouches that the next binding is this parameter's.
    let &Binding::Relation(id) = (unsafe { params.next() }) else { unreachable!() };
    // SAFETY: the system is not exclusive. It declares a write of the values, which excludes every other use.
    unsafe { RelationsMut::new(params.store(), id, None) }
});

param!([C: Indexed] Lookup<'_, C> => Lookup<'w, C>, Access::Index(C::INFO.erased(), &const { NewIndex::of::<C>() }), |params| {
    // SAFETY: the caller vouches that the next binding is this parameter's, so the system is not exclusive.
    let (&Binding::Index(id, also_writes), store) = (unsafe { (params.next(), params.store()) }) else { unreachable!() };
    if also_writes {
        store.refresh_index_in_place(id);
    }
    // SAFETY: an index changes only under an exclusive borrow of the store, or just above. There the system
    // writes `C`, so no other has a `Lookup` of it. `validate` allows it only this one, which conflicts with the
    // writer unless a `ParamSet` lends both, and that has taken back what it lent before.
    Lookup::new(unsafe { &*store.indexes[id.index()].index.data_ptr() }.typed())
});

param!([] Tick => Tick, Access::NONE, |params| {
    // SAFETY: the system is not exclusive, and what is read here changes only between ticks.
    Tick::new(unsafe { params.store() }.tick)
});

param!([] Sessions<'_> => Sessions<'w>, Access::NONE, |params| {
    // SAFETY: the system is not exclusive, and what is read here changes only between ticks.
    Sessions::new(&unsafe { params.store() }.roster)
});

param!([] Hierarchy<'_> => Hierarchy<'w>, Access::NONE, |params| {
    // SAFETY: the system is not exclusive, and links change only under an exclusive borrow of the store.
    Hierarchy::new(unsafe { params.store() })
});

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
    /// Its next binding is the first one of the first member.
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
