//! The errors that name a value which cannot be copied, hashed or saved.

use std::any::TypeId;
use std::fmt;

use crate::component::{NESTED_LOCAL, TypeInfo};
use crate::error::{CodecError, StateError};
use crate::store::SystemKey;

/// What a type is in the world, for error messages.
#[derive(Clone, Copy)]
pub(super) enum Holder<'a> {
    Component,
    Resource,
    Event,
    Relation,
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
            Self::Relation if !ty.key.is_generic() => "derive it",
            Self::Relation => {
                "derive it and, as the type is generic, declare `clone` or `serde` in its attribute"
            }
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
            Self::Relation => "relation",
            Self::Local(_) => "local",
        })
    }
}
