//! A system on its way from the `#[system]` macro to being called.
//!
//! A [`Definition`] is checked to give a [`Valid`], which is bound to one world to give a
//! [`Prepared`]. Their fields are private, so no step can be skipped or undone.
#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::arguments::{Argument, Arguments};
use super::output::{Outcome, Returned};
use super::param::{Binding, CursorId, LocalId, Params, SingleTest, SystemContext};
use super::rules::{Place, SystemKind, validate};
use crate::access::{Access, Role};
use crate::component::AnyRef;
use crate::error::{Error, ScheduleError, SingleError};
use crate::query::RunStamps;
use crate::scope::Core;
use crate::session::TickInput;
use crate::store::{
    ChannelId, ChannelKey, Column, Cursor, Plan, Stamp, Store, SystemId, SystemKey, SystemState, Watch,
    Watched, WorldId, raise,
};
use crate::type_names::{arguments_around, generic_owner};

/// What a `#[system]` function returns when it is called.
#[must_use = "a system is run through a world, as in `world.run_system(name)`, and not called"]
pub struct System<K>(pub(crate) Definition, PhantomData<K>);

impl<K> System<K> {
    /// # Safety
    /// `run` must pass the same access to [`Call::begin`] each time, and fetch exactly the parameters
    /// that it describes, once each and in order. It may return an error only if it is `fallible`.
    pub unsafe fn new(
        name: &'static str,
        closure: &'static str,
        run: fn(Call<'_>) -> Returned,
        fallible: bool,
    ) -> Self {
        let mut params = &[][..];
        _ = run(Call::Describe(&mut params));
        let fallible = fallible || Access::Group(params).has_single();
        Self(Definition { name, closure, params, run, fallible, arguments: None }, PhantomData)
    }

    /// Makes adding the system an error, because of its arguments.
    pub(crate) fn refused(mut self, reason: &str) -> Self {
        self.0.arguments_mut().refusal = Some(reason.into());
        self
    }
}

/// Gives a system the value of its next `#[arg]` parameter.
pub fn with_argument<K, T: Argument>(mut system: System<K>, value: T) -> System<K> {
    system.0.arguments_mut().push(value);
    system
}

impl<K> Clone for System<K> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

/// What a system's function is called for. One function serves both ends, so that it names the type
/// of each parameter once, in a place where the type can borrow for the run.
#[derive(Debug)]
pub enum Call<'w> {
    /// To learn what its parameters touch.
    Describe(&'w mut &'static [Access]),
    /// To run the system.
    Run(Params<'w>),
}

impl<'w> Call<'w> {
    /// Declares the system's access, and gives its parameters if it is to run.
    #[inline]
    pub fn begin(self, access: &'static [Access]) -> Option<Params<'w>> {
        match self {
            Self::Describe(answer) => {
                *answer = access;
                None
            }
            Self::Run(params) => Some(params),
        }
    }
}

impl<K> fmt::Debug for System<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("System").field(&self.0.name).finish()
    }
}

/// A system's function, together with the access that it is promised to stay within.
#[derive(Clone)]
pub(crate) struct Definition {
    name: &'static str,
    /// The compiler's name of a closure in the function, which shows its generic arguments.
    closure: &'static str,
    params: &'static [Access],
    fallible: bool,
    run: fn(Call<'_>) -> Returned,
    arguments: Option<Arc<Arguments>>,
}

impl Definition {
    #[inline]
    pub(crate) fn name(&self) -> &'static str {
        self.name
    }

    /// The name, with any generic arguments and the values of any `#[arg]` parameters.
    pub(crate) fn full_name(&self) -> String {
        let values = self.arguments.as_ref().map(|arguments| format!("({})", arguments.texts.join(", ")));
        format!(
            "{}{}{}{}",
            generic_owner(self.closure),
            self.name,
            arguments_around(self.closure),
            values.unwrap_or_default()
        )
    }

