//! What `#[system]` makes of a function, and the rules that it must meet to be run.
#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;

use super::param::Params;
use crate::access::{Access, Role, by_type_id};
use crate::component::TypeInfo;
use crate::error::{BoxedError, ScheduleError};

/// What a system returned: whether the systems that it guards should run, or its error.
pub(crate) type Outcome = Result<bool, BoxedError>;

/// Marks a system that returns nothing or a `Result`.
#[derive(Debug)]
pub struct Action;

/// Marks a system that returns `bool`.
#[derive(Debug)]
pub struct Condition;

mod sealed {
    pub trait Sealed {}
    impl Sealed for () {}
    impl Sealed for bool {}
    impl<T, E> Sealed for Result<T, E> {}
}

/// What a system may return.
#[diagnostic::on_unimplemented(
    message = "a system cannot return `{Self}`",
    note = "return `()`, a `Result<(), E>` whose error converts into `Box<dyn Error + Send + Sync>`, or `bool` for a condition"
)]
#[allow(missing_docs)]
pub trait Output: sealed::Sealed {
    type Marker;
    const CONDITION: bool = false;
    const FALLIBLE: bool = false;

    fn outcome(self) -> Result<bool, Box<dyn std::error::Error + Send + Sync>>;
}

impl Output for () {
    type Marker = Action;

    #[inline(always)]
    fn outcome(self) -> Outcome {
        Ok(true)
    }
}

impl Output for bool {
    type Marker = Condition;
    const CONDITION: bool = true;

    #[inline(always)]
    fn outcome(self) -> Outcome {
        Ok(self)
    }
}

#[diagnostic::do_not_recommend]
impl<E: Into<BoxedError>> Output for Result<(), E> {
    type Marker = Action;
    const FALLIBLE: bool = true;

    #[inline(always)]
    fn outcome(self) -> Outcome {
        self.map(|()| true).map_err(Into::into)
    }
}

/// What a `#[system]` function returns when it is called.
#[must_use = "a system is run through a world, as in `world.run_system(name)`, and not called"]
pub struct System<K>(pub(crate) Definition, PhantomData<K>);

impl<K> System<K> {
    /// # Safety
    /// `run` must fetch exactly the parameters that `params` describes, once each and in order, and
    /// may return an error only if it is `fallible`.
    pub unsafe fn new(
        name: &'static str,
        params: &'static [Access],
        run: fn(Params<'_>) -> Outcome,
        fallible: bool,
    ) -> Self {
        Self(Definition { name, access: Access::Group(params), run, fallible }, PhantomData)
    }
}

impl<K> fmt::Debug for System<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("System").field(&self.0.name).finish()
    }
}

/// What a system is run for, which decides what it may touch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SystemKind {
    Simulation,
    Transient,
    /// It is run once, by hand, and may do what its caller could.
    OneOff,
}

#[derive(Clone, Copy)]
pub(crate) struct Definition {
    pub(crate) name: &'static str,
    pub(crate) access: Access,
    pub(crate) fallible: bool,
    pub(super) run: fn(Params<'_>) -> Outcome,
}

impl Definition {
    pub(super) fn validate(&self, kind: SystemKind) -> Result<(), ScheduleError> {
        let mut reason = by_type_id::within(&self.access).map(|clash| clash.to_string());
        let mut refuse = |why: String| _ = reason.get_or_insert(why);
        self.for_each_use(&mut |ty, how| match (kind, how) {
            (SystemKind::Simulation, Use::Query(_) | Use::Follow) if ty.transient => refuse(format!(
                "it reads `{ty:?}`, which is transient and so may differ between peers; move the \
                 system to a `.transient()` schedule, or make the type simulation state"
            )),
            (SystemKind::Transient, Use::Query(Role::Write) | Use::Write) if !ty.transient => {
                refuse(format!(
                    "it is in a transient schedule but writes `{ty:?}`, which is simulation state; \
                 only read the type, or mark it `transient`"
                ))
            }
            _ => {}
        });
        if kind == SystemKind::Transient && self.access.is_exclusive() {
            refuse("it is in a transient schedule, where a `ScopeMut` could change simulation state; take queries and resources".into());
        }
        reason.map_or(Ok(()), |reason| Err(ScheduleError::InvalidSystem { system: self.name, reason }))
    }

    /// Calls `visit` with each component, resource, event and client command that it names.
    pub(crate) fn for_each_use(&self, visit: &mut dyn FnMut(&'static TypeInfo, Use)) {
        self.access.for_each_leaf(&mut |leaf| match leaf {
            Access::Query(node) => node.for_each_term(&mut |ty, role, _| visit(ty, Use::Query(role))),
            Access::Resource { ty, write: true, .. } | Access::Events { ty, write: true } => {
                visit(ty, Use::Write)
            }
            Access::Resource { ty, .. } | Access::Input(ty) => visit(ty, Use::Read),
            Access::Events { ty, .. } | Access::Removed(ty) => visit(ty, Use::Follow),
            _ => {}
        });
    }

    pub(crate) fn queues(&self) -> bool {
        let mut queues = false;
        self.access.for_each_leaf(&mut |leaf| queues |= matches!(leaf, Access::Commands | Access::Exclusive));
        queues
    }
}

/// How a system uses a type.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Use {
    Query(Role),
    Read,
    Write,
    /// It reads a channel through a cursor.
    Follow,
}

impl Use {
    pub(crate) fn writes(self) -> bool {
        matches!(self, Self::Query(Role::Write) | Self::Write)
    }

    /// Whether it looks at more than the presence of a component.
    pub(crate) fn reads(self) -> bool {
        !matches!(self, Self::Query(Role::With | Role::Without | Role::Has))
    }
}
