//! Checks that nothing would be left out, before an operation on the whole state begins.

use std::any::TypeId;
use std::fmt;

use crate::component::{NESTED_LOCAL, TypeInfo};
use crate::error::{CodecError, StateError};
use crate::scope::Core;
use crate::store::{Column, Store, SystemKey};

/// What a type is in the world, for error messages.
#[derive(Clone, Copy)]
pub(super) enum Holder<'a> {
    Component,
    Resource,
    Event,
    Local(&'a SystemKey),
}

impl Holder<'_> {
    pub(super) fn subject(self, ty: &TypeInfo) -> String {
        match self {
            Self::Local(system) => format!("the `Local<{ty:?}>` of system {system}"),
            _ => format!("the {self} `{ty:?}`"),
        }
    }

    pub(super) fn lacks(self, ty: &TypeInfo, needs: &'static str) -> StateError {
        let fix = match self {
            Self::Local(_) if ty.name == NESTED_LOCAL => {
                "traits cannot be seen inside a tuple or a `ParamSet`, so make it a parameter of its own"
            }
            Self::Local(_) => "derive it, or keep the data in a resource marked `transient`",
            _ if ty.id == TypeId::of::<&str>() => "use a `String`",
            _ if !ty.key.is_generic() => {
                "derive it, or mark the type `transient` if it is not simulation state"
            }
            _ => {
                "derive it and, as the type is generic, declare `clone` or `serde` in its attribute; or mark it `transient`"
            }
        };
        StateError::MissingTrait { subject: self.subject(ty), needs, fix }
    }

    pub(super) fn failed(self, ty: &TypeInfo) -> impl Fn(CodecError) -> StateError {
        move |error| StateError::Serde { subject: self.subject(ty), message: error.to_string() }
    }
}

impl fmt::Display for Holder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Component => "component",
            Self::Resource => "resource",
            Self::Event => "event",
            Self::Local(_) => "local",
        })
    }
}

/// Whether a column holds any simulation state.
pub(super) fn is_state(column: &Column) -> bool {
    column.len() > 0 && !column.ty().transient
}

fn state_columns(store: &Store) -> impl Iterator<Item = (Holder<'_>, &Column)> {
    let components =
        store.all_rows().flat_map(|rows| &rows.columns).map(|column| (Holder::Component, column));
    let resources = store.resources.iter().map(|column| (Holder::Resource, column));
    let events = store.channels.iter().map(|channel| (Holder::Event, &channel.log));
    let locals = store
        .memories
        .set_up()
        .flat_map(|memory| memory.locals.iter().map(|local| (Holder::Local(&memory.key), local)));
    components.chain(resources).chain(events).chain(locals).filter(|(_, column)| is_state(column))
}

/// Refuses a world with waiting commands, and gives its store with fresh block versions.
pub(super) fn settled(core: &mut Core) -> Result<&mut Store, StateError> {
    if core.has_waiting() {
        return Err(StateError::UnappliedCommands);
    }
    core.store.seal();
    Ok(&mut core.store)
}

/// Refuses a store that holds a value whose type lacks the trait named `needs`.
pub(super) fn require(
    store: &Store,
    needs: &'static str,
    has: impl Fn(&TypeInfo) -> bool,
) -> Result<(), StateError> {
    state_columns(store).try_for_each(|(holder, column)| {
        if has(column.ty()) { Ok(()) } else { Err(holder.lacks(column.ty(), needs)) }
    })
}