    /// The compiler's name of the function.
    pub(crate) fn function(&self) -> &'static str {
        self.closure.trim_end_matches("::{{closure}}")
    }

    fn arguments_mut(&mut self) -> &mut Arguments {
        Arc::make_mut(self.arguments.get_or_insert_default())
    }

    /// What each parameter touches.
    pub(crate) fn params(&self) -> &'static [Access] {
        self.params
    }

    /// What the parameters touch together.
    pub(crate) fn access(&self) -> Access {
        Access::Group(self.params())
    }

    /// Whether the system returns a `Result`, or takes a `Single`.
    pub(crate) fn is_fallible(&self) -> bool {
        self.fallible
    }

    pub(crate) fn checked(&self, kind: SystemKind) -> Result<Valid, ScheduleError> {
        self.checked_in(Place::Stage, kind)
    }

    pub(crate) fn checked_in(&self, place: Place, kind: SystemKind) -> Result<Valid, ScheduleError> {
        if let Some(reason) = self.arguments.as_ref().and_then(|arguments| arguments.refusal.clone()) {
            return Err(ScheduleError::InvalidSystem { system: self.name, reason });
        }
        validate(self.name, &self.access(), kind, place)?;
        // A `Default` may panic, so it runs before anything is added.
        let mut locals = Vec::new();
        self.access().for_each_leaf(&mut |leaf| {
            if let Access::Local(ty) = leaf {
                locals.push(Column::with_default(ty));
            }
        });
        Ok(Valid(self.clone(), kind, locals))
    }
}

/// A system that has passed its checks, with its fresh `Local`s.
pub(crate) struct Valid(Definition, SystemKind, Vec<Column>);

impl Valid {
    /// Registers the types that the system names, and gives it a fresh state.
    pub(crate) fn prepare(self, stage: &Arc<str>, store: &mut Store) -> Prepared {
        let Self(definition, kind, locals) = self;
        let key = SystemKey::new(Arc::clone(stage), definition.name);
        let mut state = SystemState::new(key, kind == SystemKind::Transient);
        let (mut bindings, mut locals) = (Vec::new(), locals.into_iter());
        definition.access().for_each_leaf(&mut |leaf| {
            bindings.push(bind(leaf, definition.access(), &mut state, &mut locals, store))
        });
        let has_single = definition.access().has_single();
        Prepared {
            has_single,
            has_lookup: definition.access().lookups(|_| true) > 0,
            keeps_books: has_single || !state.watches.is_empty() || !state.locals.is_empty(),
            definition,
            kind,
            world: store.id.clone(),
            bindings: bindings.into(),
            versions: Versions::default(),
            watches: !state.watches.is_empty(),
            state: match kind {
                SystemKind::OneOff => StateLocation::Owned(Box::new(state)),
                _ => StateLocation::Store(store.systems.add(state)),
            },
        }
    }
}

/// Registers what one leaf of a system's access needs, in the store and in the system's state.
fn bind(
    leaf: Access,
    all: Access,
    state: &mut SystemState,
    locals: &mut impl Iterator<Item = Column>,
    store: &mut Store,
) -> Binding {
    match leaf {
        Access::Query(node) => {
            node.for_each_term(&mut |ty, role, _| {
                let of = Watched::Component(store.component(ty).id);
                if role.watches() {
                    state.watch(Watch { of, ty, role });
                }
            });
            Binding::Query(Box::new(Plan::new(node)))
        }
        Access::Single(test) => Binding::Single(*test.downcast_ref().expect("only `Single` declares this")),
        Access::Resource { ty, watches, .. } => {
            let id = store.resources.id(ty);
            if watches {
                state.watch(Watch { of: Watched::Resource(id), ty, role: Role::Changed });
            }
            Binding::MissingResource(id)
        }
        Access::Relation { ty, .. } => Binding::Relation(store.relations.id(ty, &store.names)),
        Access::Index(ty, new) => {
            let new = *new.downcast_ref().expect("only `Lookup` declares this");
            Binding::Index(store.index_of(ty, new), all.writes_component(ty.id))
        }
        Access::Events { ty, write: true } => Binding::Channel(store.channels.id(ty)),
        Access::Events { ty, write: false } => bind_cursor(store.channels.id(ty), state, store),
        Access::Removed(ty) => {
            bind_cursor(store.channel(ChannelKey { subject: ty, removals: true }), state, store)
        }
        Access::Local(_) => {
            state.locals.push(locals.next().expect("one was made for each"));
            Binding::Local(LocalId(state.locals.len() - 1))
        }
        Access::Input(ty) => {
            store.register_input(ty);
            Binding::Context
        }
        Access::Trigger(..) | Access::Commands | Access::Exclusive | Access::Group(_) | Access::Set(_) => {
            Binding::Context
        }
    }
}

fn bind_cursor(channel: ChannelId, state: &mut SystemState, store: &Store) -> Binding {
    state.cursors.push(Cursor::new(channel, &store.channels[channel]));
    Binding::Cursor(CursorId(state.cursors.len() - 1))
}

