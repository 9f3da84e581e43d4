//! Conditions, and how they combine.
//!
//! Each side of a combined condition stays a system of its own, with its own access and state. The sides
//! stand in a row, and the last one folds the results of the others into its own.

use std::fmt;

use crate::system::{Definition, Predicate, System};

/// One thing that is done to the result of a condition. `Side` says which earlier one it is joined with.
#[derive(Clone, Copy)]
pub(super) enum Logic<Side> {
    Not,
    And(Side),
    Or(Side),
}

impl<Side> Logic<Side> {
    pub(super) fn map<T>(self, convert: impl FnOnce(Side) -> T) -> Logic<T> {
        match self {
            Self::Not => Logic::Not,
            Self::And(side) => Logic::And(convert(side)),
            Self::Or(side) => Logic::Or(convert(side)),
        }
    }

    pub(super) fn side(self) -> Option<Side> {
        match self {
            Self::Not => None,
            Self::And(side) | Self::Or(side) => Some(side),
        }
    }
}

impl Logic<bool> {
    pub(super) fn apply(self, held: bool) -> bool {
        match self {
            Self::Not => !held,
            Self::And(other) => held && other,
            Self::Or(other) => held || other,
        }
    }
}

impl<Side: fmt::Display> fmt::Display for Logic<Side> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Not => f.write_str("negated"),
            Self::And(side) => write!(f, "and {side}"),
            Self::Or(side) => write!(f, "or {side}"),
        }
    }
}

/// Any condition for [`run_if`](crate::IntoSystems::run_if), as one type.
#[derive(Clone)]
#[must_use = "a condition does nothing until it is given to `run_if`"]
pub struct Condition {
    /// Never empty. A side is named by how many places earlier it stands.
    pub(super) sides: Vec<(Definition, Vec<Logic<usize>>)>,
}

impl Condition {
    fn then(mut self, logic: Logic<usize>) -> Self {
        self.sides.last_mut().expect("a condition has a side").1.push(logic);
        self
    }

    fn joined(mut self, other: Self, logic: fn(usize) -> Logic<usize>) -> Self {
        let distance = other.sides.len();
        self.sides.extend(other.sides);
        self.then(logic(distance))
    }

    pub(crate) fn negated(self) -> Self {
        self.then(Logic::Not)
    }
}

impl fmt::Debug for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.sides.iter().map(|(definition, _)| definition.name())).finish()
    }
}

pub(super) mod sealed {
    use crate::system::System;

    pub trait Sealed {}
    impl<K, F: FnOnce() -> System<K>> Sealed for F {}
    impl<K> Sealed for System<K> {}
    impl Sealed for super::Condition {}

    /// For a plain function the compiler only counts arguments, and ignores our message. It does
    /// print this name.
    pub trait FunctionWithTheSystemAttribute<K>: FnOnce() -> System<K> {}
    impl<K, F: FnOnce() -> System<K>> FunctionWithTheSystemAttribute<K> for F {}
}

/// A [`#[system]`](macro@crate::system) that returns `bool`, or one of [`conditions`](crate::conditions).
/// It is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a condition",
    label = "not a condition",
    note = "a condition is a `#[system]` that only reads and returns `bool`, passed by name",
    note = "those of `clutch::conditions`, and any with `#[arg]`s, are called, as in `any_with::<Boss>()`"
)]
pub trait IntoCondition: Sized + sealed::Sealed {
    /// The condition, as one type whatever it holds.
    fn into_condition(self) -> Condition;

    /// Holds if both do. Both are always run, so neither falls behind on its events.
    fn and(self, other: impl IntoCondition) -> Condition {
        self.into_condition().joined(other.into_condition(), Logic::And)
    }

    /// Holds if either does. Both are always run.
    fn or(self, other: impl IntoCondition) -> Condition {
        self.into_condition().joined(other.into_condition(), Logic::Or)
    }
}

#[diagnostic::do_not_recommend]
impl<F: sealed::FunctionWithTheSystemAttribute<Predicate>> IntoCondition for F {
    fn into_condition(self) -> Condition {
        self().into_condition()
    }
}

#[diagnostic::do_not_recommend]
impl IntoCondition for System<Predicate> {
    fn into_condition(self) -> Condition {
        Condition { sides: vec![(self.0, Vec::new())] }
    }
}

#[diagnostic::do_not_recommend]
impl IntoCondition for Condition {
    fn into_condition(self) -> Self {
        self
    }
}
