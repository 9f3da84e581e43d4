//! The rules that a system's parameters must meet before it may run.

use std::any::TypeId;

use crate::access::{Access, Role, by_type_id};
use crate::component::TypeInfo;
use crate::error::ScheduleError;

/// What a system is run for, which decides what it may touch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SystemKind {
    Simulation,
    Transient,
    /// It is run once, by hand, and may do what its caller could.
    OneOff,
}

/// Where a system is added.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    Stage,
    /// It is an observer, or the condition of one.
    Observer,
}

/// Checks that the parameters do not alias, and touch only what a system of this kind may.
pub(super) fn validate(
    system: &'static str,
    access: &Access,
    kind: SystemKind,
    place: Place,
) -> Result<(), ScheduleError> {
    let mut reason = by_type_id::within(access).map(|clash| clash.to_string());
    let mut refuse = |why: String| _ = reason.get_or_insert(why);
    let (transient_home, as_transient) = match place {
        Place::Stage => ("move the system to a `.transient()` schedule", "in a transient schedule"),
        Place::Observer => ("add it with `add_transient_observer`", "a transient observer"),
    };
    access.for_each_leaf(&mut |leaf| match (place, leaf) {
        (Place::Stage, Access::Trigger(trigger, ty)) => refuse(format!(
            "it takes `{}<{}>`, which makes it an observer; add it with `add_observer`",
            trigger.name(),
            ty.ident
        )),
        // The change that has set it off counts on every entity staying where it is.
        (Place::Observer, Access::Exclusive) => {
            refuse("it takes a `ScopeMut`, but runs in the middle of a change; take `Commands`".into())
        }
        (Place::Observer, Access::Input(ty)) => refuse(format!(
            "it is an observer, which does not see the tick's `{ty:?}` commands; read them in a system, and \
             `trigger` an event from there"
        )),
        (_, Access::Resource { ty, watches: true, .. }) if ty.transient && kind == SystemKind::Simulation => {
            refuse(format!(
                "it can tell whether `{ty:?}` has changed, which is transient and so is not rolled back; take it \
                 as `&` or `&mut`, or {transient_home}"
            ))
        }
        // Taking either would change the index while the other borrows it.
        (_, Access::Index(ty, _)) if access.lookups(|other| other == ty.id) > 1 && access.writes_component(ty.id) => {
            refuse(format!("it writes `{ty:?}`, and has more than one `Lookup` of it; keep one, which can be copied"))
        }
        (_, Access::Relation { ty, write: true }) if kind == SystemKind::Transient => refuse(format!(
            "it is {as_transient} but writes the relation `{ty:?}`, which is simulation state; take `Relations`"
        )),
        _ => {}
    });
    access.for_each_use(&mut |ty, how| match (kind, how) {
        (SystemKind::Simulation, Use::Query(_) | Use::Follow) if ty.transient => refuse(format!(
            "it reads `{ty:?}`, which is transient and so may differ between peers; {transient_home}, \
                 or make the type simulation state"
        )),
        (SystemKind::Transient, Use::Query(Role::Write) | Use::Write) if !ty.transient => refuse(format!(
            "it is {as_transient} but writes `{ty:?}`, which is simulation state; \
                 only read the type, or mark it `transient`"
        )),
        _ => {}
    });
    if kind == SystemKind::Transient && access.is_exclusive() {
        refuse("it is in a transient schedule, where a `ScopeMut` could change simulation state; take queries and resources".into());
    }
    reason.map_or(Ok(()), |reason| Err(ScheduleError::InvalidSystem { system, reason }))
}

impl Access {
    /// Calls `visit` with each component, resource, relation, event and client command that it names.
    pub(crate) fn for_each_use(&self, visit: &mut dyn FnMut(&'static TypeInfo, Use)) {
        self.for_each_leaf(&mut |leaf| match leaf {
            Access::Query(node) => node.for_each_term(&mut |ty, role, _| visit(ty, Use::Query(role))),
            Access::Resource { ty, write: true, .. }
            | Access::Events { ty, write: true }
            | Access::Relation { ty, write: true } => visit(ty, Use::Write),
            Access::Resource { ty, .. } | Access::Input(ty) | Access::Relation { ty, .. } => {
                visit(ty, Use::Read)
            }
            Access::Index(ty, _) => visit(ty, Use::Query(Role::Read)),
            Access::Events { ty, .. } | Access::Removed(ty) => visit(ty, Use::Follow),
            _ => {}
        });
    }

    /// Whether it names `ty` as something that it writes.
    pub(crate) fn writes_type(&self, ty: TypeId) -> bool {
        let mut writes = false;
        self.for_each_use(&mut |used, how| writes |= used.id == ty && how.writes());
        writes
    }

    /// Whether it names any simulation state as something that it writes.
    pub(crate) fn writes_simulation(&self) -> bool {
        let mut writes = false;
        self.for_each_use(&mut |used, how| writes |= !used.transient && how.writes());
        writes
    }

    /// How many `Lookup`s it has of components that pass `test`.
    pub(crate) fn lookups(&self, test: impl Fn(TypeId) -> bool) -> usize {
        let mut count = 0;
        self.for_each_leaf(&mut |leaf| {
            count += usize::from(matches!(leaf, Access::Index(ty, _) if test(ty.id)))
        });
        count
    }

    /// Whether a query in it writes the component `ty`.
    pub(crate) fn writes_component(&self, ty: TypeId) -> bool {
        let mut writes = false;
        self.for_each_use(&mut |used, how| writes |= used.id == ty && how == Use::Query(Role::Write));
        writes
    }

    /// Whether it has a `Single`.
    pub(crate) fn has_single(&self) -> bool {
        let mut found = false;
        self.for_each_leaf(&mut |leaf| found |= matches!(leaf, Access::Single(_)));
        found
    }

    /// Whether it can queue commands.
    pub(crate) fn queues(&self) -> bool {
        let mut queues = false;
        self.for_each_leaf(&mut |leaf| queues |= matches!(leaf, Access::Commands | Access::Exclusive));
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