enum StateLocation {
    /// In the store, where snapshots and checksums find it.
    Store(SystemId),
    /// A system that is run once leaves nothing in the store.
    Owned(Box<SystemState>),
}

/// While these stay the same, the pointers in a system's bindings stay valid.
#[derive(Default)]
struct Versions {
    tables: u64,
    resources: u64,
}

impl Versions {
    #[inline]
    fn of(store: &Store) -> Self {
        Self { tables: store.tables.version(), resources: store.resources.version() }
    }

    #[inline]
    fn are_current(&self, store: &Store) -> bool {
        self.tables == store.tables.version() && self.resources == store.resources.version()
    }
}

/// A system that has been bound to one world, and can be run on that world.
pub(crate) struct Prepared {
    definition: Definition,
    kind: SystemKind,
    world: WorldId,
    state: StateLocation,
    /// One for each leaf of its access.
    bindings: Box<[Binding]>,
    /// The store's versions when `ready` last succeeded.
    versions: Versions,
    /// Whether it looks for changes, and so must remember when it last ran.
    watches: bool,
    has_single: bool,
    /// Whether it has either of those, or a `Local`. Most systems have none.
    keeps_books: bool,
    has_lookup: bool,
}

impl Prepared {
    #[inline]
    pub(crate) fn definition(&self) -> &Definition {
        &self.definition
    }

    /// Where its state is in the store, unless it is run only once.
    pub(crate) fn id(&self) -> Option<SystemId> {
        match self.state {
            StateLocation::Store(id) => Some(id),
            StateLocation::Owned(_) => None,
        }
    }

    /// Brings the bindings up to date, and checks that the required resources are there.
    ///
    /// # Panics
    /// If the system was prepared for another world.
    #[inline]
    pub(crate) fn ready(&mut self, store: &Store) -> Result<(), Error> {
        if self.world == store.id && self.versions.are_current(store) { Ok(()) } else { self.refresh(store) }
    }

    #[inline(never)]
    fn refresh(&mut self, store: &Store) -> Result<(), Error> {
        assert!(self.world == store.id, "a system runs only on the world that it was added to");
        if self.versions.tables != store.tables.version() {
            for binding in &mut self.bindings {
                if let Binding::Query(plan) = binding {
                    plan.refresh(&store.tables, &store.components);
                }
            }
        }
        // No version of the tables is zero, so that marks a system that has never been ready.
        if self.versions.resources != store.resources.version() || self.versions.tables == 0 {
            self.find_resources(store)?;
        }
        self.versions = Versions::of(store);
        Ok(())
    }

    #[cold]
    fn find_resources(&mut self, store: &Store) -> Result<(), Error> {
        let (mut bindings, mut missing) = (self.bindings.iter_mut(), None);
        self.definition.access().for_each_leaf(&mut |leaf| {
            let binding = bindings.next().expect("a binding for each leaf");
            if let Binding::Resource(id, _) | Binding::MissingResource(id) = *binding {
                *binding = Binding::resource(id, store);
            }
            if let (Binding::MissingResource(_), Access::Resource { ty, required: true, .. }) =
                (binding, leaf)
            {
                missing.get_or_insert(ty);
            }
        });
        let system = Some(self.definition.name);
        missing.map_or(Ok(()), |ty| Err(Error::ResourceNotFound { resource: ty.type_name(), system }))
    }

    /// Brings the indexes of its `Lookup`s up to date. It must be [`ready`](Self::ready) for the store.
    #[inline]
    pub(crate) fn refresh_indexes(&self, store: &mut Store) {
        #[inline(never)]
        fn refresh(bindings: &[Binding], store: &mut Store) {
            for binding in bindings {
                if let &Binding::Index(id, _) = binding {
                    store.refresh_index(id);
                }
            }
        }

        if self.has_lookup {
            refresh(&self.bindings, store);
        }
    }

    /// How many rows the tables of its queries hold.
    #[cfg(feature = "parallel")]
    pub(crate) fn rows(&self, store: &Store) -> usize {
        let tables = self.bindings.iter().flat_map(|binding| match binding {
            Binding::Query(plan) => &plan.tables[..],
            _ => &[],
        });
        tables.map(|&id| store.tables[id].rows.len()).sum()
    }

