//! Finds what the derives say about the type of a `Local`, which needs none of them.
//!
//! It works as `probe` does: an inherent const wins where its bounds hold.

use super::{Component, Event, Input, Probe, Resource, TypeInfo};

/// The answers for the derives that a type does not have.
#[allow(missing_docs)]
pub trait Underived {
    const COMPONENT: Option<&'static TypeInfo> = None;
    const RESOURCE: Option<&'static TypeInfo> = None;
    const EVENT: Option<&'static TypeInfo> = None;
    const INPUT: Option<&'static TypeInfo> = None;
}

impl<T> Underived for Probe<T> {}

impl<T: Component> Probe<T> {
    /// `T` is a component.
    pub const COMPONENT: Option<&'static TypeInfo> = Some(T::INFO.erased());
}

impl<T: Resource> Probe<T> {
    /// `T` is a resource.
    pub const RESOURCE: Option<&'static TypeInfo> = Some(T::INFO.erased());
}

impl<T: Event> Probe<T> {
    /// `T` is an event.
    pub const EVENT: Option<&'static TypeInfo> = Some(T::INFO.erased());
}

impl<T: Input> Probe<T> {
    /// `T` is a client command.
    pub const INPUT: Option<&'static TypeInfo> = Some(T::INFO.erased());
}