    /// Runs the system with the world to itself.
    ///
    /// # Panics
    /// If [`ready`](Self::ready) would fail.
    #[inline]
    pub(crate) fn run(&mut self, core: &mut Core, input: Option<&TickInput>) -> Outcome {
        self.run_on(core, input, None)
    }

    /// The same for an observer, with the event or the entity that has set it off.
    #[inline]
    pub(crate) fn observe(&mut self, core: &mut Core, subject: &AnyRef<'_>) -> Outcome {
        self.run_on(core, None, Some(subject))
    }

    #[inline(always)]
    fn run_on(
        &mut self,
        core: &mut Core,
        input: Option<&TickInput>,
        subject: Option<&AnyRef<'_>>,
    ) -> Outcome {
        // Returning this error beside the outcome would cost more than looking twice does.
        self.ready(&core.store).expect("the caller has made the system ready");
        self.refresh_indexes(&mut core.store);
        let this_run = core.store.clock;
        core.store.clock += 1;
        // SAFETY: `ready` has just succeeded on this core. It is borrowed exclusively, so no other
        // system is using it.
        unsafe { self.call(NonNull::from_mut(core), input, subject, this_run) }
    }

    /// Calls the system, perhaps while others run. Its writes get the stamp `this_run`.
    ///
    /// # Safety
    /// [`ready`](Self::ready) must have succeeded on this core since its structure last changed.
    /// Meanwhile this system must not be called again, nothing that conflicts with its access may
    /// run, and only one system may queue commands. For an exclusive system, `core` must come from an
    /// exclusive borrow.
    #[inline(always)]
    pub(crate) unsafe fn call(
        &self,
        core: NonNull<Core>,
        input: Option<&TickInput>,
        subject: Option<&AnyRef<'_>>,
        this_run: Stamp,
    ) -> Outcome {
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("system", name = self.definition.name).entered();
        let state = match &self.state {
            &StateLocation::Store(id) => {
                // SAFETY: the core is valid. The systems' states are in an allocation of their own, which
                // not even an exclusive system can reach, and nothing else of this borrow is kept.
                let systems = unsafe { &core.as_ref().store.systems.all };
                if self.keeps_books && !systems[id].locals.is_empty() {
                    raise(systems.flag(id));
                }
                &systems[id]
            }
            StateLocation::Owned(state) => state,
        };
        let mut stamps = RunStamps { last_run: 0, this_run, simulating: self.kind == SystemKind::Simulation };
        if self.keeps_books {
            stamps.last_run = state.last_run();
            // SAFETY: the caller's promises are passed on.
            if self.has_single && !unsafe { self.singles_match(core, stamps) }? {
                return Ok(false);
            }
            if self.watches {
                state.last_run.store(this_run, Relaxed);
            }
        }
        let arguments = &self.definition.arguments;
        let context = SystemContext { core, state, input, subject, stamps, arguments };
        // SAFETY: the bindings and the state were made for this definition. The caller promises that
        // the bindings are up to date, and holds the access.
        (self.definition.run)(Call::Run(unsafe { Params::new(&context, &self.bindings) })).outcome()
    }

    /// Whether each `Single` has a match. One that has several is an error, unless another has none.
    ///
    /// # Safety
    /// As for [`call`](Self::call).
    #[inline(never)]
    unsafe fn singles_match(&self, core: NonNull<Core>, stamps: RunStamps) -> Outcome {
        let mut outcome = Ok(());
        for pair in self.bindings.array_windows() {
            let [Binding::Query(plan), Binding::Single(SingleTest(test))] = pair else { continue };
            // SAFETY: the plan is that of the test's own query and is up to date, and the caller holds the
            // query's access. A system with a query is not exclusive, so the store may be shared.
            match unsafe { test(&core.as_ref().store, plan, stamps) } {
                Err(SingleError::None(_)) => return Ok(false),
                found => outcome = outcome.and(found),
            }
        }
        Ok(outcome.map(|()| true)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "only on the world that it was added to")]
    fn a_system_refuses_another_world() {
        // SAFETY: the function has no parameters, and fetches none.
        let system = unsafe { System::<()>::new("idle", "", |_| Returned::default(), false) };
        let (mut home, mut other) = (Core::new(), Core::new());
        let valid = system.0.checked(SystemKind::OneOff).unwrap();
        let mut prepared = valid.prepare(&"stage".into(), &mut home.store);
        assert!(prepared.run(&mut home, None).is_ok());
        _ = prepared.run(&mut other, None);
    }
}
